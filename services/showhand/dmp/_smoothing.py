"""The spline nearest to noisy samples: least squares with a penalty on bending, whose weight the data choose."""

import math
from functools import lru_cache

import numpy as np

from showhand.dmp._splines import dense, evaluate, pieces, stations, weigh
from showhand.model.arrays import Array, minimum_jerk, resample
from showhand.model.compiled import compiled

_PENALTIES = 1e-5 * 4.0 ** np.arange(15)
_FEW = 12
"""Fewer samples cannot tell noise from shape, and are taken as meant unless two all but coincide."""
_FADE = 0.1
"""Of the phase: how far the noise of the first and last samples is spread."""
_SWING = 0.03
"""Of the motion's size: how far beyond its two ends the spline may go in a gap."""


def smoothed(phases: Array, rows: Array, count: int) -> Array:
    """`count` control points, of which the first and last are the first and last of `rows`."""
    ends = rows[[0, -1]]
    if (near := len(rows) // count) >= _FEW:
        # Held to a noisy sample, the spline would leave it at speed. So that sample's noise is spread over a stretch.
        rows = rows.copy()
        rows[0], rows[-1] = (
            _end_of(phases[:near], rows[:near]),
            _end_of(1 - phases[: -near - 1 : -1], rows[: -near - 1 : -1]),
        )
    controls = _likeliest(phases, rows, count)
    if len(bridges := _bridges(phases, rows, controls)):
        controls = _likeliest(at := np.union1d(phases, bridges), resample(at, phases, rows), count)
        # What is left of the motion may be too brief for the weights, and would ring.
        low, high = rows.min(axis=0), rows.max(axis=0)
        controls = np.clip(controls, low - _SWING * (high - low), high + _SWING * (high - low))
    controls += _fades(count) @ (ends - rows[[0, -1]])
    controls[[0, -1]] = ends
    return controls


def _end_of(phases: Array, rows: Array) -> Array:
    """Where the nearest parabola is at phase 0, but no further from the first row than noise would put it."""
    powers = np.vander(phases / phases[-1], 3)
    terms = np.linalg.solve(powers.T @ powers + 1e-12 * np.eye(3), powers.T @ (rows - rows[0]))
    noise = np.abs(np.diff(rows, 4, axis=0)).mean(axis=0) / 2  # about three standard deviations
    return np.asarray(rows[0] + np.clip(terms[-1], -noise, noise))


@lru_cache(maxsize=64)
def _fades(count: int) -> Array:
    """(count, 2): from 1 at each end to 0, flatly."""
    return minimum_jerk(np.clip(1 - np.column_stack([stations(count), 1 - stations(count)]) / _FADE, 0, 1))


def _bridges(phases: Array, rows: Array, controls: Array) -> Array:
    """Phases that fill each gap in which nothing holds the spline from swinging out."""
    intervals = np.diff(phases)
    if intervals.max() * len(controls) < 1:
        return np.zeros(0)
    found, room = [np.zeros(0)], _SWING * np.ptp(rows, axis=0).max()
    for k in np.flatnonzero(intervals > max(3 * np.median(intervals), 1 / len(controls))):
        within = np.linspace(phases[k], phases[k + 1], 3 + int(intervals[k] * max(len(phases), 4 * len(controls))))[
            1:-1
        ]
        path = evaluate(controls, within)
        if (path > rows[k : k + 2].max(axis=0) + room).any() or (path < rows[k : k + 2].min(axis=0) - room).any():
            found.append(within)
    return np.concatenate(found)


def _likeliest(phases: Array, rows: Array, count: int) -> Array:
    gram, moments = np.zeros((count, 4)), np.zeros((count, rows.shape[1]))
    squares = _accumulate(pieces(count)[0], dense(phases), dense(rows), gram, moments)
    penalties = _penalties(phases, count)
    factor, controls = np.zeros_like(gram), np.zeros_like(moments)
    _solve_likeliest(gram, _bending(count), moments, squares, len(rows), penalties, factor, controls)
    controls += rows[0] + stations(count)[:, None] * (rows[-1] - rows[0])
    return controls


def _penalties(phases: Array, count: int) -> Array:
    apart = (count - 3) / (len(phases) - 1)
    if len(phases) >= _FEW:
        return _PENALTIES * max(1, 1 / apart)
    crowded = np.diff(phases).min() * (len(phases) - 1) < 0.1
    return np.array([(2e-4 if crowded else 1e-8) * apart**3])


@lru_cache(maxsize=64)
def _bending(count: int) -> Array:
    """The integral of the squared second derivative, with a span as the unit. [i, k] is its entry (i, i - k)."""
    linear = pieces(count)[2, :, :, :2] / (count - 3) ** 2
    products, band = linear @ np.array([[1, 1 / 2], [1 / 2, 1 / 3]]) @ linear.mT, np.zeros((count, 4))
    for i, j in zip(*np.tril_indices(4), strict=True):
        band[i : i + count - 3, i - j] += products[:, i, j]
    return band


@compiled
def _accumulate(table: Array, phases: Array, rows: Array, gram: Array, moments: Array) -> float:
    """The normal equations of what is left after the line from the first row to the last, and its sum of squares."""
    squares = 0.0
    for i in range(len(phases)):
        first, shares = weigh(table, phases[i])
        for a in range(4):
            for b in range(a + 1):
                gram[first + a, a - b] += shares[a] * shares[b]
        for j in range(rows.shape[1]):
            left = rows[i, j] - rows[0, j] - phases[i] * (rows[-1, j] - rows[0, j])
            squares += left * left
            for a in range(4):
                moments[first + a, j] += shares[a] * left
    return squares


@compiled
def _solve_likeliest(
    gram: Array, bending: Array, moments: Array, squares: float, n: int, penalties: Array, factor: Array, found: Array
) -> None:
    """Banded Cholesky for each penalty, and once more for the one with the best marginal likelihood."""
    last, least, best = len(gram) - 1, math.inf, penalties[0]
    for trial in range(len(penalties) + 1):
        penalty = penalties[trial] if trial < len(penalties) else best
        unexplained, volume = squares, 0.0
        for i in range(1, last):
            reach = min(3, i - 1)
            for k in range(reach, -1, -1):
                entry = gram[i, k] + penalty * bending[i, k]
                for further in range(k + 1, reach + 1):
                    entry -= factor[i, further] * factor[i - k, further - k]
                factor[i, k] = entry / factor[i - k, 0] if k else math.sqrt(max(entry, 1e-30))
            volume += math.log(factor[i, 0] * factor[i, 0] / penalty)
            for j in range(moments.shape[1]):
                entry = moments[i, j]
                for k in range(1, reach + 1):
                    entry -= factor[i, k] * found[i - k, j]
                found[i, j] = entry / factor[i, 0]
                unexplained -= found[i, j] * found[i, j]
        cost = volume + (n - 2) * math.log(max(unexplained, 1e-13 * squares + 1e-300))
        if cost < least:
            least, best = cost, penalty
    for i in range(last - 1, 0, -1):
        for j in range(moments.shape[1]):
            for k in range(1, min(4, last - i)):
                found[i, j] -= factor[i + k, k] * found[i + k, j]
            found[i, j] /= factor[i, 0]

"""The spline nearest to noisy samples: least squares with a penalty on bending, whose weight the data choose."""

import math
from functools import lru_cache

import numpy as np

from showhand.dmp._splines import dense, pieces, stations, weigh
from showhand.model.arrays import Array
from showhand.model.compiled import compiled

_PENALTIES = 1e-5 * 4.0 ** np.arange(15)
_FEW = 12
"""Fewer samples cannot tell noise from shape, and are taken as meant unless two all but coincide."""


def smoothed(phases: Array, rows: Array, count: int) -> Array:
    """`count` control points, of which the first and last are the first and last of `rows`."""
    gram, moments = np.zeros((count, 4)), np.zeros((count, rows.shape[1]))
    squares = _accumulate(pieces(count)[0], dense(phases), dense(rows), gram, moments)
    penalties = _penalties(phases, count)
    factor, controls = np.zeros_like(gram), np.zeros_like(moments)
    _solve_likeliest(gram, _bending(count), moments, squares, len(rows), penalties, factor, controls)
    controls += rows[0] + stations(count)[:, None] * (rows[-1] - rows[0])
    controls[-1] = rows[-1]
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

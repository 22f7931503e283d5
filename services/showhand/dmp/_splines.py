"""Cubic B-splines over a phase from 0 to 1, with even knots. The first and last control points are their ends."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from showhand.model.arrays import Array
from showhand.model.compiled import compiled


def dense(values: ArrayLike) -> Array:
    """In the one layout that the kernels are compiled for."""
    array = np.ascontiguousarray(values, dtype=np.float64)
    return array if array.flags.writeable else array.copy()


@lru_cache(maxsize=64)
def knots(count: int) -> Array:
    """(count, 3): the phases of the three knots that each control point spans."""
    return np.clip((np.arange(count)[:, None] + np.arange(-2.0, 1)) / (count - 3), 0, 1)


@lru_cache(maxsize=64)
def stations(count: int) -> Array:
    """The phase at which each control point lies. As control points, these give the phase itself."""
    return np.asarray(knots(count).mean(axis=1))


@lru_cache(maxsize=64)
def pieces(count: int) -> Array:
    """(derivative, span, control point, power): each span's four bases, as polynomials in the share of it passed."""
    spans = np.arange(count - 3)[:, None]
    a, b, c = np.moveaxis(knots(count)[spans + np.arange(4)] * (count - 3) - spans[..., None], -1, 0)
    # A control point is the blossom of the span's polynomial at its three knots.
    bases = np.linalg.inv(np.stack([np.ones_like(a), (a + b + c) / 3, (a * b + b * c + c * a) / 3, a * b * c], axis=1))
    derivative = np.diag([1.0, 2.0, 3.0], -1) * (count - 3)
    return dense([bases @ np.linalg.matrix_power(derivative, order) for order in range(4)])


def evaluate(controls: Array, phases: ArrayLike, order: int = 0) -> Array:
    """A row for each phase: the spline, or its derivative of this order."""
    at = dense(phases)
    rows = np.empty((len(at), controls.shape[1]))
    _evaluate(pieces(len(controls))[order], dense(controls), at, rows)
    return rows


def bases(count: int, phases: ArrayLike, order: int = 0) -> Array:
    """The matrix that `evaluate` multiplies control points by."""
    return evaluate(np.eye(count), phases, order)


def controls_for(values: Array, slopes: Array, bends: Array) -> Array:
    """Control points from a curve and its first two derivatives at the middle `knots` (de Boor and Fix)."""
    before, middle, after = knots(len(values)).T[..., None]
    before, after = before - middle, after - middle
    return np.asarray(values + (before + after) / 3 * slopes + before * after / 6 * bends)


def refined(controls: Array, spans: int) -> Array:
    """The same spline, with at least this many spans."""
    own = len(controls) - 3
    middles = knots(own * -(-spans // own) + 3)[:, 1]
    return controls_for(*(evaluate(controls, middles, order) for order in range(3)))


@compiled
def weigh(table: Array, phase: float) -> tuple[int, tuple[float, float, float, float]]:
    """The first of the four control points that count at this phase, and how much each does."""
    span = max(0, min(int(phase * len(table)), len(table) - 1))
    x = phase * len(table) - span
    return span, (
        table[span, 0, 0] + x * (table[span, 0, 1] + x * (table[span, 0, 2] + x * table[span, 0, 3])),
        table[span, 1, 0] + x * (table[span, 1, 1] + x * (table[span, 1, 2] + x * table[span, 1, 3])),
        table[span, 2, 0] + x * (table[span, 2, 1] + x * (table[span, 2, 2] + x * table[span, 2, 3])),
        table[span, 3, 0] + x * (table[span, 3, 1] + x * (table[span, 3, 2] + x * table[span, 3, 3])),
    )


@compiled
def _evaluate(table: Array, controls: Array, phases: Array, rows: Array) -> None:
    for i in range(len(phases)):
        k, (a, b, c, d) = weigh(table, phases[i])
        for j in range(controls.shape[1]):
            rows[i, j] = a * controls[k, j] + b * controls[k + 1, j] + c * controls[k + 2, j] + d * controls[k + 3, j]

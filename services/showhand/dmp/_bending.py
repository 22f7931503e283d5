"""Bending a spline as little as will do. The measure is a smooth Gaussian process over its control points."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from showhand.dmp._splines import bases, stations
from showhand.model.arrays import Array

Pin = tuple[float, int]
"""A phase, and the order of the derivative that is held there."""
ENDS: tuple[Pin, ...] = ((0, 0), (0, 1), (1, 0), (1, 1))
REACH = 0.08
"""Of the phase. A bend has all but faded at five times this from its cause."""


def bend(count: int, pins: Sequence[Pin], changes: Array, reach: float = REACH) -> Array:
    """What to add to `count` control points so that each pin changes by its row of `changes`."""
    return _gains(count, _rows(count, pins), reach) @ changes


def effort(count: int, pins: Sequence[Pin], changes: Array) -> float:
    """How unlikely that bend is."""
    rows = _rows(count, pins)
    return float(np.sum(changes * np.linalg.solve(rows @ _covariance(count, REACH) @ rows.T, changes)))


def freedom(count: int, pins: Sequence[Pin]) -> Array:
    """(count, any): bends that leave the pins alone, of which each costs the same."""
    rows = _rows(count, pins)
    root = np.linalg.cholesky(_covariance(count, REACH))
    return np.asarray(root - _gains(count, rows, REACH) @ rows @ root)


def _rows(count: int, pins: Sequence[Pin]) -> Array:
    return np.vstack([bases(count, [phase], order) for phase, order in pins])


def _gains(count: int, rows: Array, reach: float) -> Array:
    spread = rows @ _covariance(count, reach)
    return np.asarray(np.linalg.solve(spread @ rows.T, spread).T)


@lru_cache(maxsize=16)
def _covariance(count: int, reach: float) -> Array:
    """Matern 5/2."""
    apart = np.abs(stations(count)[:, None] - stations(count)) / reach
    return np.asarray((1 + apart + apart**2 / 3) * np.exp(-apart) + 1e-13 * np.eye(count))

"""Arithmetic on values that come a step at a time."""

import math
from collections.abc import Iterable

import numpy as np

from showhand.model.arrays import Array, Mask

SMOOTHING = 2.0
"""Steps. It removes tremor, and keeps a stroke of half a second."""


def smoothed(rows: Array, steps: float = SMOOTHING) -> Array:
    reach = math.ceil(3 * steps)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / steps) ** 2)
    padded = np.pad(rows, ((reach, reach), (0, 0)), mode="edge")
    return np.column_stack([np.convolve(column, kernel / kernel.sum(), mode="valid") for column in padded.T])


def weighted_quantile(values: Array, share: float, weights: Array) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def within(n: int, spans: Iterable[tuple[int, int]], margin: int = 0) -> Mask:
    """True in the spans, and for `margin` steps around them."""
    mask = np.zeros(n, bool)
    for first, end in spans:
        mask[max(0, first - margin) : end + margin] = True
    return mask

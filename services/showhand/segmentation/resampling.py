"""Stratified optimal resampling (Fearnhead and Liu, 2007)."""

import math

from showhand.model.arrays import Array, Mask
from showhand.model.compiled import compiled


@compiled
def resample(weights: Array, size: int, draw: float, keep: Mask) -> None:
    """Stratified optimal resampling: marks in `keep` exactly `size` of more than `size` positive weights.

    With `draw` uniform on [0, 1), each survives with probability min(1, weight / alpha), and these sum to `size`.
    """
    alpha, heavy = math.inf, -1
    while True:
        count, light = 0, 0.0
        for i in range(len(weights)):
            keep[i] = weights[i] > alpha
            if keep[i]:
                count += 1
            else:
                light += weights[i]
        if count <= heavy or count >= size:
            break
        alpha, heavy = light / (size - count), count
    left = (1 - draw) * alpha
    for i in range(len(weights)):
        if not keep[i] and count < size:
            left -= weights[i]
            if left <= 1e-12 * alpha:
                keep[i] = True
                left += alpha
                count += 1

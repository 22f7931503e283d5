"""The online MAP changepoint filter of Fearnhead and Liu (2007). A particle is a guess at where a segment began."""

import math
from typing import NamedTuple

import numpy as np

from showhand.model.arrays import Array, Indices, Mask
from showhand.model.compiled import compiled
from showhand.segmentation.regression import Prior, log_marginal


class _Pool(NamedTuple):
    """A row for each particle."""

    starts: Indices
    before: Array
    """The score of the best segmentation of all that precedes the start, with the cut there."""
    moments: Array
    squares: Array


class _Work(NamedTuple):
    """Scratch space, made outside numba because allocating inside it slows the first compile."""

    scores: Array
    keep: Mask
    row: Array
    matrix: Array


def changepoints(
    features: Array,
    outputs: Array,
    evidence: Array,
    prior: Prior,
    mean_length: float,
    particles: int = 32,
    seed: int = 0,
) -> list[int]:
    """The first sample of each segment but the first, in the most probable segmentation.

    In a segment the (n, d) `outputs` are linear in a constant and in the change of the (n, k) `features` since it
    began. Lengths are geometric, and the (n,) `evidence` adds to the log odds that a segment begins at each sample.
    The filter holds between `particles` and 1.5 times as many; with n or more it is exact.
    """
    n, m = len(outputs), 1 + features.shape[1]
    rows = np.ascontiguousarray(np.column_stack([np.ones(n), features, outputs]))
    # Every sample pays log(1 - p) or log p, so only their difference bears on the choice.
    log_odds = evidence - math.log(mean_length - 1)
    spare = particles // 2 + 1
    draws = np.random.default_rng(seed).random(n // spare + 1)
    room, width = particles + spare, rows.shape[1]
    pool = _Pool(np.zeros(room, np.intp), np.zeros(room), np.zeros((room, m, width)), np.zeros(room))
    work = _Work(np.zeros(room), np.zeros(room, bool), np.zeros(width), np.zeros((m, width)))
    began = np.zeros(n, np.intp)
    _filter(rows, log_odds, prior, particles, draws, pool, work, began)
    cuts = [n]
    while start := int(began[cuts[-1] - 1]):
        cuts.append(start)
    return cuts[:0:-1]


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


@compiled
def _filter(
    rows: Array, log_odds: Array, prior: Prior, size: int, draws: Array, pool: _Pool, work: _Work, began: Indices
) -> None:
    """Fills `began` with where the last segment begins in the best segmentation that ends at each sample."""
    starts, before, moments, squares = pool
    scores, keep, row, matrix = work
    m, width = matrix.shape
    alive, drawn, best = 0, 0, 0.0
    for t in range(len(rows)):
        starts[alive], before[alive], squares[alive] = t, best + log_odds[t], 0.0
        for i in range(m):
            for j in range(width):
                moments[alive, i, j] = 0.0
        alive += 1

        square, best = 0.0, -math.inf
        for j in range(width):
            row[j] = rows[t, j]
            square += row[j] * row[j] if j >= m else 0.0
        for p in range(alive):
            for i in range(1, m):
                row[i] = rows[t, i] - rows[starts[p], i]
            for i in range(m):
                for j in range(width):
                    moments[p, i, j] += row[i] * row[j]
            squares[p] += square
            scores[p] = before[p] + log_marginal(moments[p], squares[p], t + 1 - starts[p], prior, matrix)
            if scores[p] > best:
                best, began[t] = scores[p], starts[p]

        if alive == len(starts):
            for p in range(alive):
                scores[p] = math.exp(scores[p] - best) + 1e-300
            resample(scores, size, draws[drawn], keep)
            alive, drawn = 0, drawn + 1
            # Survivors keep their own scores: raising them to alpha suits a sum over paths, but not a maximum.
            for p in range(len(starts)):
                if keep[p]:
                    starts[alive], before[alive], squares[alive] = starts[p], before[p], squares[p]
                    for i in range(m):
                        for j in range(width):
                            moments[alive, i, j] = moments[p, i, j]
                    alive += 1

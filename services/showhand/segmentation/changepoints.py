"""The online MAP changepoint filter of Fearnhead and Liu (2007).

A particle is a guess at where the segment under way began, and at its model.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from showhand.model.arrays import Array, Indices, Mask
from showhand.model.compiled import compiled_unchecked
from showhand.segmentation.regression import Prior, Running, absorb, log_fit, log_normaliser, restart
from showhand.segmentation.resampling import resample

_BLOCK = 4096
"""Samples between two prunings of the history."""
_TABULATED = 512
"""Segment lengths whose normaliser is worked out beforehand."""


class Models(NamedTuple):
    """What a segment may be. Each model is equally likely, and so is a cut at each sample."""

    prior: Prior
    mean_length: float
    """Samples, over 1."""
    discount: float = 0.0
    relative: bool = False
    """Whether each basis function but the first is measured from its value at the segment's start."""


class Stretch(NamedTuple):
    """A segment, which lasts until the next begins."""

    start: int
    model: int


class _Pool(NamedTuple):
    """A slot for each particle. They are made outside numba because allocating inside it slows the first compile."""

    slots: Indices
    """Those in use come first, oldest first."""
    starts: Indices
    models: Indices
    before: Array
    """The score of the best segmentation of all that precedes the start, with the cut there."""
    origins: Array
    scores: Array
    """In the order of `slots`."""
    keep: Mask
    row: Array
    normalisers: Array


class Filter:
    """Finds the most probable segmentation of samples that come in parts of any size.

    `terms` is the number of basis functions in each model. It keeps between `particles` and 1.5 times as many for each
    model; with as many as there are samples it is exact. Beyond the segments found, its memory does not grow.
    """

    def __init__(self, models: Models, terms: Sequence[int], outputs: int, particles: int = 12, seed: int = 0) -> None:
        self._models, self._offsets = models, np.cumsum([0, *terms])
        self._size, self._rng = particles * len(terms), np.random.default_rng(seed)
        room, widest = self._size + (particles // 2 + 1) * len(terms), max(terms)
        self._running = Running.empty(room, widest, outputs)
        self._pool = _Pool(
            np.arange(room),
            np.zeros(room, np.intp),
            np.zeros(room, np.intp),
            np.zeros(room),
            np.zeros((room, widest)),
            np.zeros(room),
            np.zeros(room, bool),
            np.zeros(widest + outputs + 1),
            _normalisers(outputs, models.prior),
        )
        self._seen, self._alive, self.score = 0, 0, 0.0
        self._settled: list[Stretch] = []
        self._ending_before: dict[int, Stretch] = {}
        """For each sample at which a cut may yet be chosen, the last segment of the best way to get there."""

    def push(self, bases: Array, outputs: Array, evidence: Array) -> None:
        """Takes (n, sum(terms)) basis values, (n, d) outputs, and what each sample adds to the log odds of a cut.

        Infinite evidence forces a cut or forbids one.
        """
        for first in range(0, len(outputs), _BLOCK):
            part = slice(first, first + _BLOCK)
            rows = np.ascontiguousarray(np.hstack([bases[part], outputs[part]]), dtype=np.float64)
            log_odds = evidence[part] + _cut_log_odds(self._models, len(self._offsets) - 1)
            if not self._seen:
                log_odds[0] = math.inf
            best = np.zeros((len(rows), 2), np.intp)
            self._alive, self.score = _advance(
                *(rows, self._offsets, log_odds, self._rng.random(len(rows)), self._models, self._size),
                *(self._pool, self._running, self._seen, self._alive, self.score, best),
            )
            self._remember(best)

    def stretches(self) -> list[Stretch]:
        """The best segmentation of all that was pushed."""
        return self._settled + self._ancestry(self._seen)[::-1]

    def _ancestry(self, end: int) -> list[Stretch]:
        found = []
        while stretch := self._ending_before.get(end):
            found.append(stretch)
            end = stretch.start
        return found

    def _remember(self, best: Indices) -> None:
        """Keeps what a living particle descends from, and settles what all of them do."""
        first, earlier, kept = self._seen, self._ending_before, {}
        self._seen += len(best)

        def trace(end: int) -> int:
            """Goes back until it meets a way that is kept already, or what is settled."""
            while end not in kept and (end > first or end in earlier):
                kept[end] = Stretch(*best[end - first - 1].tolist()) if end > first else earlier[end]
                end = kept[end].start
            return end

        trace(self._seen)
        shared = min(map(trace, self._pool.starts[self._pool.slots[: self._alive]].tolist()))
        self._ending_before = kept
        self._settled += reversed(self._ancestry(shared))
        self._ending_before = {end: stretch for end, stretch in kept.items() if end > shared}


def margins(
    models: Models, terms: Sequence[int], bases: Array, outputs: Array, evidence: Array, stretches: Sequence[Stretch]
) -> Array:
    """For each cut, by how much the log posterior falls if the segments on its two sides are made one."""
    edges = [*(stretch.start for stretch in stretches), len(outputs)]
    apart = [(start, end, stretch.model) for (start, end), stretch in zip(pairwise(edges), stretches, strict=True)]
    joined = [(start, end, model) for start, end in zip(edges, edges[2:], strict=False) for model in range(len(terms))]
    spans, scores = np.array(apart + joined, np.intp), np.zeros(len(apart) + len(joined))
    rows = np.ascontiguousarray(np.hstack([bases, outputs]), dtype=np.float64)
    running, row = Running.empty(1, max(terms), outputs.shape[1]), np.zeros(max(terms) + outputs.shape[1] + 1)
    _score(rows, np.cumsum([0, *terms]), spans, models, running, row, scores)
    each, together = scores[: len(apart)], scores[len(apart) :].reshape(-1, len(terms)).max(axis=1)
    found: Array = each[:-1] + each[1:] + evidence[edges[1:-1]] + _cut_log_odds(models, len(terms)) - together
    return found


def confidences(margin: Array) -> Array:
    """From 0.5 to 1. A margin under 0 is a cut that the resampling kept by chance."""
    found: Array = 1 / (1 + np.exp(-np.maximum(margin, 0)))
    return found


def _cut_log_odds(models: Models, count: int) -> float:
    """Lengths are geometric, so every sample pays log(1 - p) or log p, and only the difference bears on the choice."""
    return -math.log((models.mean_length - 1) * count)


def _normalisers(outputs: int, prior: Prior) -> Array:
    return np.array([log_normaliser(count * outputs, prior) for count in range(_TABULATED)])


@compiled_unchecked
def _advance(
    rows: Array,
    offsets: Indices,
    log_odds: Array,
    draws: Array,
    models: Models,
    size: int,
    pool: _Pool,
    running: Running,
    seen: int,
    alive: int,
    score: float,
    best: Indices,
) -> tuple[int, float]:
    """Fills `best` with the start and model of the last segment in the best segmentation that ends at each row."""
    slots, starts, chosen, before, origins, scores, keep, row, normalisers = pool
    factors, residuals, log_determinants = running
    prior, count, d = models.prior, len(offsets) - 1, rows.shape[1] - offsets[-1]
    for t in range(len(rows)):
        forced = log_odds[t] == math.inf
        alive = 0 if forced else alive
        for model in range(count if log_odds[t] > -math.inf else 0):
            slot, m = slots[alive], offsets[model + 1] - offsets[model]
            starts[slot], chosen[slot], before[slot] = seen + t, model, score + (0.0 if forced else log_odds[t])
            restart(factors, residuals, log_determinants, slot, m, prior)
            for i in range(1, m if models.relative else 0):
                origins[slot, i] = rows[t, offsets[model] + i]
            alive += 1

        score = -math.inf
        for p in range(alive):
            slot = slots[p]
            first, length = offsets[chosen[slot]], seen + t + 1 - starts[slot]
            m = offsets[chosen[slot] + 1] - first
            for i in range(m):
                row[i] = rows[t, first + i] - origins[slot, i]
            for j in range(d):
                row[m + j] = rows[t, offsets[count] + j]
            residual = absorb(factors, residuals, log_determinants, slot, m, row, models.discount)
            normaliser = normalisers[length] if length < len(normalisers) else log_normaliser(length * d, prior)
            scores[p] = before[slot] + normaliser + log_fit(length * d, d, log_determinants[slot], residual, prior)
            if scores[p] > score:
                score, best[t, 0], best[t, 1] = scores[p], starts[slot], chosen[slot]

        if alive == len(slots):
            for p in range(alive):
                scores[p] = math.exp(max(scores[p] - score, -700.0))
            resample(scores, size, draws[t], keep)
            alive = 0
            # Survivors keep their own scores: raising them to alpha suits a sum over paths, but not a maximum.
            for p in range(len(slots)):
                if keep[p]:
                    slots[alive], slots[p] = slots[p], slots[alive]
                    alive += 1
    return alive, score


@compiled_unchecked
def _score(
    rows: Array, offsets: Indices, spans: Indices, models: Models, running: Running, row: Array, scores: Array
) -> None:
    """Fills `scores` with the log marginal of each (start, end, model)."""
    factors, residuals, log_determinants = running
    d = rows.shape[1] - offsets[-1]
    for k in range(len(spans)):
        start, end, first = spans[k, 0], spans[k, 1], offsets[spans[k, 2]]
        m, residual = offsets[spans[k, 2] + 1] - first, 0.0
        restart(factors, residuals, log_determinants, 0, m, models.prior)
        for t in range(start, end):
            for i in range(m):
                row[i] = rows[t, first + i] - (rows[start, first + i] if i and models.relative else 0.0)
            for j in range(d):
                row[m + j] = rows[t, offsets[-1] + j]
            residual = absorb(factors, residuals, log_determinants, 0, m, row, models.discount)
        values = (end - start) * d
        scores[k] = log_normaliser(values, models.prior) + log_fit(
            values, d, log_determinants[0], residual, models.prior
        )

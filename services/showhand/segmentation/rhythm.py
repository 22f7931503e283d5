"""Stretches in which the motion goes round and round, as in stirring, wiping or grating."""

from collections.abc import Iterator

import numpy as np

from showhand.model.arrays import Array, Indices, spans_of
from showhand.model.compiled import compiled
from showhand.segmentation.motion import Motion
from showhand.segmentation.velocity import STILL

_THINNING = 2
_PERIODS = 4, 38
"""The shortest and longest, in thinned steps: 0.27 s and 2.5 s."""
_ALIKE = 0.7
"""The correlation of two cycles' velocity with that of the two that begin a cycle later."""
_CYCLES = 4.5


def rhythms(motion: Motion) -> Iterator[tuple[int, int, int]]:
    """The first step of each, the one after its last, and its period in steps."""
    velocity = np.ascontiguousarray(motion.velocity[::_THINNING])
    periods, sums = np.zeros(len(velocity), np.intp), np.zeros(len(velocity) + 1)
    energy = np.cumsum(np.append(0, motion.speed[::_THINNING] ** 2))
    path = np.cumsum(np.vstack([velocity[:1] * 0, velocity]), axis=0)
    _mark_cycles(velocity, path, energy, sums, periods)
    for first, end in spans_of(periods > 0).tolist():
        shortest = int(np.median(periods[first:end]))
        trials = range(shortest, min(shortest + shortest // 4 + 2, end - first))
        _, skipped, length, period = max(_repeating(velocity[first:end], period) for period in trials)
        if length >= _CYCLES * period:
            first, end = first + skipped, first + skipped + length
            yield first * _THINNING, min(end * _THINNING, len(motion.times)), period * _THINNING


def _repeating(velocity: Array, period: int) -> tuple[float, int, int, int]:
    """The stretch that is most like itself a period later: by how much, its start, its length and that period."""
    now, later = velocity[:-period], velocity[period:]
    likeness = np.cumsum(np.append(0, np.sum(2 * now * later - 0.3 * (now**2 + later**2), axis=1) - STILL**2))
    end = int(np.argmax(likeness - np.minimum.accumulate(likeness)))
    first = int(np.argmin(likeness[: end + 1]))
    return likeness[end] - likeness[first], first, end - first + period, period


@compiled
def _mark_cycles(velocity: Array, path: Array, energy: Array, sums: Array, periods: Indices) -> None:
    """Gives each step that lies in three like cycles the shortest such period. `path` and `energy` are running sums."""
    n, d = velocity.shape
    for period in range(_PERIODS[1], _PERIODS[0] - 1, -1):
        for t in range(n - period):
            product = 0.0
            for j in range(d):
                product += velocity[t, j] * velocity[t + period, j]
            sums[t + 1] = sums[t] + product
        marked = 0
        for t in range(n - 3 * period + 1):
            earlier, later = energy[t + 2 * period] - energy[t], energy[t + 3 * period] - energy[t + period]
            if 2 * (sums[t + 2 * period] - sums[t]) < _ALIKE * (earlier + later):
                continue
            weakest = min(energy[t + period] - energy[t], energy[t + 3 * period] - energy[t + 2 * period])
            drift = 0.0
            for j in range(d):
                drift += (path[t + 2 * period, j] - path[t, j]) ** 2
            # A straight line is like itself too, but does not come back.
            if weakest > max(period * (3 * STILL) ** 2, 0.25 * earlier) and drift < 0.2 * 2 * period * earlier:
                for k in range(max(t, marked), t + 3 * period):
                    periods[k] = period
                marked = t + 3 * period

"""When the tool presses on something, from a force in any unit, with any bias, and perhaps the tool's weight in it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from showhand.model.arrays import Array
from showhand.segmentation.motion import STILL, Motion, lengths, spans_of, weighted_quantile

_FREE_SHARE = 0.15
"""Of the travel, at least. A force that lasts through more of it is the guiding hand's, or a load."""
_CONTRAST = 16.0
"""How many times the usual force in contact exceeds the usual force in free motion, at least."""
_PRESSES, _FREE, _EDGE, _SLOPE = 0.3, 0.2, 0.03, 0.002
"""Shares of the usual force in contact: a contact reaches the first and stays over the second. It begins and ends where
the force has fallen to the third, or falls by less than the fourth in a step."""
_BRIEFEST = 6
"""Steps. A shorter contact is a knock, and a shorter break in one is a bounce."""


def contacts(motion: Motion, grasps: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first step of each contact, and the one after its last. The load may change at the steps in `grasps`."""
    if motion.force is None:
        return
    for first, end in pairwise(np.unique([0, *grasps, len(motion.times)]).tolist()):
        # Travel counts, not time: a tool at rest shows nothing of what moving it takes.
        travel = motion.speed[first:end] + STILL / 10
        down = None if motion.down_in_tool is None else motion.down_in_tool[first:end]
        if end - first > 3 * _BRIEFEST:
            pressing = _pressing(lengths(_external(motion.force[first:end], down, travel)), travel)
            yield from ((first + a, first + b) for a, b in pressing)


def _external(force: Array, down_in_tool: Array | None, travel: Array) -> Array:
    """The force less what it is in free motion, which is the steadiest level that it holds, or the tool's weight."""
    probes = np.searchsorted(np.cumsum(travel), (np.arange(200) + 0.5) / 200 * travel.sum())
    seen = force[probes]
    spread = np.quantile(np.linalg.norm(seen[:, None] - seen, axis=2), _FREE_SHARE, axis=1)
    # Of two levels that are as steady, the nearer to zero is free.
    level = seen[np.argmin(spread + 0.05 * lengths(seen))]
    steady: Array = force - level
    if down_in_tool is None:
        return steady
    terms, kept = np.column_stack([np.ones(len(force)), down_in_tool]), probes
    for _ in range(8):  # least trimmed squares
        weight = np.linalg.lstsq(terms[kept], force[kept], rcond=1e-2)[0]
        misses = lengths(seen - terms[probes] @ weight)
        kept = probes[misses <= np.quantile(misses, 0.6)]
    turning: Array = force - terms @ weight
    return turning if lengths(turning[probes]).mean() < 0.7 * lengths(steady[probes]).mean() else steady


def _pressing(force: Array, travel: Array) -> list[tuple[int, int]]:
    if not force.any():
        return []
    usual = weighted_quantile(force, 0.5, force / force.max() * travel)
    free = force < _FREE * usual
    if travel[free].sum() < _FREE_SHARE * travel.sum():
        return []
    if usual < _CONTRAST * weighted_quantile(force[free], 0.5, travel[free]):
        return []
    found: list[tuple[int, int]] = []
    for first, end in spans_of(~free).tolist():
        if force[first:end].max() >= _PRESSES * usual:
            while first > 0 and _EDGE * usual < force[first - 1] < force[first] - _SLOPE * usual:
                first -= 1
            while end < len(force) and _EDGE * usual < force[end] < force[end - 1] - _SLOPE * usual:
                end += 1
            found.append((found.pop()[0] if found and first - found[-1][1] < _BRIEFEST else first, end))
    return [(first, end) for first, end in found if end - first >= 2 * _BRIEFEST]

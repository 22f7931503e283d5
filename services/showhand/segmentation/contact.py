"""When the tool presses on something, from a force in any unit, with any bias, and perhaps the tool's weight in it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from showhand.model.arrays import Array, Indices, lengths, spans_of
from showhand.segmentation.motion import Motion
from showhand.segmentation.series import smoothed, weighted_quantile
from showhand.segmentation.velocity import STILL

_FREE_SHARE = 0.15
"""Of the travel, at least. A force that lasts through more of it is the guiding hand's, or a load."""
_CONTRAST = 16.0
"""How many times the usual force in contact exceeds the usual force in free motion, at least."""
_PRESSES, _FREE, _EDGE, _FADE = 0.3, 0.2, 0.03, 0.1
"""Shares of the usual force in contact: a contact reaches the first, stays over the second, and begins and ends where
the force has fallen to the third, or falls by less than the fourth in a second."""
_SMOOTHING, _BOUNCE, _KNOCK = 0.07, 0.2, 0.35
"""Seconds. A break shorter than the second, and a contact shorter than the third, are passed over."""
_PROBES = 200
_TRIALS = np.random.default_rng(0).integers(_PROBES, size=(40, 6))


def contacts(motion: Motion, grasps: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first step of each contact, and the one after its last. The load may change at the steps in `grasps`."""
    if motion.force is None:
        return
    for first, end in pairwise(np.unique([0, *grasps, len(motion.times)]).tolist()):
        if end - first > max(10, 2 * _KNOCK / motion.step):
            # Travel counts, not time: a tool at rest shows nothing of what moving it takes.
            travel = lengths(motion.moving[first:end]) + STILL / 10
            down = None if motion.down_in_tool is None else motion.down_in_tool[first:end]
            external = _external(motion.force[first:end], down, travel)
            yield from ((first + a, first + b) for a, b in _pressing(external, travel, motion.step))


def _external(force: Array, down_in_tool: Array | None, travel: Array) -> Array:
    """The force less what it is in free motion: the steadiest level that it holds, or the tool's weight."""
    seen = force[_probes(travel)]
    spread = np.quantile(np.linalg.norm(seen[:, None] - seen, axis=2), _FREE_SHARE, axis=1)
    # Of two levels that are as steady, the one that it begins at is free.
    steady: Array = force - seen[np.argmin(spread + 0.05 * lengths(seen - seen[0]))]
    if down_in_tool is None or np.ptp(down_in_tool, axis=0).max() < 0.1:
        return steady
    turns = lengths(np.gradient(smoothed(down_in_tool), axis=0))
    seen = force[probes := _probes(travel / travel.sum() + 2 * turns**2 / (turns @ turns))]
    # Least median of squares, from fits to a few probes each, and then a fit to all that agree with the best.
    terms, trials = np.column_stack([np.ones(len(force)), down_in_tool]), probes[_TRIALS]
    misses = np.linalg.norm(seen - terms[probes] @ (np.linalg.pinv(terms[trials], 1e-3) @ force[trials]), axis=2)
    best = misses[np.median(misses, axis=1).argmin()]
    kept = probes[best <= 2 * np.median(best)]
    weight = np.linalg.lstsq(terms[kept], force[kept], rcond=1e-3)[0]
    turning: Array = force - terms @ weight
    return turning if lengths(turning[probes]).mean() < 0.7 * lengths(steady[probes]).mean() else steady


def _probes(weights: Array) -> Indices:
    probes: Indices = np.cumsum(weights).searchsorted((np.arange(_PROBES) + 0.5) / _PROBES * weights.sum())
    return probes


def _pressing(external: Array, travel: Array, step: float) -> list[tuple[int, int]]:
    force, sharp = lengths(smoothed(external, _SMOOTHING / step)), lengths(external)
    excess = np.maximum(force - 5 * weighted_quantile(force, _FREE_SHARE, travel), 0)
    if not excess.any():
        return []
    usual = weighted_quantile(force, 0.5, excess / excess.max())
    free = force < _FREE * usual
    if travel[free].sum() < _FREE_SHARE * travel.sum():
        return []
    if usual < _CONTRAST * weighted_quantile(force[free], 0.5, travel[free]):
        return []
    found: list[tuple[int, int]] = []
    for start, stop in spans_of(~free).tolist():
        if (firm := start + np.flatnonzero(sharp[start:stop] >= _PRESSES * usual)).size:
            reach = stop - start + int(1 / step)
            first = int(firm[0]) - _fading(sharp[firm[0] :: -1][:reach] / usual, step)
            end = int(firm[-1]) + _fading(sharp[firm[-1] :][:reach] / usual, step) + 1
            found.append((found.pop()[0] if found and (first - found[-1][1]) * step < _BOUNCE else first, end))
    return [(first, end) for first, end in found if (end - first) * step >= _KNOCK]


def _fading(shares: Array, step: float) -> int:
    """For how many steps after its first a force goes on, as it fades."""
    goes_on = (shares[1:] > _FREE) | ((shares[1:] > _EDGE) & (np.diff(shares) < -_FADE * step))
    return int(np.argmin(np.append(goes_on, False)))

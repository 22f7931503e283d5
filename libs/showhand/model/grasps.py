"""When a gripper is closed, from readings on any scale in which more means more open."""

import numpy as np

from showhand.model.arrays import Array, Mask

_GLITCH_SECONDS = 0.125
_CREEP_SECONDS = 0.75
"""A reading that takes longer than this to change by one step is creeping, as on something soft."""


def closed_samples(times: Array, gaps: Array) -> Mask:
    """A grasp lasts from the end of the last closing to the start of the first opening after it.

    So fingers that narrow on the way in, or open in two stages, or close on wide and thin things in turn, are all read
    rightly. A change counts if it is a step: 8% of the range, 4% of the largest reading, and four times the noise.
    """
    from scipy.ndimage import median_filter  # slow to import

    closed = np.zeros(len(gaps), dtype=bool)
    if len(gaps) < 2:
        return closed
    half_window = min(int(_GLITCH_SECONDS / np.median(np.diff(times))), len(gaps) // 16)
    steady = median_filter(gaps, 2 * half_window + 1, mode="nearest")
    noise = 1.5 * np.median(np.abs(gaps - steady))
    step = float(max(0.08 * np.ptp(steady), 0.04 * np.abs(steady).max(), 4 * noise))
    for before, tightest, after in _valleys(steady, step):
        closing, opening = slice(before, tightest + 1), slice(after, tightest - 1 if tightest else None, -1)
        first = before + _settled(times[closing], steady[closing], step)
        closed[first : after + 1 - _settled(-times[opening], steady[opening], step)] = True
    return closed


def _valleys(gaps: Array, step: float) -> list[tuple[int, int, int]]:
    """Each dip of more than `step`, as the indices of the peak before, its bottom and the peak after."""
    swings = _swings(gaps, step)
    if len(swings) < 2:
        return []
    # A dip that has no peak on one side reaches to that end of the recording.
    if gaps[swings[0]] < gaps[swings[1]]:
        swings.insert(0, 0)
    swings.append(len(gaps) - 1)
    return list(zip(swings[::2], swings[1::2], swings[2::2], strict=False))


def _swings(gaps: Array, step: float) -> list[int]:
    """The indices of alternating peaks and bottoms, each more than `step` from the one before."""
    moved = np.flatnonzero(np.diff(gaps, prepend=np.inf))
    turns = moved[1:-1][np.diff(np.sign(np.diff(gaps[moved]))) != 0]
    swings: list[int] = []
    peak = low = 0
    for k in [*turns.tolist(), int(moved[-1])]:
        if not swings:
            peak, low = max(peak, k, key=gaps.__getitem__), min(low, k, key=gaps.__getitem__)
            swings = sorted([peak, low]) if gaps[peak] - gaps[low] > step else []
        elif (gaps[k] - gaps[swings[-1]]) * (gaps[swings[-1]] - gaps[swings[-2]]) > 0:
            swings[-1] = k
        elif abs(gaps[k] - gaps[swings[-1]]) > step:
            swings.append(k)
    return swings


def _settled(times: Array, gaps: Array, step: float) -> int:
    """The first sample at the level that the last brisk fall reaches."""
    brisk = np.flatnonzero(np.interp(times - _CREEP_SECONDS, times, gaps) - gaps > step)
    return int(np.argmax(gaps <= gaps[brisk[-1] if brisk.size else -1] + step / 2))

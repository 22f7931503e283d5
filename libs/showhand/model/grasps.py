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
    moved = np.flatnonzero(np.diff(gaps, prepend=np.inf))
    turns = moved[1:-1][np.diff(np.sign(np.diff(gaps[moved]))) != 0]
    valleys: list[tuple[int, int, int]] = []
    peak = low = 0
    falling = None
    for k in [*turns.tolist(), int(moved[-1])]:
        if falling is not False and gaps[k] - gaps[low] > step:
            valleys.append((peak if falling else 0, low, k))
            peak, falling = k, False
        elif not falling and gaps[peak] - gaps[k] > step:
            low, falling = k, True
        elif not falling and gaps[k] > gaps[peak]:
            peak = k
            valleys[-1:] = [(*valley[:2], k) for valley in valleys[-1:]]
        elif falling is not False and gaps[k] < gaps[low]:
            low = k
    return [*valleys, (peak, low, len(gaps) - 1)] if falling else valleys


def _settled(times: Array, gaps: Array, step: float) -> int:
    """The first sample at the level that the last brisk fall reaches."""
    brisk = np.flatnonzero(np.interp(times - _CREEP_SECONDS, times, gaps) - gaps > step)
    return int(np.argmax(gaps <= gaps[brisk[-1] if brisk.size else -1] + step / 2))

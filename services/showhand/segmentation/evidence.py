"""Where a person would cut, whatever the regression says: slow-downs, pauses and the gripper."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from showhand.model.arrays import Array
from showhand.model.trajectory import Trajectory
from showhand.segmentation.motion import STILL, Motion

_SWING = 1.4
"""The least ratio between a peak of speed and the dips on either side of it."""
_EDGE = 0.1
"""A stroke begins and ends this far up from the dip to its peak."""
_PAUSE = 0.45
"""Seconds between two strokes from which the rest is a segment of its own."""


def slow_downs(motion: Motion) -> Iterator[tuple[int, float]]:
    """Each step at which strokes meet, or a stroke meets a pause, and the log of how many times the speed falls."""
    speed = motion.speed
    peaks = _peaks(np.maximum(speed, STILL))
    if not peaks:
        return
    for left, right in pairwise([0, *peaks, len(speed) - 1]):
        between = speed[left : right + 1]
        # The stretches before the first stroke and after the last have a peak on one side only.
        opens, closes = left == 0 and right == peaks[0], left == peaks[-1]
        ends = left if opens else left + _stroke_end(between)
        begins = right if closes else right - _stroke_end(between[::-1])
        height = min(math.inf if opens else speed[left], math.inf if closes else speed[right])
        depth = math.log(height / max(between.min(), STILL))
        if motion.times[begins] - motion.times[ends] >= _PAUSE:
            yield from ((step, depth) for step in (ends, begins) if 0 < step < len(speed) - 1)
        elif not (opens or closes):
            yield (ends + begins + 1) // 2, depth


def gripper_events(trajectory: Trajectory) -> Array:
    """Seconds from the first sample to each interior one at which the gripper has just closed or opened."""
    changes = np.flatnonzero(np.diff(trajectory.gripper_closed()[:-1])) + 1
    events: Array = trajectory.times[changes] - trajectory.times[0]
    return events


def _stroke_end(speed: Array) -> int:
    """The first step at which a speed that starts at its peak has all but reached its dip."""
    lowest = speed.min()
    return int(np.argmax(speed <= max(STILL, lowest + _EDGE * (speed[0] - lowest))))


def _peaks(speed: Array) -> list[int]:
    """The fastest step of each stroke. The arm is taken to be at rest before the recording and after it."""
    peaks: list[int] = []
    rising, extreme = False, STILL
    for step, value in enumerate(speed.tolist()):
        if rising and value > extreme:
            peaks[-1], extreme = step, value
        elif rising and value * _SWING < extreme:
            rising, extreme = False, value
        elif not rising and value > extreme * _SWING:
            peaks.append(step)
            rising, extreme = True, value
        elif not rising:
            extreme = min(extreme, value)
    return peaks

"""Where strokes meet: dips in speed, the edges of pauses, and corners."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from showhand.model.arrays import Array, lengths, spans_of
from showhand.segmentation.motion import STEP, Motion
from showhand.segmentation.velocity import STILL

_SWING = 1.4
"""The least ratio between a peak of speed and the dips on either side of it."""
_FLOOR = 0.04
"""A dip's floor is within this share of the typical speed of its lowest."""
CORNER_STEPS = 4
"""How far smoothing spreads a corner to each side."""
_LEAST_JUMP, _STEADY = 0.2, 0.3
_WOBBLE_SPEED, _WOBBLE_TRAVEL = 0.25, 1.25
"""A stroke that is slower than the first, and covers fewer steps at the typical speed than the second, is none."""


class Dip(NamedTuple):
    step: int
    depth: float
    """The log of how many times the speed falls."""
    rest: float
    """The seconds of the pause that it is an end of, or 0."""


def dips(motion: Motion, pause: float, edge: float) -> Iterator[Dip]:
    """A stroke ends `edge` of the way up from the dip to its peak. A floor of `pause` seconds is a rest."""
    speed, clock = motion.speed, motion.times * STEP / motion.step
    peaks = _without_wobbles(_peaks(np.maximum(speed, STILL)), speed)
    if not peaks:
        return
    for left, right in pairwise([0, *peaks, len(speed) - 1]):
        between = speed[left : right + 1]
        lowest = float(between.min())
        # The stretches before the first stroke and after the last have a peak on one side only.
        opens, closes = left == 0 and right == peaks[0], left == peaks[-1]
        ends = left if opens else left + _stroke_end(between, lowest, edge)
        begins = right if closes else right - _stroke_end(between[::-1], lowest, edge)
        height = min(math.inf if opens else speed[left], math.inf if closes else speed[right])
        depth = math.log(height / max(lowest, STILL))
        times = clock[left : right + 1]
        falls = times[0] if opens else _falling_to(lowest + _FLOOR, between, times)
        rises = times[-1] if closes else _falling_to(lowest + _FLOOR, between[::-1], times[::-1])
        if rises - falls >= pause:
            rest = clock[begins] - clock[ends] if lowest < 1.5 * STILL else 0.0  # else it only goes slowly
            yield from (Dip(step, depth, rest) for step in (ends, begins) if 0 < step < len(speed) - 1)
        elif not (opens or closes):
            yield Dip((ends + begins + 1) // 2, depth, 0.0)


def corners(motion: Motion) -> Iterator[tuple[int, float]]:
    """Each step at which a steady velocity jumps to another, and by what share of the faster it jumps."""
    velocity, speed, k = motion.velocity, motion.speed, CORNER_STEPS
    if len(speed) <= 6 * k:
        return
    changes = lengths(velocity[2 * k :] - velocity[: -2 * k])
    before, after = speed[2 * k : -4 * k], speed[4 * k : -2 * k]
    # A curve, or a stroke that gathers speed, changes on either side too.
    steady = (changes[: -4 * k] < _STEADY * before) & (changes[4 * k :] < _STEADY * after)
    jumps = (changes[2 * k : -2 * k] - changes[: -4 * k] - changes[4 * k :]) / np.maximum(
        np.maximum(before, after), STILL
    )
    for first, end in spans_of(steady & (jumps > _LEAST_JUMP) & (np.minimum(before, after) > 2 * STILL)).tolist():
        sharpest = first + int(changes[first + 2 * k : end + 2 * k].argmax())
        yield sharpest + 3 * k, float(jumps[first:end].max())


def _stroke_end(speed: Array, lowest: float, edge: float) -> int:
    """The first step at which a speed that starts at its peak has all but reached its dip."""
    return int((speed <= max(STILL, lowest + edge * (speed[0] - lowest))).argmax())


def _falling_to(level: float, speed: Array, times: Array) -> float:
    """When the speed first does. It is found between steps, so that where they happen to lie does not matter."""
    k = int((speed <= level).argmax())
    return float(
        times[k] + (times[k - 1] - times[k]) * (level - speed[k]) / (speed[k - 1] - speed[k]) if k else times[0]
    )


def _without_wobbles(peaks: list[int], speed: Array) -> list[int]:
    def travel(k: int) -> float:
        left, right = peaks[k - 1] if k else 0, peaks[k + 1] if k + 1 < len(peaks) else len(speed) - 1
        begins, ends = (a + int(speed[a : b + 1].argmin()) for a, b in pairwise((left, peaks[k], right)))
        sides = speed[begins : peaks[k]][::-1], speed[peaks[k] : ends]
        return sum(float((side - STILL / 2) @ np.minimum.accumulate(side > STILL)) for side in sides)

    return [peak for k, peak in enumerate(peaks) if speed[peak] > _WOBBLE_SPEED or travel(k) > _WOBBLE_TRAVEL]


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

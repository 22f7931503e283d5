"""A recording as one velocity, free of its units, its sample rate, its pace and its choice of channels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, lengths, resample
from showhand.model.trajectory import Trajectory
from showhand.segmentation.series import weighted_quantile
from showhand.segmentation.velocity import STILL, Channel, channel_of, magnify_fine_work

STEP = 1 / 30
"""Seconds between the steps at which motion at a person's usual pace is judged."""
_USUAL_TEMPO, _SLOWEST = 12.0, 4.0
"""The steps in which a velocity changes by as much as itself, and how many times they lengthen for a slower one."""
_LONGEST_GAP = 60
"""Steps. A longer gap is shortened to this, so that the work depends on the samples and not on the clock."""
_TYPICAL_TURN, _LEAST_TURN = 1.0, 0.25
"""Radians a second, and radians: a wrist that only wobbles must not count as much as the arm's travel."""


@dataclass(frozen=True, eq=False)
class Motion:
    times: Array
    """(n,) seconds from the first sample."""
    step: float
    """Seconds between two steps, where the recording has no gap."""
    moving: Array
    """(n, d) the velocity of the tool or the joints, as a multiple of the typical speed. Still, it has no columns."""
    turning: Array
    """The same for the tool's quaternion."""
    force: Array | None = None
    """(n, 3), in the recording's unit."""
    down_in_tool: Array | None = None
    """(n, 3), if there is a force and the tool's orientation is known."""

    @cached_property
    def velocity(self) -> Array:
        return np.hstack([self.moving, self.turning])

    @cached_property
    def speed(self) -> Array:
        return lengths(self.velocity)


def places_of(trajectory: Trajectory) -> Array | None:
    """The tool's positions, or the joints if those were not recorded."""
    return trajectory.joints if trajectory.positions is None else trajectory.positions


def motion_of(trajectory: Trajectory) -> Motion:
    interval = float(np.median(np.diff(trajectory.times))) if len(trajectory) > 1 else STEP
    step = shortest = max(STEP, interval / 4)
    while True:  # longer steps smooth more, which may show the pace to be slower still
        channels = _channels(trajectory, steps := _Steps(trajectory.times, step, interval))
        velocity = np.hstack([each.velocity for each in channels])
        tempo = math.sqrt(np.sum(velocity**2) / (np.sum(np.diff(velocity, axis=0) ** 2) or math.inf))
        thirds = round(3 * math.log2(max(tempo / _USUAL_TEMPO, 1)))
        speed = lengths(channels[0].velocity)
        if not thirds and (speed > STILL).any() and weighted_quantile(speed, 0.5, np.maximum(speed - STILL, 0)) < 0.5:
            thirds = 1  # its noise, and not its speed, has set the scale
        if not thirds or step > 0.9 * _SLOWEST * shortest:
            break
        step = min(step * 2 ** (thirds / 3), _SLOWEST * shortest)
    magnify_fine_work(channels)
    force = down = None
    if trajectory.wrench is not None:
        force = steps.averaged(trajectory.wrench[:, :3])
        if trajectory.quats_xyzw is not None:
            down = steps.averaged(quaternions.rotate(quaternions.inverse(trajectory.quats_xyzw), [0, 0, -1]))
    return Motion(steps.times, step, channels[0].velocity, channels[1].velocity, force, down)


class _Steps:
    def __init__(self, times: Array, step: float, interval: float) -> None:
        self._clock = np.concatenate([[0.0], np.cumsum(np.minimum(np.diff(times), _LONGEST_GAP * step))])
        ticks = np.arange(int(self._clock[-1] / step + 1e-6) + 1) * step
        parts = min(max(round(step / interval), 1), 16)
        self._within = (ticks[:, None] + (np.arange(parts) - (parts - 1) / 2) * step / parts).ravel()
        self.times = np.interp(ticks, self._clock, times - times[0])

    def averaged(self, values: Array) -> Array:
        """Over each step, which keeps a fast recording's noise from aliasing into slow motion."""
        means: Array = resample(self._within, self._clock, values).reshape(len(self.times), -1, values.shape[1]).mean(1)
        return means


def _channels(trajectory: Trajectory, steps: _Steps) -> tuple[Channel, Channel]:
    moving = turning = Channel(np.zeros((len(steps.times), 0)))
    if min(len(steps.times), len(trajectory)) > 2:
        if (places := places_of(trajectory)) is not None and places.size:
            moving = channel_of(steps.averaged(places - places[0]))
        if trajectory.quats_xyzw is not None:
            # A unit quaternion moves at half the angular speed.
            turns = steps.averaged(2 * quaternions.continuous(trajectory.quats_xyzw))
            turning = channel_of(turns - turns[0], _TYPICAL_TURN * STEP, _LEAST_TURN)
    return moving, turning

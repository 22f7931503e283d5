"""A recording as one velocity, free of its units, its sample rate and its choice of channels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, Indices, Mask, resample
from showhand.model.trajectory import Trajectory

STEP = 1 / 30
"""Seconds between the steps at which motion at a person's usual pace is judged."""
_USUAL_TEMPO, _SLOWEST = 12.0, 4.0
"""The steps in which a velocity changes by as much as itself, and how many times they lengthen for a slower one."""
STILL = 0.06
"""The fraction of the typical speed below which the arm is at rest."""
_SMOOTHING = 2.0
"""Steps. It removes tremor, and keeps a stroke of half a second."""
_LONGEST_GAP = 60
"""Steps. A longer gap is shortened to this, so that the work depends on the samples and not on the clock."""
_TYPICAL_TURN = 1.0
"""Radians a second, at least: a wrist that only wobbles must not count as much as the arm's travel."""


@dataclass(frozen=True, eq=False)
class Motion:
    times: Array
    """(n,) seconds from the first sample."""
    velocity: Array
    """(n, d) for the channels that move, each as a multiple of its own typical speed."""
    travel: Array
    """(n,) the speed, with turning left out."""
    step: float
    """Seconds between two steps, where the recording has no gap."""
    force: Array | None = None
    """(n, 3), in the recording's unit."""
    down_in_tool: Array | None = None
    """(n, 3), if there is a force and the tool's orientation is known."""

    @cached_property
    def speed(self) -> Array:
        return lengths(self.velocity)


def motion_of(trajectory: Trajectory) -> Motion:
    """The motion of the tool, or of the joints if its position was not recorded."""
    interval = float(np.median(np.diff(trajectory.times))) if len(trajectory) > 1 else STEP
    motion = _in_steps(trajectory, shortest := max(STEP, interval / 4), interval)
    # Longer steps smooth more, which may show the pace to be slower still.
    while motion.step < 0.9 * _SLOWEST * shortest and motion.speed.any():
        change = float(np.sum(np.diff(motion.velocity, axis=0) ** 2))
        tempo = math.sqrt(float(motion.speed @ motion.speed) / (change or math.inf))
        if (thirds := round(3 * math.log2(max(tempo / _USUAL_TEMPO, 1)))) == 0:
            break
        motion = _in_steps(trajectory, min(motion.step * 2 ** (thirds / 3), _SLOWEST * shortest), interval)
    return motion


def _in_steps(trajectory: Trajectory, step: float, interval: float) -> Motion:
    intervals = np.diff(trajectory.times)
    clock = np.concatenate([[0.0], np.cumsum(np.minimum(intervals, _LONGEST_GAP * step))])
    steps = np.arange(int(clock[-1] / step + 1e-6) + 1) * step
    # Averaging over each step keeps a fast recording's noise from aliasing into slow motion.
    parts = min(max(round(step / interval), 1), 16)
    within = (steps[:, None] + (np.arange(parts) - (parts - 1) / 2) * step / parts).ravel()

    def averaged(values: Array) -> Array:
        means: Array = resample(within, clock, values).reshape(len(steps), parts, -1).mean(axis=1)
        return means

    def velocity_of(values: Array | None, least: float) -> Array:
        if values is None or not values.size or min(len(steps), len(values)) < 3:
            return np.zeros((len(steps), 0))
        return _scaled_velocity(averaged(values - values[0]), least)

    moving = velocity_of(trajectory.joints if trajectory.positions is None else trajectory.positions, 0.0)
    # A unit quaternion moves at half the angular speed.
    quats = None if trajectory.quats_xyzw is None else 2 * quaternions.continuous(trajectory.quats_xyzw)
    velocity = np.hstack([moving, velocity_of(quats, _TYPICAL_TURN * STEP)])
    force = down = None
    if trajectory.wrench is not None:
        force = averaged(trajectory.wrench[:, :3])
        if trajectory.quats_xyzw is not None:
            down = averaged(quaternions.rotate(quaternions.inverse(trajectory.quats_xyzw), [0, 0, -1]))
    times = np.interp(steps, clock, trajectory.times - trajectory.times[0])
    return Motion(times, velocity, lengths(moving), step, force, down)


def _scaled_velocity(path: Array, least: float) -> Array:
    """Velocity over the typical speed, which is `least` a step or more. A path that only trembles gives no columns."""
    smooth = smoothed(path)
    jitter = path - smooth
    if np.linalg.norm(np.ptp(smooth, axis=0)) <= 20 * math.sqrt(np.mean(lengths(jitter) ** 2)):
        return path[:, :0]
    velocity: Array = np.gradient(smooth, axis=0)
    speed = lengths(velocity)
    # Half of the distance is covered faster than this, however long the arm waits.
    typical = weighted_quantile(speed, 0.5, speed)
    # Filtering twice takes the strokes out. White noise then leaves a speed that is nearly always under 0.4 of this.
    noise = float(np.median(lengths(jitter - smoothed(jitter))))
    return velocity / max(typical, least, 0.4 * noise / STILL)


def smoothed(rows: Array, steps: float = _SMOOTHING) -> Array:
    reach = math.ceil(3 * steps)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / steps) ** 2)
    padded = np.pad(rows, ((reach, reach), (0, 0)), mode="edge")
    return np.column_stack([np.convolve(column, kernel / kernel.sum(), mode="valid") for column in padded.T])


def lengths(rows: Array) -> Array:
    norms: Array = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return norms


def weighted_quantile(values: Array, share: float, weights: Array) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def spans_of(mask: Mask) -> Indices:
    """(k, 2): the first index of each run of trues, and the one after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)

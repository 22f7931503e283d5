"""A recording as one velocity, free of its units, its sample rate and its choice of channels."""

import math
from dataclasses import dataclass

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, resample
from showhand.model.trajectory import Trajectory

STEP = 1 / 30
"""Seconds between the steps at which motion is judged, unless there would be over four to a sample."""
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

    @property
    def speed(self) -> Array:
        return _lengths(self.velocity)


def motion_of(trajectory: Trajectory) -> Motion:
    """The motion of the tool, or of the joints if its position was not recorded. It takes two samples or more."""
    intervals = np.diff(trajectory.times)
    interval = float(np.median(intervals))
    step = max(STEP, interval / 4)
    clock = np.concatenate([[0.0], np.cumsum(np.minimum(intervals, _LONGEST_GAP * step))])
    steps = np.arange(int(clock[-1] / step + 1e-6) + 1) * step
    # Averaging over each step keeps a fast recording's noise from aliasing into slow motion.
    parts = min(max(round(step / interval), 1), 16)
    within = (steps[:, None] + (np.arange(parts) - (parts - 1) / 2) * step / parts).ravel()

    channels = [(trajectory.joints if trajectory.positions is None else trajectory.positions, 0.0)]
    if trajectory.quats_xyzw is not None:
        # A unit quaternion moves at half the angular speed.
        channels.append((2 * quaternions.continuous(trajectory.quats_xyzw), _TYPICAL_TURN * step))
    velocities = [np.zeros((len(steps), 0))]
    for values, least in channels:
        if values is not None and values.size and len(steps) > 2:
            path = resample(within, clock, values - values[0]).reshape(len(steps), parts, -1).mean(axis=1)
            velocities.append(_scaled_velocity(path, least))
    return Motion(np.interp(steps, clock, trajectory.times - trajectory.times[0]), np.hstack(velocities))


def _scaled_velocity(path: Array, least: float) -> Array:
    """Velocity over the typical speed, which is `least` a step or more. A path that only trembles gives no columns."""
    smooth = _smoothed(path)
    jitter = path - smooth
    if np.linalg.norm(np.ptp(smooth, axis=0)) <= 20 * math.sqrt(np.mean(_lengths(jitter) ** 2)):
        return path[:, :0]
    velocity: Array = np.gradient(smooth, axis=0)
    speed = _lengths(velocity)
    # Half of the distance is covered faster than this, however long the arm waits.
    typical = float(np.quantile(speed, 0.5, weights=speed, method="inverted_cdf"))
    # Filtering twice takes the strokes out. White noise then leaves a speed that is nearly always under 0.4 of this.
    noise = float(np.median(_lengths(jitter - _smoothed(jitter))))
    return velocity / max(typical, least, 0.4 * noise / STILL)


def _smoothed(rows: Array) -> Array:
    reach = math.ceil(3 * _SMOOTHING)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / _SMOOTHING) ** 2)
    padded = np.pad(rows, ((reach, reach), (0, 0)), mode="edge")
    return np.column_stack([np.convolve(column, kernel / kernel.sum(), mode="valid") for column in padded.T])


def _lengths(rows: Array) -> Array:
    lengths: Array = np.linalg.norm(rows, axis=1)
    return lengths

"""One object's pose from its sightings: their mean since it last moved, with their noise measured from themselves."""

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.pose import Pose

_MEMORY = 240
"""The most sightings over which the pose of an object at rest is averaged."""
_KNOWN_FOR = 30
"""How many sightings a pose counts for that an earlier tracker has found."""
_ENOUGH = 10
"""Sightings that show an object to be at rest, or give a first measure of their noise."""
_PRESUMED = np.array([0.005, np.radians(3) / 2]) ** 2
_FINEST = np.array([0.0002, np.radians(0.1) / 2]) ** 2
_SURE = np.array([0.0006, np.radians(0.5) / 2]) ** 2
"""Variances along one axis, of a position and of a quaternion: before any is measured, at least, and of a good mean."""
_PARTS = np.repeat(np.eye(2), [3, 4], axis=0)
"""Sums a row of seven into its position's part and its quaternion's."""
_MEDIAN_STEP = 2 * 2.366
"""The median squared distance between two sightings, in variances: twice that of chi-squared with three degrees."""
_MOVED = 55.0
"""Chi-squared with six degrees passes this less than once in a billion tries, which leaves room for a poor variance."""


class Track:
    def __init__(self, known_in_world: Pose | None = None) -> None:
        self._rows, self._steps = np.empty((0, 7)), np.empty((0, 2))
        self._mean: Array | None = None
        if known_in_world is not None:
            self._mean = np.concatenate([known_in_world.position, known_in_world.quat_xyzw])
            self._rows = np.tile(self._mean, (_KNOWN_FOR, 1))
        self._variances, self._repeats = _PRESUMED, 1.0
        """How many times each measurement is given, as by a camera that is slower than the samples."""

    @property
    def noise(self) -> float:
        """Metres: the standard deviation of one sighting along one axis."""
        return float(np.sqrt(self._variances[0]))

    @property
    def settled(self) -> bool:
        """Whether the object is at rest, and further sightings would add little."""
        count = len(self._rows)
        return count == _MEMORY or (count >= _ENOUGH and bool((self._variances * self._repeats <= _SURE * count).all()))

    def forget(self) -> None:
        """The object has been carried off. What was learned of the noise still holds."""
        self._rows, self._mean = self._rows[:0], None

    def add(self, positions: Array, quats_xyzw: Array) -> Pose | None:
        """Gives the new estimate, unless it is within its own standard error of the last that was given."""
        earlier = self._rows
        flipped = len(earlier) and earlier[-1, 3:] @ quats_xyzw[-1] < 0
        signs = np.copysign(1.0, quats_xyzw @ (-quats_xyzw[-1] if flipped else quats_xyzw[-1]))
        rows = np.concatenate([earlier, np.concatenate([positions, quats_xyzw * signs[:, None]], axis=1)])
        self._measure_noise(rows[max(len(earlier) - 1, 0) :])
        variances = self._variances * self._repeats
        self._rows = rows = _since_last_move(rows[-_MEMORY:], _PARTS @ (1 / variances))
        mean = rows.sum(axis=0) / len(rows)
        if self._mean is not None and ((mean - self._mean) ** 2 @ _PARTS * len(rows) < variances).all():
            return None
        self._mean = mean
        return Pose(mean[:3], quaternions.normalized(mean[3:]))

    def _measure_noise(self, rows: Array) -> None:
        """From the median step between neighbours, which a move hardly changes."""
        self._steps = steps = np.concatenate([self._steps, (rows[1:] - rows[:-1]) ** 2 @ _PARTS])[-_MEMORY:]
        if len(steps) < _ENOUGH - 1:
            return
        fresh = steps[steps[:, 0] > 0]
        if len(fresh) * _ENOUGH <= len(steps):
            self._variances, self._repeats = _FINEST, 1.0
        else:
            median = np.partition(fresh, len(fresh) // 2, axis=0)[len(fresh) // 2]
            self._variances, self._repeats = np.maximum(median / _MEDIAN_STEP, _FINEST), len(steps) / len(fresh)


def _since_last_move(rows: Array, weights: Array) -> Array:
    """Cuts where the means before and after differ most, by their likelihood ratio, until chance explains it."""
    while (count := len(rows)) > 1:
        sums, before = rows.cumsum(axis=0), np.arange(1, count)
        excess = sums[:-1] - before[:, None] * (sums[-1] / count)
        scores = excess**2 @ weights * count / (before * (count - before))
        if scores[cut := int(scores.argmax())] < _MOVED:
            break
        rows = rows[cut + 1 :]
    return rows

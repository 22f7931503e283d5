"""Object poses that a program reports from outside the driver. Times are on the samples' clock."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from threading import Lock

import numpy as np

from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput
from showhand.model.labels import check_text
from showhand.model.pose import Pose
from showhand.model.scene import FARTHEST, MAX_OBJECTS
from showhand.model.trajectory import Trajectory

FRESH_SECONDS = 0.25
"""How long a pose stands for its object. After that the object is recorded as not seen."""


class Perception:
    def __init__(self) -> None:
        self._sightings: dict[str, deque[Array]] = {}
        """Rows of time, position and quaternion."""
        self._named: set[str] = set()
        self._lock = Lock()

    def report(self, poses_in_world: Mapping[str, Pose], time: float, recording: bool) -> dict[str, Pose]:
        """Checks and keeps one frame's poses, and gives each as a run of one."""
        poses = {name: _checked(name, pose) for name, pose in poses_in_world.items()}
        with self._lock:
            self._forget_before(time - 1)
            named = {*poses, *self._sightings, *(self._named if recording else ())}
            if len(named) > MAX_OBJECTS:
                raise InvalidInput(f"perception may follow {MAX_OBJECTS} objects at once, or in one take")
            self._named = named
            for name, pose in poses.items():
                rows = self._sightings.setdefault(name, deque(maxlen=1000))
                rows.append(np.concatenate([[max(time, rows[-1][0]) if rows else time], pose.position, pose.quat_xyzw]))
        return {name: Pose(pose.position[None], pose.quat_xyzw[None]) for name, pose in poses.items()}

    def begin_take(self) -> None:
        with self._lock:
            self._named = set()

    def laid_over(self, samples: Trajectory) -> tuple[Trajectory, Trajectory]:
        """The samples with each reported object where it was last seen by then, and with those objects left out."""
        with self._lock:
            self._forget_before(samples.times[0] - FRESH_SECONDS)
            sightings = {name: np.array(rows) for name, rows in self._sightings.items()}
        if not sightings:
            return samples, samples
        reported = {}
        for name, rows in sightings.items():
            latest = rows[np.maximum(np.searchsorted(rows[:, 0], samples.times, side="right") - 1, 0)]
            age = samples.times - latest[:, 0]
            latest[(age < 0) | (age > FRESH_SECONDS)] = np.nan
            reported[name] = Pose(latest[:, 1:4], latest[:, 4:])
        others = {name: poses for name, poses in samples.objects.items() if name not in reported}
        return replace(samples, objects=others | reported), replace(samples, objects=others)

    def _forget_before(self, time: float) -> None:
        for name, rows in list(self._sightings.items()):
            while rows and rows[0][0] < time:
                rows.popleft()
            if not rows:
                del self._sightings[name]


def _checked(name: str, given: Pose) -> Pose:
    check_text("an object's name", name)
    pose = given.checked(f"pose of {name!r}")
    if not name or np.abs(pose.position).max() >= FARTHEST:
        raise InvalidInput(f"{name!r}: expected a name, and a position in metres within {FARTHEST} of the arm")
    return pose

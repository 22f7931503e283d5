"""Object poses that a program reports from outside the driver."""

import time
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from showhand.model.errors import InvalidInput
from showhand.model.labels import check_text
from showhand.model.pose import Pose
from showhand.model.scene import FARTHEST, MAX_OBJECTS
from showhand.model.trajectory import Trajectory

FRESH_SECONDS = 0.25
"""How long a pose stands for its object. After that the object is recorded as not seen."""


class Perception:
    def __init__(self) -> None:
        self._latest: dict[str, tuple[float, Pose]] = {}

    def report(self, poses_in_world: Mapping[str, Pose]) -> dict[str, Pose]:
        """Checks and keeps one frame's poses, and gives each as a run of one."""
        runs, now = {}, time.monotonic()
        for name, given in poses_in_world.items():
            check_text("an object's name", name)
            pose = given.checked(f"pose of {name!r}")
            if not name or np.abs(pose.position).max() >= FARTHEST:
                raise InvalidInput(f"{name!r}: expected a name, and a position in metres within {FARTHEST} of the arm")
            runs[name] = Pose(pose.position[None], pose.quat_xyzw[None])
        if len(runs.keys() | self._latest.keys()) > MAX_OBJECTS:
            raise InvalidInput(f"perception may follow {MAX_OBJECTS} objects in one scene")
        self._latest = {**self._latest, **{name: (now, run) for name, run in runs.items()}}  # others may be reading it
        return runs

    def with_reports(self, samples: Trajectory) -> Trajectory:
        """The samples with each freshly reported object where it was last seen, whatever the driver says of it."""
        every = np.zeros(len(samples), dtype=np.intp)
        fresh = {name: run[every] for name, run in self._fresh().items()}
        return replace(samples, objects={**samples.objects, **fresh}) if fresh else samples

    def without_reported(self, samples: Trajectory) -> Trajectory:
        """The samples less what the driver says of those objects."""
        others = {name: samples.objects[name] for name in samples.objects.keys() - self._fresh().keys()}
        return samples if len(others) == len(samples.objects) else replace(samples, objects=others)

    def _fresh(self) -> dict[str, Pose]:
        since = time.monotonic() - FRESH_SECONDS
        return {name: run for name, (when, run) in self._latest.items() if when >= since}

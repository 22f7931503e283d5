"""A skill's motion as runs of tool poses, and one way of laying it into a world."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from showhand.dmp import Dmp
from showhand.kinematics.timing import KNOT_SECONDS
from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.pose import Pose
from showhand.model.scene import ToolKind
from showhand.model.skill import Grip, Skill

WORKING_MARGIN = 0.002
_CLOSE_IN = 0.11
"""What is kept of a motion, around its key, where its outer part does not fit."""


@dataclass(frozen=True, eq=False)
class Stroke:
    times: Array
    poses: Pose
    then: Grip


@dataclass(frozen=True, eq=False)
class Way:
    """One way of doing an action."""

    strokes: list[Stroke]
    """In the world."""
    margin: float
    """Metres that it must keep from everything."""
    choice: object = None
    """Equal for ways that leave the world alike: with the same grasp, or with the object at the same place."""
    key: Pose | None = None
    """The same object for ways whose fingers act at one pose."""


def distance_from(key: Pose, poses: Pose) -> Array:
    """Metres, with each radian of turning counted as a tenth of one."""
    apart: Array = np.linalg.norm(poses.position - key.position, axis=-1)
    return apart + 0.1 * quaternions.angle_between(poses.quat_xyzw, key.quat_xyzw)


@lru_cache(maxsize=64)
def shown(skill: Skill) -> list[Stroke]:
    """The skill's motion in its key frame."""
    strokes = []
    for phase in skill.phases:
        times = np.linspace(0, phase.primitive.duration, max(4, round(phase.primitive.duration / KNOT_SECONDS)))
        rollout = Dmp.of(phase.primitive).rollout(times)
        assert rollout.quats_xyzw is not None
        if skill.tool is ToolKind.GRIPPER and not skill.beside:
            # A hand may sag below where it finally grips. The arm would press on the table there.
            rollout.positions[:, 2] = np.maximum(rollout.positions[:, 2], 0)
        strokes.append(Stroke(times, Pose(rollout.positions, rollout.quats_xyzw), phase.then))
    return strokes


def moved(frame: Pose, strokes: list[Stroke]) -> list[Stroke]:
    return [replace(stroke, poses=frame @ stroke.poses) for stroke in strokes]


def inner(strokes: list[Stroke]) -> list[Stroke]:
    path = strokes[0].poses
    key = path[int(np.linalg.norm(path.position, axis=1).argmin())]
    trimmed = list(strokes)
    for end in (0, -1):
        stroke = trimmed[end]
        near = np.flatnonzero(distance_from(key, stroke.poses) < _CLOSE_IN)
        if len(near) >= 4:
            kept = slice(near[0], None) if end == 0 else slice(near[-1] + 1)
            trimmed[end] = Stroke(stroke.times[kept], stroke.poses[kept], stroke.then)
    return trimmed

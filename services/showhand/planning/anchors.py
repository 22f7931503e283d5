"""The frame in which an object anchors a skill. Learning and planning must agree on it."""

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.pose import Pose
from showhand.model.scene import SceneObject, Shape

GRASP_DEPTH = 0.02
"""How far below an object's top the fingers take it, if it is tall enough."""
FINGERTIP_ROOM = 0.014
THINNEST = 0.008
"""The lowest object that the fingertips reach down to."""
_ROUND_TURNS = np.radians([0, 20, -20, 45, -45, 90, -90, 135, -135, 180])


def anchor_point(thing: SceneObject, grasping: bool) -> Array:
    """The centre of the object's top or, for a grasp, the point below it that the fingers can close on."""
    if not grasping:
        return thing.top_in_world
    return thing.above_bottom(max(thing.height - GRASP_DEPTH, thing.height / 2, FINGERTIP_ROOM))


def equivalent_yaws(thing: SceneObject | None, preferred: float) -> list[float]:
    """Ways to face in which the object (None for the table) looks much the same, nearest to `preferred` first."""
    if thing is None or thing.shape is not Shape.BOX:
        return [float(yaw) for yaw in preferred + _ROUND_TURNS]
    faces = [thing.pose_in_world.yaw + quarter * np.pi / 2 for quarter in range(4)]
    return sorted(faces, key=lambda yaw: abs(float(quaternions.wrapped(yaw - preferred))))


def bearing(point: Array, base_in_world: Pose | None = None) -> float:
    """In which direction a point lies from the arm."""
    x, y, _ = point if base_in_world is None else point - base_in_world.position
    return float(np.arctan2(y, x))

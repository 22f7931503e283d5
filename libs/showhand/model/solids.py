"""Objects and tools as convex parts, for physics, collision checks and drawing alike."""

from dataclasses import dataclass, replace

import numpy as np

from showhand.model.arrays import Array
from showhand.model.pose import Pose
from showhand.model.scene import WALL, SceneObject, Shape

_STAVES = 16


@dataclass(frozen=True, eq=False)
class Solid:
    """A box, or a cylinder along its z axis, about its own centre."""

    is_cylinder: bool
    size: Array
    pose_in_parent: Pose

    def grown(self, margin: float) -> "Solid":
        return replace(self, size=self.size + 2 * margin)


def box(size: tuple[float, float, float], centre: tuple[float, float, float]) -> Solid:
    return Solid(False, np.array(size), Pose.upright(centre))


def cylinder(radius: float, length: float, pose_in_parent: Pose) -> Solid:
    return Solid(True, np.array([2 * radius, 2 * radius, length]), pose_in_parent)


TABLE_SLAB = box((42.0, 42.0, 0.2), (0.0, 0.0, -0.1))


def solids_of(thing: SceneObject) -> list[Solid]:
    """The parts of an object, in its own frame. A container is a floor, and a ring of staves that stands on it."""
    if thing.shape is Shape.SPOT:
        return []
    if thing.shape is not Shape.CONTAINER:
        return [Solid(thing.shape is Shape.CYLINDER, thing.size, Pose.upright([0, 0, thing.height / 2]))]
    stave = np.array([WALL, 2 * thing.radius * np.tan(np.pi / _STAVES), thing.height - WALL])
    outward = Pose.upright([thing.radius - WALL / 2, 0, (thing.height + WALL) / 2])
    ring = [Solid(False, stave, Pose.upright(yaw=2 * np.pi * k / _STAVES) @ outward) for k in range(_STAVES)]
    return [cylinder(thing.radius, WALL, Pose.upright([0, 0, WALL / 2])), *ring]

"""What a movement primitive steers around."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from showhand.model.arrays import Array, checked
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.primitive import checked_coordinates
from showhand.model.scene import MAX_OBJECTS, SceneObject, Shape

MAX_OBSTACLES = MAX_OBJECTS


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A box, or a cylinder along its z axis, about its own centre. A motion in two dimensions lies at z = 0."""

    pose_in_world: Pose
    size: Array
    """Full extents along its own x, y and z. A cylinder's diameter is the first."""
    clearance: float = 0.0
    """How far the motion keeps from it."""
    is_cylinder: bool = False

    def __post_init__(self) -> None:
        size = checked_coordinates("an obstacle's size", self.size, (3,))
        clearance = checked_coordinates("an obstacle's clearance", [self.clearance], (1,))[0]
        if min(*size, clearance) < 0 or not (size + clearance).all():
            raise InvalidInput(f"expected an obstacle with a volume, got size {size.tolist()}, clearance {clearance}")
        if not isinstance(self.pose_in_world, Pose):
            raise InvalidInput(f"an obstacle's pose: expected a Pose, got {type(self.pose_in_world).__name__}")
        vars(self).update(size=size, pose_in_world=self.pose_in_world.checked("obstacle"))

    @staticmethod
    def ball(centre: ArrayLike, radius: float) -> "Obstacle":
        point = checked("centre", centre, (None,))
        return Obstacle(Pose.upright(np.append(point, 0) if len(point) == 2 else point), np.zeros(3), radius)

    @staticmethod
    def around(thing: SceneObject, clearance: float = 0.0) -> "Obstacle":
        """A scene's object, taken as solid."""
        centre = thing.pose_in_world @ Pose.upright([0, 0, thing.height / 2])
        return Obstacle(centre, thing.size, clearance, thing.shape is not Shape.BOX)

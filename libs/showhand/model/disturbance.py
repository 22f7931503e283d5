"""What a test or a person does to a simulated world behind the arm's back. No learner is told."""

import math
from dataclasses import dataclass

from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.scene import FARTHEST


@dataclass(frozen=True, eq=False)
class Disturbance:
    """An object is put elsewhere or, with neither a name nor a pose, slips out of the fingers."""

    name: str = ""
    pose_in_world: Pose | None = None
    at: float = 0.0
    """Simulated seconds since the reset. A time that has passed means now."""

    def __post_init__(self) -> None:
        if bool(self.name) != (self.pose_in_world is not None):
            raise InvalidInput("to move an object, give both its name and its new pose")
        if self.pose_in_world is not None:
            object.__setattr__(self, "pose_in_world", pose := self.pose_in_world.checked(f"pose of {self.name!r}"))
            if abs(pose.position).max() >= FARTHEST:
                raise InvalidInput(f"{self.name!r}: expected a position in metres within {FARTHEST} of the arm")
        if not 0 <= self.at < math.inf:
            raise InvalidInput(f"at: expected seconds since the reset, got {self.at:g}")

"""The state of an arm and its scene at one moment."""

from dataclasses import dataclass

from showhand.model.arrays import Array
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, Scene


@dataclass(frozen=True, eq=False)
class World:
    scene: Scene
    """With each object where it is now, holding what it holds now."""
    joints: Array | None = None
    tool_in_world: Pose | None = None
    gripper: float | None = None
    """The gap between the fingers, in metres."""
    held: str = ""
    """The object between the fingers."""
    load: str = ""
    """The loose material in the scoop."""
    seen: tuple[str, ...] = ()
    """The objects that perception has reported since they last left the fingers. Where the others are is assumed."""

    @property
    def finger_gap(self) -> float:
        return GRIPPER_OPENING if self.gripper is None else self.gripper

    @property
    def held_in_tool(self) -> Pose:
        assert self.tool_in_world is not None, "nothing is held before the tool has been seen"
        return self.tool_in_world.inverse() @ self.scene[self.held].pose_in_world

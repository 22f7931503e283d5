"""The shapes of tools. A tool's frame lies where it works, with z pointing down when it is level."""

import numpy as np

from showhand.model import quaternions
from showhand.model.pose import Pose
from showhand.model.scene import Tool, ToolKind
from showhand.model.solids import Solid, box, cylinder

_HANDLE_LEAN = np.radians(15)
"""A scoop's handle leans back, so that the wrist has room to tip it forward."""
_GRIPPER_LENGTH = 0.1034


def mount_in_tool(tool: Tool) -> Pose:
    if tool.kind is ToolKind.GRIPPER:
        return Pose.upright([0, 0, -_GRIPPER_LENGTH])
    at_rim = Pose(np.array([-tool.radius, 0, 0]), quaternions.from_rotvec([0, _HANDLE_LEAN, 0]))
    return at_rim @ Pose.upright([0, 0, -tool.length])


def body_of(tool: Tool) -> list[Solid]:
    """The rigid parts, in the tool's frame. The gripper has the outer dimensions of a Franka Hand."""
    if tool.kind is ToolKind.GRIPPER:
        return [box((0.06, 0.2, 0.064), (0, 0, 0.034 - _GRIPPER_LENGTH))]
    handle = cylinder(0.005, tool.length, mount_in_tool(tool) @ Pose.upright([0, 0, tool.length / 2]))
    return [cylinder(tool.radius, tool.depth, Pose.upright([0, 0, tool.depth / 2])), handle]


def finger(side: int) -> Solid:
    """The finger on the +y or the -y side, in the tool's frame when the gripper is shut."""
    return box((0.018, 0.012, 0.047), (0, side * 0.006, -0.0145))

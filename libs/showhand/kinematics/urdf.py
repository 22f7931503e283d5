"""One URDF for a bare arm with a tool on it, which physics and planning both load."""

from collections.abc import Sequence
from copy import deepcopy
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from showhand.kinematics import tools
from showhand.kinematics.elements import add_joint, add_link, add_shape, words
from showhand.kinematics.profiles import ArmProfile
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, Tool, ToolKind
from showhand.model.solids import Solid

WORLD_LINK = "showhand_world"
TOOL_LINK = "showhand_tool"
FINGER_SIDES = {"showhand_left_finger": 1, "showhand_right_finger": -1}


def compose(profile: ArmProfile, tool: Tool) -> Element:
    """The robot element. Its links and joints stand in order from the world to the tool, with the fingers last."""
    arm, robot = deepcopy(profile.bare_arm()), Element("robot", name=profile.name)
    _add_part(robot, WORLD_LINK, [], mass=0)
    add_joint(robot, "fixed", WORLD_LINK, arm[0].attrib["name"], profile.base_in_world)
    robot.extend(arm)
    limits = zip(robot.findall("joint/limit"), profile.lower, profile.upper, profile.velocity, strict=True)
    for limit, lower, upper, velocity in limits:
        limit.attrib.update(lower=str(lower), upper=str(upper), velocity=str(velocity))

    _add_part(robot, TOOL_LINK, tools.body_of(tool), mass=0.5)
    add_joint(robot, "fixed", profile.flange, TOOL_LINK, profile.mount_in_flange @ tools.mount_in_tool(tool).inverse())
    if tool.kind is ToolKind.GRIPPER:
        for name, side in FINGER_SIDES.items():
            _add_part(robot, name, [tools.finger(side)], mass=0.1)
            slide = add_joint(robot, "prismatic", TOOL_LINK, name, Pose.upright())
            SubElement(slide, "axis", xyz=f"0 {side} 0")
            SubElement(slide, "limit", lower="0", upper=str(GRIPPER_OPENING / 2), effort="40", velocity="0.1")
    return robot


def as_text(robot: Element) -> str:
    return tostring(robot, encoding="unicode")


def _add_part(robot: Element, name: str, solids: Sequence[Solid], mass: float) -> None:
    link = add_link(robot, name, mass, Pose.upright(), 0.002 * mass * np.array([1, 0, 0, 1, 0, 1]))
    for solid in solids:
        if solid.is_cylinder:
            add_shape(link, "cylinder", solid.pose_in_parent, radius=str(solid.size[0] / 2), length=str(solid.size[2]))
        else:
            add_shape(link, "box", solid.pose_in_parent, size=words(solid.size))

"""One URDF for a bare arm with a tool on it, which physics and planning both load."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring, parse, tostring

import numpy as np

from showhand.kinematics import tools
from showhand.kinematics.profiles import ArmProfile
from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, Tool, ToolKind
from showhand.model.solids import Solid

WORLD_LINK = "showhand_world"
TOOL_LINK = "showhand_tool"
FINGER_SIDES = {"showhand_left_finger": 1, "showhand_right_finger": -1}


def compose(profile: ArmProfile, tool: Tool, fixtures: Sequence[Solid] = ()) -> Element:
    """The robot element. Its joints stand in order from the world to the tool, with the fingers last."""
    source = parse(profile.urdf).getroot()
    links = {link.get("name"): link for link in source.findall("link")}
    chain = joints_to(source, profile.flange)
    base = parent_of(chain[0])

    robot = Element("robot", name=profile.name)
    _add_link(robot, WORLD_LINK, fixtures, mass=0)
    _add_joint(robot, "fixed", WORLD_LINK, base, profile.base_in_world)
    for name in (base, *map(child_of, chain)):
        robot.append(_collision_only(links[name], profile.urdf.parent))
    robot.extend(chain)
    limits = zip(moving_joints(robot), profile.lower, profile.upper, profile.velocity, strict=True)
    for joint, lower, upper, velocity in limits:
        _required(joint, "limit").attrib.update(lower=str(lower), upper=str(upper), velocity=str(velocity))

    _add_link(robot, TOOL_LINK, tools.body_of(tool), mass=0.5)
    _add_joint(robot, "fixed", profile.flange, TOOL_LINK, profile.mount_in_flange @ tools.mount_in_tool(tool).inverse())
    if tool.kind is ToolKind.GRIPPER:
        for name, side in FINGER_SIDES.items():
            _add_link(robot, name, [tools.finger(side)], mass=0.1)
            slide = _add_joint(robot, "prismatic", TOOL_LINK, name, Pose.upright())
            SubElement(slide, "axis", xyz=f"0 {side} 0")
            SubElement(slide, "limit", lower="0", upper=str(GRIPPER_OPENING / 2), effort="40", velocity="0.1")
    return robot


def as_text(robot: Element) -> str:
    return tostring(robot, encoding="unicode")


def joints_to(robot: Element, link: str) -> list[Element]:
    """The joints from the root to a link."""
    joint_above = {child_of(joint): joint for joint in robot.findall("joint")}
    chain: list[Element] = []
    while (joint := joint_above.pop(link, None)) is not None:
        chain.insert(0, joint)
        link = parent_of(joint)
    return chain


def moving_joints(robot: Element) -> list[Element]:
    """The arm's own joints, base first."""
    return [joint for joint in robot.findall("joint") if joint.get("type") == "revolute"]


def child_of(joint: Element) -> str:
    return _required(joint, "child").attrib["link"]


def parent_of(joint: Element) -> str:
    return _required(joint, "parent").attrib["link"]


def axis_of(joint: Element) -> Array:
    return _numbers(joint, "axis", "xyz", "1 0 0")


def origin_of(element: Element) -> Pose:
    quat = quaternions.from_roll_pitch_yaw(_numbers(element, "origin", "rpy", "0 0 0"))
    return Pose(_numbers(element, "origin", "xyz", "0 0 0"), quat)


def _numbers(element: Element, tag: str, attribute: str, default: str) -> Array:
    found = element.find(tag)
    return np.array((default if found is None else found.get(attribute, default)).split(), dtype=np.float64)


def _required(element: Element, tag: str) -> Element:
    return next(element.iterfind(tag))


def _words(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.12g}" for number in numbers)


def _collision_only(link: Element, folder: Path) -> Element:
    for visual in link.findall("visual"):
        link.remove(visual)
    for mesh in link.iter("mesh"):
        mesh.set("filename", str(folder / mesh.attrib["filename"].removeprefix("package://")))
    return link


def _add_origin(element: Element, pose: Pose) -> None:
    SubElement(element, "origin", xyz=_words(pose.position), rpy=_words(quaternions.to_roll_pitch_yaw(pose.quat_xyzw)))


def _add_link(robot: Element, name: str, solids: Sequence[Solid], mass: float) -> None:
    link = SubElement(robot, "link", name=name)
    moments = " ".join(f'i{a}{b}="{mass * 0.002 * (a == b)}"' for a, b in ("xx", "xy", "xz", "yy", "yz", "zz"))
    link.append(fromstring(f'<inertial><mass value="{mass}"/><inertia {moments}/></inertial>'))
    for solid in solids:
        collision = SubElement(link, "collision")
        _add_origin(collision, solid.pose_in_parent)
        geometry = SubElement(collision, "geometry")
        if solid.is_cylinder:
            SubElement(geometry, "cylinder", radius=str(solid.size[0] / 2), length=str(solid.size[2]))
        else:
            SubElement(geometry, "box", size=_words(solid.size))


def _add_joint(robot: Element, kind: str, parent: str, child: str, origin: Pose) -> Element:
    joint = SubElement(robot, "joint", name=f"{child}_joint", type=kind)
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    _add_origin(joint, origin)
    return joint

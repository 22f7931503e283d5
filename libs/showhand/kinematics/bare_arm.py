"""A maker's URDF, checked and cut down to one chain of links that physics and planning both accept."""

from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from showhand.kinematics import elements
from showhand.kinematics.elements import child_of, numbers, origin_of, parent_of, text, words
from showhand.kinematics.mesh_files import find_mesh
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose

_DIMENSIONS = {"box": {"size": 3}, "cylinder": {"radius": 1, "length": 1}, "sphere": {"radius": 1}}


@lru_cache(maxsize=32)
def bare_arm(path: Path, flange: str, joint_names: tuple[str, ...]) -> Element:
    """The links from the root to the flange and then their joints, in order. Callers share it, and must not change it.

    What branches off before the flange, such as a head, becomes part of the link that carries it, with its joints at
    zero. A joint that turns without end becomes one that takes limits.
    """
    source, arm = elements.read_robot(path), Element("robot")
    if any("xacro" in each.tag for each in source):
        raise InvalidInput(f"{path} is a xacro file; expand it first, as with `xacro {path.name} > arm.urdf`")
    try:
        chain = elements.joints_to(source, flange)
        if elements.turning(chain) != joint_names:
            raise InvalidInput(
                f"{path} describes {source.get('name', 'another arm')!r}; expected the joints {joint_names[0]} to "
                f"{joint_names[-1]}, leading to the link {flange}"
            )
        links = {text(link, ".", "name"): link for link in source.findall("link")}
        if missing := {end(joint) for joint in source.findall("joint") for end in (parent_of, child_of)} - {*links}:
            raise ValueError(f"a joint names the link {min(missing)}, which is not there")
        kept = {name: _add_link(arm, links[name]) for name in (parent_of(chain[0]), *map(child_of, chain))}
        for name, link in links.items():
            carrier, in_carrier = name, Pose.upright()
            for joint in reversed(elements.joints_to(source, name)):
                if carrier not in kept:
                    carrier, in_carrier = parent_of(joint), origin_of(joint) @ in_carrier
            if carrier in kept and (carrier != flange or name == flange):
                for collision in link.findall("collision"):
                    _add_shape(kept[carrier], collision, in_carrier, path)
        for joint in chain:
            _add_joint(arm, joint)
        if bodiless := [name for name in map(child_of, arm.iterfind("joint[limit]")) if not _is_solid(kept[name])]:
            raise ValueError(f"the link {bodiless[0]} needs a mass and a collision shape")
    except InvalidInput:
        raise
    except ValueError as error:
        raise InvalidInput(f"{path}: {error}") from None
    return arm


def _is_solid(link: Element) -> bool:
    return link.find("collision") is not None and float(text(link, "inertial/mass", "value")) > 0


def _add_link(arm: Element, link: Element) -> Element:
    inertial = next(link.iterfind("inertial"), Element("inertial"))
    moments = [numbers(inertial, "inertia", name, 1, "0")[0] for name in elements.MOMENTS]
    mass = numbers(inertial, "mass", "value", 1, "0")[0]
    return elements.add_link(arm, link.attrib["name"], mass, origin_of(inertial), moments)


def _add_shape(link: Element, collision: Element, frame_in_link: Pose, path: Path) -> None:
    shape = collision.find("geometry/*")
    if shape is None or shape.tag not in (*_DIMENSIONS, "mesh"):
        raise ValueError(f"a collision shape of {link.get('name')} is not a box, cylinder, sphere or mesh")
    if shape.tag == "mesh":
        file = find_mesh(text(shape, ".", "filename"), path)
        dimensions = {"filename": str(file), "scale": words(numbers(shape, ".", "scale", 3, "1 1 1"))}
    else:
        dimensions = {name: words(numbers(shape, ".", name, count)) for name, count in _DIMENSIONS[shape.tag].items()}
    elements.add_shape(link, shape.tag, frame_in_link @ origin_of(collision), **dimensions)


def _add_joint(arm: Element, joint: Element) -> None:
    ends, kind = (parent_of(joint), child_of(joint)), text(joint, ".", "type")
    if kind == "fixed":
        # It loses its name, as some readers refuse a joint that is named like a link.
        elements.add_joint(arm, kind, *ends, origin_of(joint))
        return
    if kind not in elements.TURNING:
        raise ValueError(f"{joint.get('name')} is a {kind} joint; expected only turning and fixed ones")
    if (effort := numbers(joint, "limit", "effort", 1))[0] <= 0:
        raise ValueError(f"the effort limit of {joint.get('name')} must be above 0")
    added = elements.add_joint(arm, "revolute", *ends, origin_of(joint), joint.attrib["name"])
    SubElement(added, "axis", xyz=words(elements.axis_of(joint)))
    SubElement(added, "limit", effort=words(effort))
    SubElement(added, "dynamics", damping=words(numbers(joint, "dynamics", "damping", 1, "0")))

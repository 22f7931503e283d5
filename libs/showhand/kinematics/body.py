"""An arm and its tool as convex shapes, and which of them could touch each other."""

from functools import lru_cache
from itertools import combinations
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from showhand.kinematics import shapes, urdf
from showhand.kinematics.arm import Arm
from showhand.kinematics.elements import numbers, origin_of
from showhand.kinematics.mesh_files import vertices_of
from showhand.kinematics.shapes import Hulls, Shapes
from showhand.model.pose import Pose
from showhand.model.solids import box, cylinder


class Body:
    """The shapes stand in order from the base to the fingers. A mesh counts as its convex hull."""

    def __init__(self, arm: Arm) -> None:
        self.hulls = Hulls()
        links = urdf.compose(arm.profile, arm.tool).findall("link[collision]")
        names, groups, link_of = [link.attrib["name"] for link in links], [], []
        for k, link in enumerate(links):
            joint, in_joint = arm.links[names[k]]
            for collision in link.findall("collision"):
                groups.append(self._shape(collision).mounted(joint + 1, (in_joint @ origin_of(collision)).matrix()))
                link_of.append(k)
        self._shut = shapes.joined(groups)
        joints, tool = self._shut.rows["joints"], names.index(urdf.TOOL_LINK)
        self.standing = int((joints == 0).sum())
        """How many of the shapes no joint moves."""
        self.behind_wrist = np.flatnonzero(joints < len(arm.joint_names))
        # Links up to two apart are built to overlap or nearly so, and the joint limits keep them from harm.
        self.pairs = np.array(
            [
                (a, b)
                for a, b in combinations(range(len(groups)), 2)
                if joints[a] < joints[b] and (link_of[b] - link_of[a] > 2 or link_of[b] > tool)
            ]
        )
        sides = [urdf.FINGER_SIDES.get(names[k], 0) for k in link_of]
        self._opening = np.zeros_like(self._shut.places)
        self._opening[:, :3, 3] = np.outer(sides, arm.origins[-1, :3, 1]) / 2

    def opened(self, finger_gap: float) -> Shapes:
        return Shapes(self._shut.rows, self._shut.places + finger_gap * self._opening)

    def _shape(self, collision: Element) -> Shapes:
        (shape,) = collision.findall("geometry/*")
        if shape.tag == "mesh":
            return self.hulls.add(vertices_of(Path(shape.attrib["filename"])) * numbers(shape, ".", "scale", 3))
        if shape.tag == "box":
            return shapes.of_solids([box(tuple(numbers(shape, ".", "size", 3)), (0, 0, 0))])
        radius = float(shape.attrib["radius"])
        if shape.tag == "sphere":
            return shapes.sphere(radius)
        return shapes.of_solids([cylinder(radius, float(shape.attrib["length"]), Pose.upright())])


@lru_cache(maxsize=32)
def body_of(arm: Arm) -> Body:
    return Body(arm)

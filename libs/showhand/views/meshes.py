"""Coarse convex surfaces of links and objects, for drawing."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element

import coal
import numpy as np
from scipy.spatial import ConvexHull

from showhand.kinematics import tools, urdf
from showhand.kinematics.arm import Arm
from showhand.model.arrays import Array
from showhand.model.scene import ToolKind
from showhand.model.solids import Solid

Surface = list[list[list[float]]]
"""Flat faces, each a list of corners in anticlockwise order seen from outside."""
_DIRECTIONS = 90
_SIDES = 20


def surface_of(solids: Iterable[Solid]) -> Surface:
    turns = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    drum = np.array([(np.cos(turn), np.sin(turn), z) for turn in turns for z in (-1, 1)])
    cube = np.array(list(product((-1, 1), repeat=3)))
    corners = (solid.pose_in_parent.apply((drum if solid.is_cylinder else cube) * solid.size / 2) for solid in solids)
    return [face for points in corners for face in _hull(points)]


@lru_cache(maxsize=8)
def link_surfaces(arm: Arm) -> dict[str, Surface]:
    surfaces = {urdf.TOOL_LINK: surface_of(tools.body_of(arm.tool))}
    if arm.tool.kind is ToolKind.GRIPPER:
        surfaces |= {name: surface_of([tools.finger(side)]) for name, side in urdf.FINGER_SIDES.items()}
    for link in urdf.compose(arm.profile, arm.tool).findall("link"):
        if faces := [face for part in link.findall("collision") for face in _mesh_hull(part)]:
            surfaces[link.attrib["name"]] = faces
    return surfaces


def _mesh_hull(collision: Element) -> Surface:
    if (mesh := collision.find("geometry/mesh")) is None:
        return []
    points = urdf.origin_of(collision).apply(coal.MeshLoader().load(mesh.attrib["filename"]).vertices())
    heights, turns = np.linspace(-1, 1, _DIRECTIONS), np.pi * (3 - np.sqrt(5)) * np.arange(_DIRECTIONS)
    spiral = np.column_stack(
        [np.sqrt(1 - heights**2) * np.cos(turns), np.sqrt(1 - heights**2) * np.sin(turns), heights]
    )
    return _hull(points[np.unique((points @ spiral.T).argmax(axis=0))])


def _hull(points: Array) -> Surface:
    hull = ConvexHull(points)
    planes: dict[Any, set[int]] = {}
    for plane, triangle in zip(hull.equations.round(5), hull.simplices, strict=True):
        planes.setdefault(tuple(plane[:3]), set()).update(triangle)
    faces = []
    for normal, members in planes.items():
        corners = points[sorted(members)]
        spokes = corners - corners.mean(axis=0)
        order = np.argsort(np.arctan2(spokes @ np.cross(normal, spokes[0]), spokes @ spokes[0]))
        faces.append(corners[order].round(4).tolist())
    return faces

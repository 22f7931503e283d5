"""Convex shapes as rows of a table that compiled code reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, QhullError

from showhand.model.arrays import Array, lengths
from showhand.model.solids import Solid

Records = NDArray[Any]
BOX, CYLINDER, HULL = range(3)
COMPASS_SIDE = 12
_XYZ = [("x", float), ("y", float), ("z", float)]
SHAPE = np.dtype(
    [
        *_XYZ,  # half the sides of the box around it
        ("rounding", float),  # how far it is grown all round: a sphere is a rounded point
        ("radius", float),  # of a sphere around it
        ("kind", np.intp),
        ("compass", np.intp),  # where among the links a hull's farthest corner in each rough direction is listed
        ("parts", np.intp),  # how many of the next rows it only encloses
        ("joints", np.intp),  # how many of the arm's joints move it
    ]
)
CORNER = np.dtype([*_XYZ, ("first", np.intp), ("end", np.intp)])
"""Of a hull, with the span of links that lists its neighbours."""


@dataclass(frozen=True, eq=False)
class Shapes:
    rows: Records
    places: Array
    """(k, 4, 4): the centre of each, in the world or in the frame of the last joint that moves it."""

    def __len__(self) -> int:
        return len(self.rows)

    def mounted(self, joints: int, place: Array) -> "Shapes":
        rows = self.rows.copy()
        rows["joints"] = joints
        return Shapes(rows, place @ self.places)


def joined(groups: Sequence[Shapes]) -> Shapes:
    # Joining records as bytes spares numpy a comparison of every group's fields.
    rows = np.frombuffer(bytearray().join(group.rows.tobytes() for group in groups), SHAPE)
    return Shapes(rows, np.concatenate([np.empty((0, 4, 4)), *(group.places for group in groups)]))


def of_solids(solids: Sequence[Solid]) -> Shapes:
    groups = []
    for solid in solids:
        x, y, z = solid.size / 2
        kind, half = (CYLINDER, (x, x, z)) if solid.is_cylinder else (BOX, (x, y, z))
        radius = np.hypot(x, z) if solid.is_cylinder else np.linalg.norm(half)
        groups.append(_single(kind, half, float(radius), solid.pose_in_parent.matrix()))
    return joined(groups)


def sphere(radius: float) -> Shapes:
    return _single(BOX, (0, 0, 0), radius, np.eye(4), rounding=radius)


def enclosed(parts: Shapes) -> Shapes:
    """Solids behind a box around them all, so that they are looked at only when something is near."""
    if len(parts) < 2:
        return parts
    halves = np.column_stack([parts.rows[axis] for axis in "xyz"])
    centres, reaches = parts.places[:, :3, 3], np.einsum("kij,kj->ki", np.abs(parts.places[:, :3, :3]), halves)
    half, place = _box_around(np.vstack([centres - reaches, centres + reaches]))
    return joined([_single(BOX, half, float(np.linalg.norm(half)), place, parts=len(parts)), parts])


class Hulls:
    """The corners of some convex hulls, and the links that lead to them."""

    def __init__(self) -> None:
        self.corners: Records = np.empty(0, CORNER)
        self.links = np.empty(0, np.intp)

    def add(self, points: Array) -> Shapes:
        half, place = _box_around(points)
        points = points - place[:3, 3]
        radius = float(lengths(points).max())
        try:
            hull = ConvexHull(points)
        except QhullError:  # a flat mesh
            return _single(BOX, half, float(np.linalg.norm(half)), place)
        points, faces = points[hull.vertices], np.searchsorted(hull.vertices, hull.simplices)
        edges = np.unique(faces[:, [0, 0, 1, 1, 2, 2]] * len(points) + faces[:, [1, 2, 0, 2, 0, 1]])
        spans = len(self.links) + np.searchsorted(edges, len(points) * np.arange(len(points) + 1))
        directions = np.indices((COMPASS_SIDE,) * 3).reshape(3, -1).T - (COMPASS_SIDE - 1) / 2
        compass = (directions @ points.T).argmax(axis=1)
        self.links = np.concatenate([self.links, len(self.corners) + np.append(edges % len(points), compass)])
        corners = np.empty(len(points), CORNER)
        corners["x"], corners["y"], corners["z"] = points.T
        corners["first"], corners["end"] = spans[:-1], spans[1:]
        self.corners = np.concatenate([self.corners, corners])
        return _single(HULL, half, radius, place, compass=int(spans[-1]))


def _box_around(points: Array) -> tuple[tuple[float, ...], Array]:
    place = np.eye(4)
    place[:3, 3] = (points.min(axis=0) + points.max(axis=0)) / 2
    return tuple(np.ptp(points, axis=0) / 2), place


def _single(
    kind: int, half: Sequence[float], radius: float, place: Array, rounding: float = 0, compass: int = 0, parts: int = 0
) -> Shapes:
    return Shapes(np.array([(*half, rounding, radius, kind, compass, parts, 0)], SHAPE), place[None])

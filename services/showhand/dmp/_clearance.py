"""How far a path of straight segments keeps from obstacles."""

import math
from collections.abc import Sequence

import numpy as np

from showhand.dmp._splines import dense
from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.compiled import compiled
from showhand.model.obstacle import Obstacle

_SOLID = 1e-9
"""Distances stop at zero inside a shape, so every shape has at least this clearance."""


def shapes_of(obstacles: Sequence[Obstacle], give: float = 0.0) -> Array:
    """(obstacle, 6, 3): its three axes, its centre, its half sizes, and then whether it is round and its clearance.

    A path may lie on a surface, or `give` under it.
    """
    axes = quaternions.to_matrix(np.array([each.pose_in_world.quat_xyzw for each in obstacles])).mT
    rest = []
    for each in obstacles:
        clearance = max(each.clearance - give - _SOLID, _SOLID, each.clearance / 2)
        half = np.maximum(each.size / 2 - (clearance - each.clearance + give + _SOLID), each.size / 4)
        rest.append([each.pose_in_world.position, half, [each.is_cylinder, clearance, 0]])
    return dense(np.concatenate([axes, np.array(rest)], axis=1))


def in_space(points: Array) -> Array:
    return dense(points if points.shape[-1] == 3 else np.insert(points, 2, 0, axis=-1))


def gaps(path: Array, shapes: Array) -> Array:
    """For each segment and shape, the room beyond its clearance. It is negative within it."""
    return _measured(path, shapes)[0]


def parting_planes(path: Array, shapes: Array) -> tuple[Array, Array]:
    """For each clear segment and shape, a normal and a height. Whatever is higher along that normal is clear too."""
    local, half = _measured(path, shapes)[1], shapes[:, 4]
    round_ = np.hypot(local[..., 0], local[..., 1]) * half[:, 0] + np.abs(local[..., 2]) * half[:, 2]
    reach = np.where(shapes[:, 5, 0], round_, (np.abs(local) * half).sum(axis=2)) + shapes[:, 5, 1]
    normals = np.einsum("isa,sab->isb", local, shapes[:, :3])
    return normals[..., : path.shape[1]], (normals * shapes[:, 3]).sum(axis=2) + reach


def touches(path: Array, shapes: Array) -> bool:
    """As whether any of the `gaps` is negative, but far sooner."""
    return _first_clear(in_space(path), np.zeros(len(path)), np.zeros((1, 3)), shapes) < 0


def first_clear(path: Array, shares: Array, shifts: Array, shapes: Array) -> int:
    """The first of the shifts that frees the path, of which each point takes its share; or -1."""
    return _first_clear(in_space(path), dense(shares), in_space(shifts), shapes)


def _measured(path: Array, shapes: Array) -> tuple[Array, Array]:
    room, outward = np.empty((len(path) - 1, len(shapes))), np.empty((len(path) - 1, len(shapes), 3))
    _measure(in_space(path), shapes, room, outward)
    return room, outward


_Point = tuple[float, float, float]


@compiled
def _away(shapes: Array, k: int, a: _Point, b: _Point, along: float) -> tuple[float, _Point]:
    """The distance from a shape to a point of a segment, and the step to that point in the shape's axes."""
    dx = a[0] + along * (b[0] - a[0]) - shapes[k, 3, 0]
    dy = a[1] + along * (b[1] - a[1]) - shapes[k, 3, 1]
    dz = a[2] + along * (b[2] - a[2]) - shapes[k, 3, 2]
    x = shapes[k, 0, 0] * dx + shapes[k, 0, 1] * dy + shapes[k, 0, 2] * dz
    y = shapes[k, 1, 0] * dx + shapes[k, 1, 1] * dy + shapes[k, 1, 2] * dz
    z = shapes[k, 2, 0] * dx + shapes[k, 2, 1] * dy + shapes[k, 2, 2] * dz
    if shapes[k, 5, 0]:
        beyond = max(0.0, 1 - shapes[k, 4, 0] / (math.sqrt(x * x + y * y) + 1e-300))
        x, y = x * beyond, y * beyond
    else:
        x = math.copysign(max(0.0, abs(x) - shapes[k, 4, 0]), x)
        y = math.copysign(max(0.0, abs(y) - shapes[k, 4, 1]), y)
    z = math.copysign(max(0.0, abs(z) - shapes[k, 4, 2]), z)
    return math.sqrt(x * x + y * y + z * z), (x, y, z)


@compiled
def _nearest(shapes: Array, k: int, a: _Point, b: _Point) -> tuple[float, _Point]:
    """`_away` for the segment's nearest point, or for its middle if all of it is plainly clear."""
    middle = _away(shapes, k, a, b, 0.5)
    x, y, z = b[0] - a[0], b[1] - a[1], b[2] - a[2]
    if not 0 <= middle[0] - shapes[k, 5, 1] <= math.sqrt(x * x + y * y + z * z):
        return middle
    # The distance to a convex shape is convex along a line, so not even a thin one slips between two samples.
    low, high = 0.0, 1.0
    for _ in range(24):
        half = (low + high) / 2
        if _away(shapes, k, a, b, half - 1e-8)[0] < _away(shapes, k, a, b, half + 1e-8)[0]:
            high = half
        else:
            low = half
    return _away(shapes, k, a, b, (low + high) / 2)


@compiled
def _measure(path: Array, shapes: Array, room: Array, outward: Array) -> None:
    for i in range(len(path) - 1):
        a, b = (path[i, 0], path[i, 1], path[i, 2]), (path[i + 1, 0], path[i + 1, 1], path[i + 1, 2])
        for k in range(len(shapes)):
            distance, step = _nearest(shapes, k, a, b)
            room[i, k] = distance - shapes[k, 5, 1]
            for axis in range(3):
                outward[i, k, axis] = step[axis] / (distance + 1e-300)


@compiled
def _first_clear(path: Array, shares: Array, shifts: Array, shapes: Array) -> int:
    i = 0
    for trial in range(len(shifts)):
        x, y, z = shifts[trial, 0], shifts[trial, 1], shifts[trial, 2]
        untried = (len(path) - 1) * len(shapes)
        # Each trial starts at the segment that failed the one before, where it most likely fails too.
        while untried:
            j, k = i // len(shapes), i % len(shapes)
            here, next_ = shares[j], shares[j + 1]
            a = (path[j, 0] + here * x, path[j, 1] + here * y, path[j, 2] + here * z)
            b = (path[j + 1, 0] + next_ * x, path[j + 1, 1] + next_ * y, path[j + 1, 2] + next_ * z)
            if _nearest(shapes, k, a, b)[0] < shapes[k, 5, 1]:
                break
            i, untried = (i + 1) % ((len(path) - 1) * len(shapes)), untried - 1
        if not untried:
            return trial
    return -1

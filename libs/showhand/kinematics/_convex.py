"""Compiled proof that two convex shapes are apart, by Gilbert, Johnson and Keerthi's search for a plane between them.

Only a plane that has been found counts, so rounding or a search that stalls can only make shapes seem to touch.
Vectors and frames are tuples, which stay in registers.
"""

from typing import Any

import numpy as np

from showhand.kinematics.shapes import BOX, COMPASS_SIDE, CYLINDER, Records
from showhand.model.arrays import Array, Indices
from showhand.model.compiled import compiled_unchecked

Vector = tuple[float, float, float]
Frame = tuple[Vector, Vector, Vector, Vector]
"""The three axes and the origin."""
_MOST_STEPS = 40


@compiled_unchecked
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled_unchecked
def _plus(a: Vector, scale: float, b: Vector) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@compiled_unchecked
def _volume(a: Vector, b: Vector, c: Vector) -> float:
    return dot(a, (b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]))


@compiled_unchecked
def frame_at(matrices: Array, k: int) -> Frame:
    return (
        (matrices[k, 0, 0], matrices[k, 1, 0], matrices[k, 2, 0]),
        (matrices[k, 0, 1], matrices[k, 1, 1], matrices[k, 2, 1]),
        (matrices[k, 0, 2], matrices[k, 1, 2], matrices[k, 2, 2]),
        (matrices[k, 0, 3], matrices[k, 1, 3], matrices[k, 2, 3]),
    )


@compiled_unchecked
def _along(frame: Frame, vector: Vector) -> Vector:
    return dot(frame[0], vector), dot(frame[1], vector), dot(frame[2], vector)


@compiled_unchecked
def centre_in(frame: Frame, other: Frame) -> Vector:
    return _along(frame, _plus(other[3], -1.0, frame[3]))


@compiled_unchecked
def seen_from(frame: Frame, other: Frame) -> Frame:
    return _along(frame, other[0]), _along(frame, other[1]), _along(frame, other[2]), centre_in(frame, other)


@compiled_unchecked
def box_gap(shape: Any, first: Vector, last: Vector) -> tuple[float, Vector]:
    """At most the distance from the box around a shape to a segment, and the direction in which it was measured."""
    x, y, z = (first[0] + last[0]) / 2, (first[1] + last[1]) / 2, (first[2] + last[2]) / 2
    out = (
        x - min(max(x, -shape.x), shape.x),
        y - min(max(y, -shape.y), shape.y),
        z - min(max(z, -shape.z), shape.z),
    )
    square = dot(out, out)
    if square < 1e-18:
        return -1.0, (x, y, z + 1e-6)
    box = abs(out[0]) * shape.x + abs(out[1]) * shape.y + abs(out[2]) * shape.z
    return (min(dot(out, first), dot(out, last)) - box) / np.sqrt(square), out


@compiled_unchecked
def _farthest(shape: Any, corners: Records, links: Indices, toward: Vector) -> Vector:
    """The point of a shape that lies farthest in a direction, both in its own frame."""
    x, y, z = toward
    if shape.kind == BOX:
        return np.copysign(shape.x, x), np.copysign(shape.y, y), np.copysign(shape.z, z)
    if shape.kind == CYLINDER:
        scale = shape.x / max(np.sqrt(x * x + y * y), 1e-100)
        return scale * x, scale * y, np.copysign(shape.z, z)
    middle = COMPASS_SIDE / 2
    scale = (middle - 0.01) / max(abs(x), abs(y), abs(z), 1e-100)
    cell = (int(middle + scale * x) * COMPASS_SIDE + int(middle + scale * y)) * COMPASS_SIDE + int(middle + scale * z)
    best, at = links[shape.compass + cell], -1
    height = corners[best].x * x + corners[best].y * y + corners[best].z * z
    # On a convex hull, a corner that no neighbour beats is the farthest of all.
    while at != best:
        at = best
        for link in range(corners[at].first, corners[at].end):
            corner = corners[links[link]]
            other = corner.x * x + corner.y * y + corner.z * z
            if other > height:
                best, height = links[link], other
    return corners[at].x, corners[at].y, corners[at].z


@compiled_unchecked
def _nearest(new: Vector, a: Vector, b: Vector, c: Vector, count: int) -> tuple[Vector, Vector, Vector, int]:
    """The point nearest the origin on a simplex of `new` and the first `count` of a, b and c.

    Also the old corners that it rests on, and how many they are.
    """
    if count == 3:
        signs = (_volume(new, a, b), _volume(new, b, c), _volume(new, c, a), -_volume(a, b, c))
        if min(signs) > 0 or max(signs) < 0:
            return (0.0, 0.0, 0.0), a, b, 0
    best, least = (new, a, b, 0), dot(new, new)
    for turn in range(count):
        u, v = _plus(a, -1.0, new), _plus(b, -1.0, new)
        uu, un = dot(u, u), -dot(u, new)
        if un > 0:
            point = _plus(new, min(un / uu, 1.0), u)
            if dot(point, point) < least:
                best, least = (point, a, b, 1), dot(point, point)
        if count == 3 or turn < count - 1:
            uv, vv, vn = dot(u, v), dot(v, v), -dot(v, new)
            s, t, area = un * vv - vn * uv, vn * uu - un * uv, uu * vv - uv * uv
            if s > 0 and t > 0 and s + t < area:
                point = _plus(_plus(new, s / area, u), t / area, v)
                if dot(point, point) < least:
                    best, least = (point, a, b, 2), dot(point, point)
        a, b, c = b, c, a
    return best


@compiled_unchecked
def apart(
    still: Any, moving: Any, first: Frame, last: Frame, corners: Records, links: Indices, gap: float, guess: Vector
) -> bool:
    """Whether `still` is over `gap` from the convex hull of `moving` at two places, given in the frame of `still`.

    `guess` points roughly from the one to the other. A distance up to a tenth above `gap` may go either way.
    """
    needed, stays = gap + still.rounding + moving.rounding, first == last
    toward = a = b = c = guess
    count = int(np.intp(0))  # a plain 0 would have `_nearest` compiled twice
    for _ in range(_MOST_STEPS):
        back, nearest, least = (-toward[0], -toward[1], -toward[2]), guess, np.inf
        for end in range(1 if stays else 2):
            frame = last if end else first
            x, y, z = _farthest(moving, corners, links, _along(frame, back))
            point = _plus(_plus(_plus(frame[3], x, frame[0]), y, frame[1]), z, frame[2])
            if dot(point, toward) < least:
                nearest, least = point, dot(point, toward)
        new = _plus(nearest, -1.0, _farthest(still, corners, links, toward))
        if dot(new, toward) > needed * np.sqrt(dot(toward, toward)):
            return True
        toward, b, c, count = _nearest(new, a, b, c, count)
        a, count = new, count + 1
        if not dot(toward, toward) > (needed + 0.1 * gap) ** 2:
            break
    return False

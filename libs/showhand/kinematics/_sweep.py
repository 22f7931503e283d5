"""Compiled proof that a joint path is free all along, and not only at samples.

While the joints move along a line, each point of the arm strays from its own chord by at most an eighth of its
greatest acceleration. So a shape stays within that bulge of the convex hull of its two end places. Pairs of shapes
that this does not prove apart are tested half-way, and then on each half, where the bulge is a quarter.
"""

from typing import NamedTuple

import numpy as np

from showhand.kinematics._convex import apart, box_gap, centre_in, frame_at, seen_from
from showhand.kinematics._kernels import place_joints
from showhand.kinematics.shapes import Records, Shapes
from showhand.model.arrays import Array, Indices, Mask
from showhand.model.compiled import compiled_unchecked

_DEEPEST = 48
_WIDEST_BULGE = 0.12
"""Metres beyond which halving costs less than a search for a plane, which would seldom be found."""
_EXACT_COST = 8
"""A search for a plane takes about as long as this many tests of a sphere against a box."""


class Layout(NamedTuple):
    """All that a sweep reads, and the room that it works in."""

    origins: Array
    shapes: Records
    """Those that the arm moves stand last."""
    mounts: Array
    """Where those are, each in its joint's frame."""
    corners: Records
    links: Indices
    pairs: Indices
    """(k, 3): a shape, one that more joints move, and what to blame if they touch. Sweeps reorder them."""
    blamed: Mask
    placed: Array
    """Each shape in the world, and those that move again for each further posture that is kept."""
    frames: Array
    postures: Array
    bulges: Array
    spans: Array
    work: Indices
    """One count of the tests made, which unlike a clock repeats exactly."""
    blames: bool = False


def laid_out(origins: Array, shapes: Shapes, corners: Records, links: Indices, pairs: Indices, culprits: int) -> Layout:
    n, mounts = len(origins) - 1, shapes.places[shapes.rows["joints"] > 0]
    placed = np.empty((len(shapes) + (_DEEPEST + 2) * len(mounts), 4, 4))
    placed[: len(shapes)] = shapes.places
    room = np.zeros((n + 1, 4, 4)), np.empty((_DEEPEST + 3, n)), np.empty((n, n + 1, 2)), np.empty((_DEEPEST + 2, 6))
    blamed, work = np.zeros(culprits, np.bool_), np.zeros(1, np.intp)
    return Layout(origins, shapes.rows, mounts, corners, links, pairs, blamed, placed, *room, work)


@compiled_unchecked
def _pose(layout: Layout, path: Array, at: float, slot: int) -> None:
    """Keeps in a slot the posture at a fractional row of the path, and the places of the shapes that move."""
    joints, frames, mounts, placed = layout.postures[slot], layout.frames, layout.mounts, layout.placed
    before = int(at)
    after = min(before + 1, len(path) - 1)
    for k in range(len(joints)):
        joints[k] = path[before, k] + (at - before) * (path[after, k] - path[before, k])
    place_joints(layout.origins, joints, frames)
    first = len(layout.shapes) - len(mounts)
    for k in range(len(mounts)):
        joint, into = layout.shapes[first + k].joints - 1, first + k + slot * len(mounts)
        for row in range(3):
            x, y, z = frames[joint, row, 0], frames[joint, row, 1], frames[joint, row, 2]
            for column in range(4):
                placed[into, row, column] = (
                    x * mounts[k, 0, column] + y * mounts[k, 1, column] + z * mounts[k, 2, column]
                )
            placed[into, row, 3] += frames[joint, row, 3]


@compiled_unchecked
def _bound_bulges(layout: Layout, path: Array, start: float, end: float, first: int, last: int) -> None:
    """A point that b joints move, r from the last one's origin, strays from its chord by bulges[a, b] @ (1, r) at most.

    That is as seen from what a joints move. The second derivative of a point by joints i <= j is no longer than its
    distance from axis j, and nor is the first by joint j, which covers a path that is not straight.
    """
    origins, postures, bulges = layout.origins, layout.postures, layout.bulges
    n, off_line = postures.shape[1], postures[-1]
    for k in range(n):
        slope, off_line[k] = (postures[last, k] - postures[first, k]) / (end - start), 0.0
        for row in range(int(start) + 1, int(np.ceil(end))):
            off_line[k] = max(off_line[k], abs(path[row, k] - postures[first, k] - (row - start) * slope))
    for base in range(n):
        turned = fixed = weights = weight = 0.0
        for k in range(base, n):
            across = origins[k, 0, 3] ** 2 + origins[k, 1, 3] ** 2
            fixed += (weights - weight) * np.sqrt(across + origins[k, 2, 3] ** 2) + weight * np.sqrt(across)
            turn = abs(postures[last, k] - postures[first, k])
            weight = turn * (turn + 2 * turned) / 8 + off_line[k]
            turned, weights = turned + turn, weights + weight
            bulges[base, k + 1, 0], bulges[base, k + 1, 1] = fixed, weights


@compiled_unchecked
def _sift(layout: Layout, count: int, first: int, last: int, gap: float, most: int) -> int:
    """Of the first `count` pairs, puts in front those that are not proved `gap` apart between two slots' postures.

    Returns how many they are, and stops at `most`.
    """
    shapes, mounts, pairs, placed, bulges = layout.shapes, layout.mounts, layout.pairs, layout.placed, layout.bulges
    stride, doubtful, work = len(mounts), 0, 0
    for pair in range(count):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if layout.blamed[pairs[pair, 2]]:
            continue
        moving, base, needed = shapes[b], shapes[a].joints, gap
        if first != last:
            k = b + stride - len(shapes)
            arm = np.sqrt(mounts[k, 0, 3] ** 2 + mounts[k, 1, 3] ** 2 + mounts[k, 2, 3] ** 2) + moving.radius
            needed += bulges[base, moving.joints, 0] + arm * bulges[base, moving.joints, 1]
        b_first, b_last = frame_at(placed, b + first * stride), frame_at(placed, b + last * stride)
        free, part, shift = True, a, stride if base else 0
        while part <= a + shapes[a].parts:
            still = shapes[part]
            a_first, a_last = frame_at(placed, part + first * shift), frame_at(placed, part + last * shift)
            rough, guess = box_gap(still, centre_in(a_first, b_first), centre_in(a_last, b_last))
            free, work = rough > needed + moving.radius + still.rounding, work + 1
            if not free and needed < gap + _WIDEST_BULGE:
                ends, work = (seen_from(a_first, b_first), seen_from(a_last, b_last)), work + _EXACT_COST
                free = apart(still, moving, ends[0], ends[1], layout.corners, layout.links, needed, guess)
            # An enclosing box settles the matter if it is free, and a part does if it is not.
            if free == (still.parts > 0):
                break
            part += 1
        if not free:
            for k in range(3):
                pairs[pair, k], pairs[doubtful, k] = pairs[doubtful, k], pairs[pair, k]
            doubtful += 1
            if doubtful == most:
                break
    layout.work[0] += work
    return doubtful


@compiled_unchecked
def sweep(layout: Layout, path: Array, gap: float) -> bool:
    """True if no pair comes within `gap` along a path, (m, n). Where one comes within 2.2 `gap`, it may be False.

    If `layout.blames`, it goes on to mark in `layout.blamed` all that is touched.
    """
    spans, free, waiting = layout.spans, True, 1
    for k in range(2):
        spans[0, k], spans[0, 2 + k] = k * (len(path) - 1), k
        if len(path) > 1:
            _pose(layout, path, spans[0, k], k)
    spans[0, 4], spans[0, 5] = len(layout.pairs), 2
    while waiting:
        waiting -= 1
        start, end = spans[waiting, 0], spans[waiting, 1]
        first, last = int(spans[waiting, 2]), int(spans[waiting, 3])
        count, slot = int(spans[waiting, 4]), int(spans[waiting, 5])
        if start < end:
            _bound_bulges(layout, path, start, end, first, last)
            count = _sift(layout, count, first, last, gap, count)
        if not count:
            continue
        middle, touching = (start + end) / 2, count
        if slot < _DEEPEST:
            _pose(layout, path, middle, slot)
            touching = _sift(layout, count, slot, slot, 2 * gap, count if layout.blames else 1)
        if touching and not layout.blames:
            return False
        for pair in range(touching):
            free, layout.blamed[layout.pairs[pair, 2]] = False, True
        if start < end and slot < _DEEPEST:
            for k in range(2):
                half = spans[waiting + k]
                half[0], half[1] = (start, middle) if k else (middle, end)
                half[2], half[3] = (first, slot) if k else (slot, last)
                half[4], half[5] = count, slot + 1
            waiting += 2
    return free

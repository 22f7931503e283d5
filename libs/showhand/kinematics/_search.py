"""Compiled search for a path, by RRT-Connect, and its shortening. Every line is proved free by a sweep."""

import random
from typing import NamedTuple

import numpy as np

from showhand.kinematics._convex import Vector, dot, frame_at
from showhand.kinematics._kernels import place_joints
from showhand.kinematics._sweep import Layout, sweep
from showhand.model.arrays import Array, Indices
from showhand.model.compiled import compiled_unchecked

FENCE_STEP = 0.08
"""Radians, summed over the joints, between checks of the tool's tilt and position."""
_LONGEST_STEP, _SHORTEST_STEP = 1.5, 0.1
_POSING_COST = 30
"""Placing the arm, in the units of `Layout.work`."""
_PULLS = 2


class Query(NamedTuple):
    gap: float
    up_in_tool: Vector
    most_tilt: float
    """Of that axis from the vertical. Pi leaves it free."""
    room: Array
    """(2, 3): the corners of the box that the tool stays in."""
    ranges: Array
    """(2, n): the least and the greatest angles that are drawn."""
    line: Array
    """(2, n): the line under test."""


@compiled_unchecked
def _up(layout: Layout, query: Query, joints: Array) -> Vector:
    """Places the arm, and gives in the world the axis that should be vertical."""
    place_joints(layout.origins, joints, layout.frames)
    layout.work[0] += _POSING_COST
    (x, y, z, _), up = frame_at(layout.frames, len(joints)), query.up_in_tool
    return dot((x[0], y[0], z[0]), up), dot((x[1], y[1], z[1]), up), dot((x[2], y[2], z[2]), up)


@compiled_unchecked
def _level(layout: Layout, query: Query, joints: Array) -> None:
    """Moves a posture, by Newton's method, to one nearby that has half the tilt allowed at most."""
    for _ in range(8):
        x, y, z = _up(layout, query, joints)
        tilt = np.arctan2(np.sqrt(x * x + y * y), z)
        if tilt <= query.most_tilt / 2:
            break
        xx, xy, yy, axes = 0.01, 0.0, 0.01, layout.frames
        for k in range(len(joints)):
            xx, xy, yy = xx + axes[k, 0, 2] ** 2, xy + axes[k, 0, 2] * axes[k, 1, 2], yy + axes[k, 1, 2] ** 2
        scale = min(tilt - query.most_tilt / 4, 0.8) / max(np.sqrt(x * x + y * y), 1e-9) / (xx * yy - xy * xy)
        for k in range(len(joints)):
            turn = scale * (axes[k, 0, 2] * (yy * y + xy * x) - axes[k, 1, 2] * (xx * x + xy * y))
            joints[k] = min(max(joints[k] + turn, query.ranges[0, k]), query.ranges[1, k])


@compiled_unchecked
def _free(layout: Layout, query: Query, start: Array, end: Array) -> bool:
    line, n, turned = query.line, len(start), 0.0
    if query.most_tilt < np.pi or query.room[0, 2] > -np.inf:
        for k in range(n):
            turned += abs(end[k] - start[k])
    steps = int(np.ceil(turned / FENCE_STEP))
    for step in range(steps):
        for k in range(n):
            line[0, k] = end[k] + (start[k] - end[k]) * step / steps
        if _up(layout, query, line[0])[2] < np.cos(query.most_tilt):
            return False
        for k in range(3):
            if not query.room[0, k] <= layout.frames[n, k, 3] <= query.room[1, k]:
                return False
    for k in range(n):
        line[0, k], line[1, k] = start[k], end[k]
    return sweep(layout, line, query.gap)


@compiled_unchecked
def _distance(a: Array, b: Array) -> float:
    square = 0.0
    for k in range(len(a)):
        square += (a[k] - b[k]) ** 2
    return float(np.sqrt(square))


@compiled_unchecked
def _nearest(nodes: Array, to: Array) -> tuple[int, float]:
    best, least = 0, np.inf
    for node in range(len(nodes)):
        square = 0.0
        for k in range(len(to)):
            square += (nodes[node, k] - to[k]) ** 2
        if square < least:
            best, least = node, square
    return best, np.sqrt(least)


@compiled_unchecked
def connect(
    layout: Layout, query: Query, nodes: Array, parents: Indices, strides: Array, seed: int, budget: int
) -> tuple[int, int]:
    """Grows two trees from `nodes[:, 0]`, (2, m, n). Returns the node of each where they meet, or -1 twice.

    The smaller tree explores, as it is the one that is hemmed in. Each node's stride shrinks when a step from it is
    blocked, so that steps are long in the open and short in a gap.
    """
    random.seed(seed)
    sizes, n = np.ones(2, np.intp), nodes.shape[2]
    side, chasing, aim = 0, False, np.empty(n)
    while layout.work[0] < budget and max(sizes[0], sizes[1]) < nodes.shape[1]:
        side = 1 - side if chasing else int(sizes[1] <= sizes[0])
        for k in range(n):
            drawn = query.ranges[0, k] + random.random() * (query.ranges[1, k] - query.ranges[0, k])
            aim[k] = nodes[1 - side, sizes[1 - side] - 1, k] if chasing else drawn
        grew = False
        while sizes[side] < nodes.shape[1] and layout.work[0] < budget:
            near, distance = _nearest(nodes[side, : sizes[side]], aim)
            layout.work[0] += _POSING_COST + sizes[side] // 3
            new, share = nodes[side, sizes[side]], min(strides[side, near] / max(distance, 1e-9), 1.0)
            for k in range(n):
                new[k] = nodes[side, near, k] + share * (aim[k] - nodes[side, near, k])
            if query.most_tilt < np.pi and not (chasing and share == 1):
                _level(layout, query, new)
            stalled = chasing and _distance(new, aim) > distance * (1 - share / 2)
            if stalled or not (_free(layout, query, new, new) and _free(layout, query, nodes[side, near], new)):
                strides[side, near] = max(0.7 * strides[side, near], _SHORTEST_STEP)
                break
            parents[side, sizes[side]], strides[side, sizes[side]] = near, min(2 * strides[side, near], _LONGEST_STEP)
            sizes[side] += 1
            if chasing and share == 1:
                return sizes[0] - 1, sizes[1] - 1
            if not chasing:
                grew = True
                break
        chasing = grew
    return -1, -1


@compiled_unchecked
def shorten(layout: Layout, query: Query, path: Array, trial: Array) -> int:
    """Skips the waypoints that it can, and pulls the others toward the line between their neighbours.

    The arm stops at each waypoint, so it adds none. Returns how many are left, at the head of `path`.
    """
    count, n = len(path), len(trial)
    for pull in range(_PULLS + 1):
        at, kept = 0, 1
        while at < count - 1:
            onward = count - 1
            while onward > at + 1 and not _free(layout, query, path[at], path[onward]):
                onward -= 1 + (onward - at) // 8
            for k in range(n):
                path[kept, k] = path[onward, k]
            at, kept = onward, kept + 1
        count = kept
        for middle in range(1, count - 1 if pull < _PULLS else 0):
            before, here, after = path[middle - 1], path[middle], path[middle + 1]
            share = _distance(before, here) / max(_distance(before, here) + _distance(here, after), 1e-9)
            # One joint at a time, since most of a detour is in joints that had no need to move.
            for joint in range(n - 1, -1, -1):
                slack = (before[joint] + share * (after[joint] - before[joint]) - here[joint]) / (1 + pull)
                for k in range(n):
                    trial[k] = here[k] + slack * (k == joint)
                if (
                    abs(slack) > 0.05
                    and _free(layout, query, trial, trial)
                    and _free(layout, query, before, trial)
                    and _free(layout, query, trial, after)
                ):
                    here[joint] = trial[joint]
    return count

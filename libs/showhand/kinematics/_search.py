"""Compiled search for a path, by RRT-Connect, and its shortening. Every line is proved free by a sweep."""

import random
from typing import NamedTuple

import numpy as np

from showhand.kinematics._convex import Vector, dot, frame_at
from showhand.kinematics._kernels import correct, linearize, place_joints
from showhand.kinematics._lean import inner, lean
from showhand.kinematics._sweep import Layout, sweep
from showhand.model.arrays import Array, Indices

FENCE_STEP = 0.08
"""Radians, summed over the joints, between checks of the tool's tilt and position."""
_STRIDE = 1.0
"""Radians of a usual step."""
_NUDGE, _NUDGED_SHARE = 0.25, 0.6
"""Metres of a usual shift of the tool, and the share of steps that are such."""
_POSING_COST = 30
"""Placing the arm, in the units of `Layout.work`."""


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
    """(2, n): the line under test. This and the rest are room to work in."""
    aim: Array
    shift: Array
    jacobian: Array
    system: Array


def query_of(gap: float, up_in_tool: Array, most_tilt: float, room: Array, ranges: Array) -> Query:
    (x, y, z), n = up_in_tool.tolist(), ranges.shape[1]
    scratch = np.empty((2, n)), np.empty(n), np.empty(6), np.empty((6, n)), np.empty((6, 7))
    return Query(gap, (x, y, z), float(most_tilt), room, ranges, *scratch)


@inner
def _up(layout: Layout, query: Query, joints: Array) -> Vector:
    """Places the arm, and gives in the world the axis that should be vertical."""
    place_joints(layout.origins, joints, layout.frames)
    layout.work[0] += _POSING_COST
    (x, y, z, _), up = frame_at(layout.frames, len(joints)), query.up_in_tool
    return dot((x[0], y[0], z[0]), up), dot((x[1], y[1], z[1]), up), dot((x[2], y[2], z[2]), up)


@inner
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


@inner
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
    return sweep(layout, line[:1] if _distance(start, end) == 0 else line, query.gap)


@inner
def _distance(a: Array, b: Array) -> float:
    square = 0.0
    for k in range(len(a)):
        square += (a[k] - b[k]) ** 2
    return float(np.sqrt(square))


@inner
def _nearest(nodes: Array, to: Array) -> int:
    best, least = 0, np.inf
    for node in range(len(nodes)):
        distance = _distance(nodes[node], to)
        if distance < least:
            best, least = node, distance
    return best


@inner
def _nudge(layout: Layout, query: Query, joints: Array) -> None:
    """Aims at a posture in which the tool has shifted without turning: at random, but mostly backward."""
    n, frames, aim = len(joints), layout.frames, query.aim
    _up(layout, query, joints)
    linearize(frames, frames[n], query.shift, query.jacobian)
    for k in range(3):
        query.shift[k] = _NUDGE * (2 * random.random() - 1 - frames[n, k, 2])
    for k in range(n):
        # The correction undoes what this does to the tool, which leaves a swing of the elbow.
        aim[k] = _NUDGE * (2 * random.random() - 1)
    correct(query.jacobian, query.shift, 0.003, aim, query.system)
    for k in range(n):
        aim[k] = min(max(joints[k] + aim[k], query.ranges[0, k]), query.ranges[1, k])


@lean
def connect(
    layout: Layout, query: Query, nodes: Array, parents: Indices, sizes: Indices, seed: int, budget: int
) -> bool:
    """Grows two trees, `nodes` (2, m, n), of which `sizes` are in use, until their last nodes are the same.

    The smaller tree takes a step, as it is the one that is hemmed in, and the other then chases it. A step toward a
    random posture swings the tool, which seldom gets it out of a shelf or a pot. So most steps only shift the tool.
    """
    random.seed(seed)
    n, aim, side, chasing = nodes.shape[2], query.aim, 0, False
    while layout.work[0] < budget and max(sizes[0], sizes[1]) < nodes.shape[1]:
        side = 1 - side if chasing else int(sizes[1] <= sizes[0])
        for k in range(n):
            drawn = query.ranges[0, k] + random.random() * (query.ranges[1, k] - query.ranges[0, k])
            aim[k] = nodes[1 - side, sizes[1 - side] - 1, k] if chasing else drawn
        near, stride = _nearest(nodes[side, : sizes[side]], aim), _STRIDE * (0.3 + random.random())
        layout.work[0] += _POSING_COST + sizes[side] // 3
        if not chasing and random.random() < _NUDGED_SHARE:
            near = sizes[side] - 1 if random.random() < 0.5 else near
            _nudge(layout, query, nodes[side, near])
        grew = False
        while sizes[side] < nodes.shape[1] and (chasing or not grew):
            old, new = nodes[side, near], nodes[side, sizes[side]]
            distance = _distance(old, aim)
            arrives = chasing and distance <= stride
            for k in range(n):
                new[k] = aim[k] if distance <= stride else old[k] + stride / distance * (aim[k] - old[k])
            if query.most_tilt < np.pi and not arrives:
                _level(layout, query, new)
                if chasing and _distance(new, aim) > distance - stride / 2:
                    break
            if not (_free(layout, query, new, new) and _free(layout, query, old, new)):
                break
            parents[side, sizes[side]] = near
            near, grew = sizes[side], True
            sizes[side] += 1
            if arrives:
                return True
        chasing = grew and not chasing
    return False


@lean
def shorten(layout: Layout, query: Query, path: Array) -> int:
    """Skips the waypoints that it can, pulls the others toward the line between their neighbours, and skips again.

    The arm stops at each waypoint, so it adds none. Returns how many are left, at the head of `path`.
    """
    count, n, trial = len(path), len(query.aim), query.aim
    for pulled in (False, True):
        at, kept = 0, 1
        while at < count - 1:
            onward = count - 1
            while onward > at + 1 and not _free(layout, query, path[at], path[onward]):
                onward -= 1 + (onward - at) // 8
            for k in range(n):
                path[kept, k] = path[onward, k]
            at, kept = onward, kept + 1
        count = kept
        for middle in range(1, 0 if pulled else count - 1):
            before, here, after = path[middle - 1], path[middle], path[middle + 1]
            share = _distance(before, here) / max(_distance(before, here) + _distance(here, after), 1e-9)
            # One joint at a time, since most of a detour is in joints that had no need to move.
            for joint in range(n - 1, -1, -1):
                for k in range(n):
                    trial[k] = before[k] + share * (after[k] - before[k]) if k == joint else here[k]
                if (
                    abs(trial[joint] - here[joint]) > 0.05
                    and _free(layout, query, trial, trial)
                    and _free(layout, query, before, trial)
                    and _free(layout, query, trial, after)
                ):
                    here[joint] = trial[joint]
    return count

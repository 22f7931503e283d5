"""Free paths between two postures."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from showhand.kinematics import _search
from showhand.kinematics.arm import Arm, OutOfReach, arm_with
from showhand.kinematics.collision import LEAST_GAP, Obstacles, densely
from showhand.kinematics.profiles import arm_profile
from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.pose import Pose
from showhand.model.scene import Scene, Tool

Rule = Callable[[Pose], bool]
"""Whether a run of tool poses keeps a constraint."""
_LIFTS = (0.06, 0.15, 0.25)
_UPRIGHT, _WOBBLE = 0.5, 0.2
"""Radians of tilt up to which a tool is taken to be upright, and by which it may then tilt further on its way."""
_GAPS = (5e-4, 3 * LEAST_GAP, LEAST_GAP)
"""Metres that a search keeps beyond the margin: the widest that the ends allow, so that later checks agree with it."""
_BUDGET, _UPRIGHT_BUDGET = 8_000_000, 500_000
"""Tests of a pair of shapes after which a search gives up."""
_MOST_NODES = 4096
_FENCE_SLACK = _search.FENCE_STEP**2 / 4
"""Radians or metres by which the tool may stray between two checks."""
_ANYWHERE = np.array([[-np.inf] * 3, [np.inf] * 3])


def find_path(
    obstacles: Obstacles, start: Array, goal: Array, level: Rule | None, seed: int, inside: Rule | None = None
) -> Array | None:
    """Waypoints joined by straight lines in joint space: direct, else up and over, else by RRT-Connect.

    The path keeps both rules, whatever they are. The search is guided by them as far as `level` bounds the load's tilt
    and `inside` is a box along the world's axes. It gives up after a set amount of work, so a seed repeats exactly.
    """
    arm, rules, ends = obstacles.arm, [rule for rule in (level, inside) if rule], np.array([start, goal], np.float64)

    def kept(path: Array) -> bool:
        poses = [arm.tool_in_world(densely(path, 0.02))] if rules else []
        return all(rule(pose) for pose in poses for rule in rules)

    if obstacles.clear(ends) and kept(ends):
        return ends
    if not all(obstacles.clear(end[None]) and kept(end[None]) for end in ends):
        return None
    tools = arm.tool_matrices(ends)
    tilt = float(np.arccos(np.clip((tools[:, 2, :3] @ obstacles.up_in_tool).min(), -1, 1)))
    for over in _lifted(obstacles, ends, tools):
        if obstacles.clear(over) and kept(over):
            skipping = (over[[0, 1, 3]], over[[0, 2, 3]])
            return next((path for path in skipping if obstacles.clear(path) and kept(path)), over)

    room = _room(inside, tools) if inside else _ANYWHERE
    most_tilt = max(_most_tilt(level, tools[0], obstacles.up_in_tool) - _FENCE_SLACK, tilt + 1e-9) if level else np.pi
    # A path on which the tool does not swing about is the one that people expect, so it is tried first.
    tries = [(tilt + _WOBBLE, _UPRIGHT_BUDGET)] * (tilt < _UPRIGHT and not level) + [(most_tilt, _BUDGET)]
    for most_tilt, budget in tries:
        if (path := _searched(obstacles, ends, most_tilt, room, seed, budget)) is not None and kept(path):
            return path
    return None


def warm_up() -> None:
    """Compiles, or loads, all that kinematics and planning need, so that the first plan does not wait for it."""
    arm = arm_with(arm_profile("panda"), Tool())
    ends = np.array([arm.profile.home, arm.solve(arm.tool_in_world(arm.profile.home + 0.1))])
    obstacles = Obstacles(arm, Scene(), 0.0)
    obstacles.clear(ends)
    _searched(obstacles, ends, np.pi, _ANYWHERE, 0, _BUDGET)


def _lifted(obstacles: Obstacles, ends: Array, tools: Array) -> Iterator[Array]:
    """Paths that rise from the start, cross and come down on the goal, while there is room to rise."""
    arm, raised = obstacles.arm, tools.copy()
    with suppress(OutOfReach):
        for lift in _LIFTS:
            raised[:, 2, 3] = tools[:, 2, 3].max() + lift
            over = ends[[0, 0, 1, 1]]
            for end in (1, 0):
                over[1 + end] = arm.solve_matrix(raised[end], ends[end])
                if not obstacles.clear(over[2 * end : 2 * end + 2]):
                    return
            yield over


def _searched(obstacles: Obstacles, ends: Array, most_tilt: float, room: Array, seed: int, budget: int) -> Array | None:
    gap = next((gap for gap in _GAPS if all(obstacles.clear(end[None], gap) for end in ends)), LEAST_GAP)
    (x, y, z), layout = obstacles.up_in_tool.tolist(), obstacles.layout()
    query = _search.Query(gap, (x, y, z), float(most_tilt), room, _ranges(obstacles.arm, ends), ends.copy())
    nodes, parents = np.empty((2, _MOST_NODES, ends.shape[1])), np.empty((2, _MOST_NODES), np.intp)
    strides = np.empty(parents.shape)
    nodes[:, 0], parents[:, 0], strides[:, 0] = ends, -1, 1.0
    met = _search.connect(layout, query, nodes, parents, strides, int(seed) % 2**32, budget)
    if min(met) < 0:
        return None
    branches = [[met[0]], [met[1]]]
    for side, branch in enumerate(branches):
        while branch[-1]:
            branch.append(parents[side, branch[-1]])
    path = np.vstack([nodes[0, branches[0][::-1]], nodes[1, branches[1][1:]]])
    return path[: _search.shorten(layout, query, path, ends[0].copy())]


def _ranges(arm: Arm, ends: Array) -> Array:
    """Within the limits, a whole turn about the ends: a joint that turns further finds nothing new there."""
    lower = np.maximum(arm.profile.lower, ends.min(axis=0) - np.pi)
    return np.array([lower, np.minimum(arm.profile.upper, ends.max(axis=0) + np.pi)])


def _most_tilt(level: Rule, tool: Array, up_in_tool: Array) -> float:
    pose = Pose.from_matrix(tool)
    upright = quaternions.multiply(quaternions.turning(tool[:3, :3] @ up_in_tool, np.eye(3)[2]), pose.quat_xyzw)

    def holds(tilt: float) -> bool:
        return level(Pose(pose.position, quaternions.multiply(quaternions.from_rotvec([tilt, 0, 0]), upright)))

    return _as_far_as(holds, np.pi)


def _room(inside: Rule, tools: Array) -> Array:
    pose, steps = Pose.from_matrix(tools[0]), np.vstack([-np.eye(3), np.eye(3)])

    def free_run(step: Array) -> float:
        return _as_far_as(lambda far: inside(Pose(pose.position + far * step, pose.quat_xyzw)), 4.0) - _FENCE_SLACK

    lower, upper = pose.position + np.reshape([free_run(step) for step in steps], (2, 3)) * [[-1], [1]]
    ends = tools[:, :3, 3]
    return np.array([np.minimum(lower, ends.min(axis=0) - 1e-9), np.maximum(upper, ends.max(axis=0) + 1e-9)])


def _as_far_as(holds: Callable[[float], bool], limit: float) -> float:
    """By bisection from zero, to a thousandth of the limit."""
    if holds(limit):
        return limit
    reached = 0.0
    for halving in range(1, 11):
        if holds(trial := reached + limit / 2**halving):
            reached = trial
    return reached

"""Lays a primitive on a course: frame, then ends, then velocities and via points, then obstacles."""

import math
from dataclasses import replace

import numpy as np

from showhand.dmp._avoidance import detour
from showhand.dmp._bending import ENDS, REACH, bend
from showhand.dmp._fitting import METRES_PER_RADIAN, controls_of, weighed
from showhand.dmp._sampling import joined, natural_rate, state_at, turn_rate_for, turn_to
from showhand.dmp._splines import evaluate, refined, stations
from showhand.dmp._vias import timed
from showhand.model import quaternions
from showhand.model.arrays import Array, lengths, minimum_jerk
from showhand.model.course import Course, Limits, Via
from showhand.model.obstacle import Obstacle
from showhand.model.pose import Pose
from showhand.model.primitive import Primitive
from showhand.model.rollout import Curve

_FINE = 96
"""Spans enough to bend a motion locally."""
_ASIDE, _BY_CLOCK = 0.03, 0.02
"""How much a step counts that leads no nearer to the goal, and how much time does for a shift as long as the way."""


def place(primitive: Primitive, course: Course, duration: float, like: Curve | None = None) -> Curve:
    """It passes obstacles on the same sides, and turns the same way round, as `like`."""
    if primitive.rhythmic:
        return _cycle(primitive, course, duration)
    controls, d = _between_ends(primitive, course, like), len(primitive.start)
    velocities = course.start_velocity, course.final_velocity
    spins = course.start_angular_velocity, course.final_angular_velocity
    if not (course.via or course.obstacles or any(each is not None for each in velocities + spins)):
        return Curve(controls, duration, primitive.turns, False)
    controls = refined(controls, _FINE)
    vias = timed(course.via, controls[:, :d])
    rows, slopes = evaluate(controls, [0, 1]), evaluate(controls, [0, 1], 1)
    changes = np.zeros((4, controls.shape[1]))
    for end, (velocity, spin) in enumerate(zip(velocities, spins, strict=True)):
        if velocity is not None:
            changes[2 * end + 1, :d] = velocity * duration - slopes[end, :d]
        if spin is not None:
            changes[2 * end + 1, -3:] = turn_rate_for(rows[end], slopes[end], spin * duration) - slopes[end, -3:]
    controls += bend(len(controls), ENDS, changes, _settling(primitive, course, duration, changes))
    controls += through(controls, d, vias, evaluate(controls, list(vias)))
    around = None
    if course.obstacles:
        first_try = None if like is None else like.detour
        around = detour(controls[:, :d], list(vias), course.obstacles, first_try)
        if walls := _walls(controls[:, :d], around, course.limits or Limits()):
            around = detour(controls[:, :d], list(vias), [*course.obstacles, *walls], first_try)
        controls[:, :d] += around
    return Curve(controls, duration, primitive.turns, False, detour=around)


def _settling(primitive: Primitive, course: Course, duration: float, changes: Array) -> float:
    """The reach of the bends for the ends' velocities. It shrinks as a motion slows, or they would carry further."""
    seconds, limits = REACH * primitive.duration, course.limits or Limits()
    jumps = np.abs(changes[:, : len(primitive.start)]).max(axis=0) / duration
    if limits.acceleration is not None:
        seconds = max(seconds, (2 * jumps / limits.acceleration).max())
    if limits.jerk is not None:
        seconds = max(seconds, np.sqrt(6 * jumps / limits.jerk).max())
    return float(np.clip(seconds / duration, 1.5 / _FINE, REACH))


def through(controls: Array, d: int, vias: dict[float, Via], reached: Array, held: float | None = None) -> Array:
    """The bend that takes the rows `reached` to the via points, and leaves the state at the phase `held` alone."""
    fixed = [*ENDS] if held is None else [*ENDS[2:], (held, 0), (held, 1), (held, 2)]
    passes = list(zip(vias.items(), reached, strict=True))
    moves = {phase: via.position - row[:d] for (phase, via), row in passes}
    turns = {phase: turn_to(row, via.quat_xyzw) - row[-3:] for (phase, via), row in passes if via.quat_xyzw is not None}
    change = np.zeros_like(controls)
    for columns, misses in ((change[:, :d], moves), (change[:, -3:], turns)):
        if misses:
            wanted = np.vstack([np.zeros((len(fixed), columns.shape[1])), *misses.values()])
            columns += bend(len(controls), [*fixed, *((phase, 0) for phase in misses)], wanted)
    return change


def _walls(points: Array, around: Array, limits: Limits) -> list[Obstacle]:
    """The bounds as obstacles, if the motion keeps within them but its detour does not."""
    low, high = (
        np.broadcast_to(default if x is None else x, len(points[0]))
        for x, default in ((limits.lower, -np.inf), (limits.upper, np.inf))
    )
    inside, detoured = (((low - 1e-9 <= each) & (each <= high + 1e-9)).all() for each in (points, points + around))
    if detoured or not inside:
        return []
    walls, side = [], 20 * np.ptp(points + around, axis=0).max()
    for axis in range(len(low)):
        for bound, outward in ((low[axis], -1), (high[axis], 1)):
            if abs(bound - points[0, axis]) < side:
                centre = np.append(points[0], 0)[:3]
                centre[axis] = bound + outward * side / 2
                walls.append(Obstacle(Pose.upright(centre), np.full(3, side)))
    return walls


def with_phases(primitive: Primitive, course: Course) -> Course:
    """The course, with a phase for each via point."""
    if not course.via:
        return course
    vias = timed(course.via, _between_ends(primitive, course, None)[:, : len(primitive.start)])
    return replace(course, via=tuple(replace(via, phase=phase) for phase, via in vias.items()))


def goal_of(primitive: Primitive, course: Course) -> Array:
    if course.goal is not None:
        return course.goal
    shown = _centre(controls_of(primitive)[:, : len(primitive.start)]) if primitive.rhythmic else primitive.goal
    return shown if course.frame is None else course.frame.apply(shown)


def _between_ends(primitive: Primitive, course: Course, like: Curve | None) -> Array:
    controls, d, frame = controls_of(primitive), len(primitive.start), course.frame
    points, progress = controls[:, :d], None
    if course.start is not None or course.goal is not None:
        start, goal = (
            shown if given is None else given if frame is None else frame.inverse().apply(given)
            for shown, given in ((primitive.start, course.start), (primitive.goal, course.goal))
        )
        points += start - points[0]
        progress = _progress(controls, d, math.dist(goal, points[-1]))
        points += _spread(points[1:] - points[:-1], goal - points[-1], progress)
    _into_world(controls, d, frame)
    if course.start_quat_xyzw is not None or course.goal_quat_xyzw is not None:
        quats = controls[:, d:-3]
        goal_quat = quats[-1].copy() if course.goal_quat_xyzw is None else course.goal_quat_xyzw
        if course.start_quat_xyzw is not None:
            quats[:] = quaternions.multiply(
                course.start_quat_xyzw, quaternions.multiply(quaternions.inverse(quats[0]), quats)
            )
        steps = quaternions.to_rotvec(quaternions.multiply(quats[1:], quaternions.inverse(quats[:-1])))
        # Of the two ways to the new goal, it leans to that which takes back some of the turn, unless that is a winding.
        shown = steps.sum(axis=0)
        controls[-1, -3:] = like.controls[-1, -3:] if like else -shown / 3 * (shown @ shown < (1.5 * np.pi) ** 2)
        turn = turn_to(controls[-1], goal_quat)
        if progress is None or not steps.any():
            progress = _progress(controls, d, METRES_PER_RADIAN * math.hypot(*turn))
        if frame is None:
            controls[:, -3:] = _spread(steps, turn, progress)
        else:
            axes = quaternions.to_matrix(frame.quat_xyzw)
            controls[:, -3:] = _spread(steps @ axes, turn @ axes, progress) @ axes.T
    return controls


def _progress(controls: Array, d: int, shift: float) -> Array:
    """From 0 to 1 as the motion gets on towards its goal: not while it rests, and hardly while it lifts or lowers."""
    steps = np.diff(weighed(controls[:, : d + 4], d), axis=0)
    sizes, chord = lengths(steps), steps.sum(axis=0)
    whole = max(float(sizes.sum()), 1e-150)
    onward = np.maximum(steps @ chord, 0) / whole + _ASIDE * sizes
    # A motion that is tiny beside the shift has no shape to follow.
    by_clock = min(shift / whole, 1e6) ** 2 * _BY_CLOCK * onward.sum() + 1e-150
    progress: Array = by_clock * minimum_jerk(stations(len(controls)))
    progress[1:] += onward.cumsum()
    return np.asarray(progress / progress[-1])


def _spread(steps: Array, shift: Array, progress: Array) -> Array:
    """How much of a shift of its goal each control point takes, given the steps between them.

    Where the goal comes nearer, the steps that an axis takes towards it shrink, so it is not overshot. Any other shift
    is laid on with the progress and scales nothing, so a goal near the start blows nothing up.
    """
    travel = steps.sum(axis=0)
    ahead = np.maximum(steps * np.sign(travel), 0).cumsum(axis=0)
    own = np.minimum(np.maximum(shift, np.minimum(-travel, 0)), np.maximum(-travel, 0))
    spread: Array = progress[:, None] * (shift - own)
    spread[1:] += ahead * (own / np.maximum(ahead[-1], 1e-300))
    return spread


def _into_world(controls: Array, d: int, frame: Pose | None) -> None:
    if frame is not None:
        controls[:, :d] = frame.apply(controls[:, :d])
        if controls.shape[1] > d:
            controls[:, d:-3] = quaternions.multiply(frame.quat_xyzw, controls[:, d:-3])


def _centre(points: Array) -> Array:
    """Of a cycle that may advance as it goes, at its start."""
    mean = evaluate(points, (np.arange(256) + 0.5) / 256).mean(axis=0)
    return np.asarray(mean - (points[-1] - points[0]) / 2)


def _cycle(primitive: Primitive, course: Course, period: float) -> Curve:
    controls, d = controls_of(primitive), len(primitive.start)
    _into_world(controls, d, course.frame)
    points = controls[:, :d]
    centre, advance = _centre(points), stations(len(points))[:, None] * (points[-1] - points[0])
    points += ((course.amplitude or 1) - 1) * (points - centre - advance)
    points += 0 if course.goal is None else course.goal - centre
    curve = Curve(controls, period, primitive.turns, True)
    start = course.start, course.start_velocity, course.start_quat_xyzw, course.start_angular_velocity
    if all(each is None for each in start):
        return curve
    return joined(curve, 0, moved(state_at(curve, 0), *start), natural_rate(curve))


def moved(
    state: Array, position: Array | None, velocity: Array | None, quat: Array | None, spin: Array | None
) -> Array:
    """A curve's state, with whichever of these are given."""
    state = state.copy()
    for row, given in zip(state, (position, velocity), strict=False):
        if given is not None:
            row[: len(given)] = given
    if quat is not None:
        state[0, -3:] = turn_to(state[0], quat)
    if spin is not None:
        state[1, -3:] = turn_rate_for(state[0], state[1], spin)
    return state

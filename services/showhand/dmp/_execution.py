"""Running a primitive step by step, while its goal moves or the arm is pushed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from showhand.dmp._limits import excess, planned, probes, trespass
from showhand.dmp._placing import goal_of, moved, place, through, with_phases
from showhand.dmp._sampling import columns_at, joined, natural_rate, sample, spring, state_at
from showhand.model import quaternions
from showhand.model.arrays import Array, checked
from showhand.model.course import Change, Course
from showhand.model.errors import InvalidInput, NoPlan
from showhand.model.primitive import Primitive, checked_positive
from showhand.model.rollout import Curve, Execution

_ARRIVED = 1e-4
"""Metres or radians."""
_STRETCHES, _HASTES = (1, 1.1, 1.3, 1.7, 2.5, 4, 8), (1, 1 / 2, 1 / 4, 1 / 8, 1 / 20, 2, 4)
"""Tried in turn on the duration and on the spring's rate, until a change keeps to the limits and obstacles."""
_VIA_NOTICE = 0.03


def shown_duration(primitive: Primitive, course: Course) -> float:
    """Of the motion or of one cycle, before any slowing."""
    return (course.period if primitive.rhythmic else course.duration) or primitive.duration


def begin(primitive: Primitive, course: Course) -> Execution:
    course.require_suits(primitive)
    course, duration = with_phases(primitive, course), shown_duration(primitive, course)
    curve = planned(primitive, course, duration, _until(primitive, course) / duration)
    first = _reached(primitive, course, curve, 0.0)
    if primitive.rhythmic:
        return first
    # A frame that moves later takes the goal with it, but not the start.
    return replace(first, course=replace(course, start=first.position, start_quat_xyzw=first.quat_xyzw))


def step(execution: Execution, seconds: float, **change: Any) -> Execution:
    """The execution `seconds` later. The keywords are the fields of `Change`, and take effect at once.

    Position, velocity and acceleration stay continuous when the goal moves. If the change cannot be met, this raises
    `NoPlan`, and `execution` can still be stepped towards its old goal.
    """
    later, course, curve = execution.time + checked_positive("seconds", seconds), execution.course, execution.curve
    if any(value is not None for value in change.values()):
        course, curve = _changed(execution, Change(**change))
    return _reached(execution.primitive, course, curve, later)


def _until(primitive: Primitive, course: Course) -> float:
    return course.duration if primitive.rhythmic and course.duration else np.inf


def _reached(primitive: Primitive, course: Course, curve: Curve, time: float) -> Execution:
    now = sample(curve, np.array([time]))
    done = time >= (_until(primitive, course) if curve.rhythmic else curve.ends) - 1e-9
    if done and curve.offset is not None and not curve.rhythmic:
        left = spring(curve.offset, curve.rate, time - curve.since + np.arange(3) / curve.rate)
        done = np.abs(left).max() < _ARRIVED
    rows = now.positions, now.velocities, now.quats_xyzw, now.angular_velocities
    return Execution(primitive, course, curve, time, bool(done), *(None if x is None else x[0] for x in rows))  # type: ignore[arg-type]


def _changed(execution: Execution, change: Change) -> tuple[Course, Curve]:
    primitive, course, old, now = execution.primitive, execution.course, execution.curve, execution.time
    for name in ("goal_velocity", "position", "velocity"):
        if (given := getattr(change, name)) is not None:
            checked(name, given, (old.dimensions,))
    if change.quat_xyzw is not None and not old.turns:
        raise InvalidInput("this primitive was fitted without orientations, so it takes none")
    drift = old.drift
    if change.goal is not None or change.frame is not None or change.goal_velocity is not None:
        if change.goal is None and change.frame is None:
            raise InvalidInput("goal_velocity: expected a goal or a frame with it")
        drift = None if change.goal_velocity is None else np.pad(change.goal_velocity, (0, 7 * old.turns))
    elif drift is not None:
        course = replace(course, goal=goal_of(primitive, course) + drift[: old.dimensions] * (now - old.since))
    aims = {name: getattr(change, name) for name in ("goal", "goal_quat_xyzw", "frame")}
    if change.frame is not None:
        course = _carried(course, change, primitive)
    course = replace(course, **{name: aim for name, aim in aims.items() if aim is not None})
    course.require_suits(primitive)
    state, fault = moved(state_at(old, now), change.position, change.velocity, change.quat_xyzw, None), ""
    for curve in _candidates(primitive, course, replace(old, drift=drift), now, state):
        if course.limits is None and not course.obstacles:
            return course, curve
        times = probes(curve, now, max(_until(primitive, course), now + curve.duration))
        if course.limits and excess(curve, course.limits, times) > 1.0005:
            fault = fault or "the motion would be too fast for its limits"
        elif not (fault := trespass(curve, course, times)):
            return course, curve
    raise NoPlan(f"cannot follow this change: {fault}")


def _carried(course: Course, change: Change, primitive: Primitive) -> Course:
    """A goal that was given in the world moves with the frame, as the one that was shown does."""
    frame = Course(frame=change.frame).frame
    assert frame is not None
    Course(frame=frame).require_suits(primitive)
    motion = frame if course.frame is None else frame @ course.frame.inverse()
    goal, quat = course.goal, course.goal_quat_xyzw
    return replace(
        course,
        goal=None if goal is None else motion.apply(goal),
        goal_quat_xyzw=None if quat is None else quaternions.multiply(motion.quat_xyzw, quat),
    )


def _candidates(primitive: Primitive, course: Course, old: Curve, now: float, state: Array) -> Iterator[Curve]:
    """Curves that go on from this state and the old one's phase, the least slowed first."""
    phase, d = (now - old.begins) / old.duration, old.dimensions
    ahead = {via.phase: via for via in course.via if via.phase and via.phase > phase + _VIA_NOTICE}
    for stretch in _STRETCHES if course.limits else (1,):
        duration, aimed = old.duration * stretch, course
        begins = now - phase * duration
        if old.drift is not None:
            meets = begins if old.rhythmic else begins + duration
            aimed = replace(course, goal=goal_of(primitive, course) + old.drift[:d] * (meets - now))
            if not old.rhythmic:
                final = 0 if course.final_velocity is None else course.final_velocity
                aimed = replace(aimed, final_velocity=final + old.drift[:d])
        laid = replace(place(primitive, aimed, duration, old), begins=begins, drift=old.drift)
        if old.turns and old.rhythmic and columns_at(laid, np.array([now]))[0, -7:-3] @ state[0, -7:-3] < 0:
            laid.controls[:, -7:-3] *= -1
        for haste in _HASTES:
            curve = joined(laid, now, state, haste * natural_rate(laid))
            if ahead:
                reached = columns_at(curve, begins + duration * np.array(list(ahead)))
                curve = replace(curve, controls=laid.controls + through(laid.controls, d, ahead, reached, phase))
            yield curve

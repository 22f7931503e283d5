"""Running a primitive step by step, while its goal moves or the arm is pushed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from showhand.dmp._limits import excess, planned, probes, trespass
from showhand.dmp._placing import goal_of, moved, place, through, with_phases
from showhand.dmp._sampling import SETTLED, columns_at, joined, natural_rate, sample, spring, state_at
from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.course import Change, Course
from showhand.model.errors import NoPlan
from showhand.model.pose import Pose
from showhand.model.primitive import Primitive, checked_positive
from showhand.model.rollout import Curve, Execution

_ARRIVED = 1e-4
"""Metres or radians."""
_JITTER = 0.02
"""Of the motion's size. Overdue under changes that go on, as from a noisy sensor, this near is near enough."""
_STRETCHES, _HASTES = (1, 1.1, 1.3, 1.6, 2, 2.5, 3.2, 4, 5.5, 8), (1, 1 / 2, 1 / 4, 1 / 8, 1 / 20, 2, 4)
"""Tried on the duration and on the spring's rate, soonest arrival first, until a change can be met."""
_SWING = 0.03
"""Of the motion's size: how much wider than the spring's own answer a gentler one may swing."""
_VIA_NOTICE = 0.03
"""Of the phase. A via point that is nearer than this when something changes is no longer aimed at."""


def shown_duration(primitive: Primitive, course: Course) -> float:
    """Of the motion or of one cycle, before any slowing."""
    return (course.period if primitive.rhythmic else course.duration) or primitive.duration


def begin(primitive: Primitive, course: Course) -> Execution:
    course = course.suited_to(primitive)
    course, duration = with_phases(primitive, course), shown_duration(primitive, course)
    curve = planned(primitive, course, duration, _until(primitive, course) / duration)
    course = replace(course, duration=course.duration and course.duration * curve.duration / duration)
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
    # What goes on without end cannot all be checked ahead.
    unchecked = (curve.rhythmic or curve.drift is not None) and (course.limits or course.obstacles)
    if unchecked and (fault := trespass(curve, course, np.linspace(execution.time, later, 9))):
        raise NoPlan(f"cannot go on: {fault}")
    return _reached(execution.primitive, course, curve, later, changing=curve is not execution.curve)


def _until(primitive: Primitive, course: Course) -> float:
    return course.duration if primitive.rhythmic and course.duration else np.inf


def _reached(primitive: Primitive, course: Course, curve: Curve, time: float, changing: bool = False) -> Execution:
    now = sample(curve, np.array([time]))
    done = time >= (_until(primitive, course) if curve.rhythmic else curve.ends) - 1e-9
    if done and curve.offset is not None and not curve.rhythmic:
        left = spring(curve.offset, curve.rate, time - curve.since + np.arange(3) / curve.rate)
        overdue = changing * min(1, (time - curve.ends) / curve.duration)
        size = np.ptp(curve.controls[:, : curve.dimensions], axis=0).max()
        done = np.abs(left).max() < _ARRIVED + _JITTER * overdue * size
    rows = now.positions, now.velocities, now.quats_xyzw, now.angular_velocities
    return Execution(primitive, course, curve, time, bool(done), *(None if x is None else x[0] for x in rows))  # type: ignore[arg-type]


def _changed(execution: Execution, change: Change) -> tuple[Course, Curve]:
    primitive, course, old, now = execution.primitive, execution.course, execution.curve, execution.time
    change.require_suits(primitive)
    drift = old.drift
    if change.goal is not None or change.frame is not None:
        drift = None if change.goal_velocity is None else np.pad(change.goal_velocity, (0, 7 * old.turns))
    elif drift is not None:
        course = replace(course, goal=goal_of(primitive, course) + drift[: old.dimensions] * (now - old.since))
    aims = {name: getattr(change, name) for name in ("goal", "goal_quat_xyzw", "frame")}
    if change.frame is not None:
        course = _carried(course, change.frame)
    course = replace(course, **{name: aim for name, aim in aims.items() if aim is not None})
    state, faults = moved(state_at(old, now), change.position, change.velocity, change.quat_xyzw, None), []
    for curve in _candidates(primitive, course, replace(old, drift=drift), now, state):
        if course.limits is None and not course.obstacles:
            return course, curve
        times = probes(curve, now, max(_until(primitive, course), now + curve.duration))
        if fault := trespass(curve, course, times):
            faults.append(fault)
        elif course.limits is None or excess(curve, course.limits, times) <= 1.0005:
            return course, curve
    raise NoPlan(f"cannot follow this change: {faults[0] if faults else 'it is too sudden for the limits'}")


def _carried(course: Course, frame: Pose) -> Course:
    """A goal that was given in the world moves with the frame, as the one that was shown does."""
    motion = frame if course.frame is None else frame @ course.frame.inverse()
    goal, quat = course.goal, course.goal_quat_xyzw
    return replace(
        course,
        goal=None if goal is None else motion.apply(goal),
        goal_quat_xyzw=None if quat is None else quaternions.multiply(motion.quat_xyzw, quat),
    )


def _candidates(primitive: Primitive, course: Course, old: Curve, now: float, state: Array) -> Iterator[Curve]:
    """Curves that go on from this state and from the old one's phase. The first is the spring's own answer."""
    phase, d = (now - old.begins) / old.duration, old.dimensions
    ahead = {via.phase: via for via in course.via if via.phase and via.phase > phase + _VIA_NOTICE}
    left, settling = 1 if old.rhythmic else 1 - phase, SETTLED / (natural_rate(old) * old.duration)
    tries = product(_STRETCHES if course.limits else (1,), _HASTES, (False,) if old.rhythmic else (False, True))
    relaid, widest = cache(partial(_relaid, primitive, course, old, now)), None
    for stretch, haste, shifted in sorted(tries, key=lambda each: each[0] * max(left, settling / min(each[1], 1))):
        curve = relaid(old.duration * stretch)
        if shifted:  # the old way, moved as a whole, asks least of the limits
            curve = replace(curve, controls=old.controls + curve.controls[-1] - old.controls[-1], detour=old.detour)
        curve = joined(curve, now, state, haste * natural_rate(curve))
        # A slack spring lets a small difference of velocity carry the arm far off.
        assert curve.offset is not None
        swing = np.abs(spring(curve.offset, curve.rate, np.arange(5) / curve.rate))
        widest = swing.max(axis=0) + _SWING * np.ptp(old.controls[:, :d], axis=0).max() if widest is None else widest
        if (swing - swing[0] > widest)[:, :d].any():
            continue
        if ahead:
            reached = columns_at(curve, curve.begins + curve.duration * np.array(list(ahead)))
            curve = replace(curve, controls=curve.controls + through(curve.controls, d, ahead, reached, phase))
        yield curve


def _relaid(primitive: Primitive, course: Course, old: Curve, now: float, duration: float) -> Curve:
    """With the phase that the old curve has now. It aims at where a moving goal will be."""
    begins = now - (now - old.begins) * duration / old.duration
    if old.drift is not None:
        drift, meets = old.drift[: old.dimensions], begins if old.rhythmic else begins + duration
        final = None if old.rhythmic else drift + (0 if course.final_velocity is None else course.final_velocity)
        course = replace(course, goal=goal_of(primitive, course) + drift * (meets - now), final_velocity=final)
    curve = place(primitive, course, duration, old)
    if old.turns and curve.controls[0, -7:-3] @ old.controls[0, -7:-3] < 0:
        curve.controls[:, -7:-3] *= -1
    return replace(curve, begins=begins, drift=old.drift)

"""Holding a curve to a course's limits and obstacles."""

import numpy as np

from showhand.dmp._clearance import shapes_of, touches
from showhand.dmp._placing import place
from showhand.dmp._sampling import SETTLED, columns_at, natural_rate, sample
from showhand.model.arrays import Array
from showhand.model.course import Course, Limits
from showhand.model.errors import NoPlan
from showhand.model.primitive import Primitive
from showhand.model.rollout import Curve

_MARGIN = 1.001
"""For a peak between two samples."""
_SLOWINGS = 16
_GIVE = 1e-5
"""Of the motion's size: how far it may graze an obstacle that it starts or ends on."""


def planned(primitive: Primitive, course: Course, duration: float, lasting: float) -> Curve:
    """Placed, and slowed evenly as far as its limits need. `lasting` is how many times its duration will be used."""
    curve = place(primitive, course, duration)
    if course.limits is None and not course.obstacles:
        return curve
    if course.limits:
        _require_end_velocities(course, course.limits)
    too_fast, fast_enough = duration, None
    for attempt in range(_SLOWINGS):
        times = probes(curve, 0, lasting * curve.duration)
        stretch = 0 if course.limits is None else excess(curve, course.limits, times)
        if stretch <= 1:
            fast_enough = curve, times
        else:
            too_fast = curve.duration
        # One slowing is enough, unless velocities are given: they do not slow with the rest.
        if fast_enough is None:
            duration = too_fast * stretch * (1 + 1e-6 + 0.01 * attempt**2)
        elif 0.999 < stretch <= 1 or fast_enough[0].duration < 1.01 * too_fast:
            break
        else:
            duration = (too_fast + fast_enough[0].duration) / 2
        curve = place(primitive, course, duration, curve)
    if fast_enough is None:
        raise NoPlan("no slowing keeps the motion within its limits, with the velocities at its ends")
    if fault := trespass(fast_enough[0], course, fast_enough[1]):
        raise NoPlan(fault)
    return fast_enough[0]


def probes(curve: Curve, since: float, until: float) -> Array:
    """Times that find every peak: the knots, where acceleration peaks, many between, and more while a spring acts."""
    spans, first = len(curve.controls) - 3, int((since - curve.begins) / curve.duration) * curve.rhythmic
    phases = np.linspace(0, 1, spans * max(16, 1024 // spans) + 1)
    starts: list[float] = [first, first + 1, first + 2] if curve.rhythmic else [0]
    if curve.rhythmic and np.isfinite(until):  # one that advances is furthest out in its last cycle
        starts.append((until - curve.begins) / curve.duration - 1)
    times = [curve.begins + curve.duration * (start + phases) for start in starts] + [np.array([since])]
    settling = SETTLED * np.linspace(0, 1, 400) ** 2
    times.append(curve.ends + 1e-9 * curve.duration + settling / natural_rate(curve))
    if curve.offset is not None:
        times.append(curve.since + settling / curve.rate)
    merged = np.sort(np.concatenate(times))
    return merged[(merged >= since) & (merged <= until + 1e-12 * curve.duration)]


def excess(curve: Curve, limits: Limits, times: Array) -> float:
    """How many times slower the curve would just keep within the limits of its rates."""
    stretch = 0.0
    for order, bound in enumerate((limits.velocity, limits.acceleration, limits.jerk), 1):
        if bound is not None:
            share = (np.abs(columns_at(curve, times, order)[:, : curve.dimensions]) / bound).max()
            stretch = max(stretch, (_MARGIN * share) ** (1 / order))
    if limits.angular_speed and (spins := sample(curve, times).angular_velocities) is not None:
        stretch = max(stretch, _MARGIN * np.linalg.norm(spins, axis=1).max() / limits.angular_speed)
    return float(stretch)


def trespass(curve: Curve, course: Course, times: Array) -> str:
    """Where the curve goes that it may not, if anywhere."""
    path, limits = columns_at(curve, times)[:, : curve.dimensions], course.limits or Limits()
    for side, bound, sign in (("lower", limits.lower, -1), ("upper", limits.upper, 1)):
        if bound is not None and (beyond := (sign * (path - bound)).max(axis=0)).max() > 1e-9:
            return f"dimension {beyond.argmax()} would pass its {side} limit by {beyond.max():.3g}"
    if course.obstacles and touches(
        path, shapes_of(course.obstacles, _GIVE * np.ptp(curve.controls[:, : curve.dimensions], axis=0).max())
    ):
        return "the motion would touch an obstacle"
    return ""


def _require_end_velocities(course: Course, limits: Limits) -> None:
    for name in ("start_velocity", "final_velocity", "start_angular_velocity", "final_angular_velocity"):
        given, bound = getattr(course, name), limits.angular_speed if "angular" in name else limits.velocity
        if given is not None and bound is not None:
            speed = np.linalg.norm(given) if "angular" in name else np.abs(given)
            if np.any(_MARGIN * speed > bound):
                raise NoPlan(f"{name} is at or beyond the limit, which no slowing can mend")

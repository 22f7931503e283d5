"""One primitive after another."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from showhand.dmp._execution import shown_duration
from showhand.dmp._limits import planned
from showhand.dmp._sampling import sample
from showhand.model import quaternions
from showhand.model.course import Course, Leg
from showhand.model.errors import InvalidInput, NoPlan
from showhand.model.primitive import checked_positive
from showhand.model.rollout import Curve, Rollout

MAX_LEGS, MAX_VALUES = 100, 7_000_000
"""The second bounds the numbers in a rollout whose length its caller does not choose, or that travels in a message."""
_HANDED_ON = {
    "start": "positions",
    "start_velocity": "velocities",
    "start_quat_xyzw": "quats_xyzw",
    "start_angular_velocity": "angular_velocities",
}


def chain(legs: Sequence[Leg], interval: float = 0.01) -> Rollout:
    """The legs in turn, with no jump in velocity. It is sampled from 0, every `interval` seconds, and at its end."""
    if not 1 <= len(legs) <= MAX_LEGS or not all(isinstance(leg, Leg) for leg in legs):
        raise InvalidInput(f"legs: expected 1 to {MAX_LEGS}, each a Leg, got {len(legs)}")
    if len({(len(leg.primitive.start), leg.primitive.turns) for leg in legs}) > 1:
        raise InvalidInput("legs: expected the same dimensions in all, and an orientation in all or none")
    interval, curves, ends, last = checked_positive("interval", interval), [], [0.0], None
    for number, leg in enumerate(legs):
        try:
            curve, seconds = _following(leg, last)
        except (InvalidInput, NoPlan) as error:
            raise type(error)(f"leg {number}: {error}") from None
        last = sample(curve, np.array([seconds]))
        curves.append(curve)
        ends.append(ends[-1] + seconds)
    require_few(ends[-1] / interval, curves[0].dimensions, curves[0].turns)
    times = np.append(interval * np.arange(max(1, np.ceil(ends[-1] / interval - 1e-6))), ends[-1])
    spans = zip(curves, ends, np.split(times, times.searchsorted(ends[1:-1])), strict=False)
    parts = [vars(sample(curve, own - begins)) for curve, begins, own in spans if len(own)]
    rows = {
        x.name: np.concatenate([part[x.name] for part in parts])
        for x in fields(Rollout)
        if parts[0][x.name] is not None
    }
    if curves[0].turns:
        rows["quats_xyzw"] = quaternions.continuous(rows["quats_xyzw"])
    return Rollout(**rows | {"times": times})


def require_few(samples: float, dimensions: int, turns: bool) -> None:
    if samples > (most := MAX_VALUES // (1 + 3 * dimensions + 10 * turns)):
        raise InvalidInput(f"expected at most {most:,} samples of this primitive in one rollout, got {samples:,.0f}")


def _following(leg: Leg, last: Rollout | None) -> tuple[Curve, float]:
    """The leg's curve, and its seconds."""
    primitive, course = leg.primitive, leg.course or Course()
    if last is not None:
        if given := [name for name in _HANDED_ON if getattr(course, name) is not None]:
            raise InvalidInput(f"it starts as the one before ends, so it takes no {given[0]}")
        rows = {name: getattr(last, channel) for name, channel in _HANDED_ON.items()}
        course = replace(course, **{name: row[0] for name, row in rows.items() if row is not None})
    course = course.suited_to(primitive)
    if primitive.rhythmic and course.duration is None:
        raise InvalidInput("a rhythm needs a duration")
    duration = shown_duration(primitive, course)
    lasting = (course.duration or duration) / duration
    curve = planned(primitive, course, duration, lasting)
    return curve, lasting * curve.duration

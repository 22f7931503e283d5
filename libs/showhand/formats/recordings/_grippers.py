"""Whether a gripper's larger reading means open or closed."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from showhand.formats.recordings._field_map import Doubt, FieldMap
from showhand.formats.recordings._names import plain
from showhand.formats.recordings._source import Column, spec_of
from showhand.formats.recordings._units import unit_of
from showhand.model.arrays import Array
from showhand.model.grasps import closed_samples

_WIDEST_GAP = 0.2
"""Readings up to this may be a gap in metres."""
_RISES_TO_CLOSE = re.compile(r"(^|_)(closed?|closure|knuckle)(_|$)|^(robotiq.*_)?finger_joint$")
"""The last two are joints of Robotiq's grippers, which are at 0 when open."""
_RISES_TO_OPEN = re.compile(r"(^|_)(open|opening|width|gap|aperture)(_|$)")


def closes_high(
    fingers: Sequence[Column], field_map: FieldMap, high: float, readings: Callable[[], tuple[Array, Array]]
) -> tuple[bool, str]:
    """The answer, and a note unless it is beyond doubt. `readings` gives times and gaps, if they are needed."""
    name, spec = plain(fingers[0].label or fingers[0].field.name), spec_of(fingers)
    own = "open" if fingers[0].field.kind == "open or closed" else unit_of(fingers[0])
    if stated := own if own in ("open", "closed") else field_map.gripper_high:
        return stated == "closed", ""
    if fingers[1:] or _RISES_TO_OPEN.search(name):
        return False, ""
    if _RISES_TO_CLOSE.search(name):
        return True, f"by its name, {spec} is taken to rise as the gripper closes; --map gripper_high=open changes that"
    times, gaps = readings()
    if high > _WIDEST_GAP and _rests_low(times, gaps):
        cause = f"{spec} begins and ends at {gaps.min():g}, so {gaps.max():g} may mean closed"
        raise Doubt(cause, "gripper_high", ("closed", "open"))
    begins_low = gaps[0] < gaps.min() + 0.1 * np.ptp(gaps)
    return False, f"{spec} begins at its lowest, taken as closed; --map gripper_high=closed changes that" * bool(
        begins_low
    )


def _rests_low(times: Array, gaps: Array) -> bool:
    """Whether the readings begin and end low and never stop partway, as fingers that close on something would."""
    low = gaps < gaps.min() + 0.1 * np.ptp(gaps)
    if not (low[0] and low[-1]):
        return False
    closed = closed_samples(times, gaps)
    return bool(closed.any()) and all(part.any() for part in np.split(low, np.flatnonzero(np.diff(closed)) + 1)[::2])

"""Units and conventions: stated by the mapping, the names or the format, or else safe to assume, or else a `Doubt`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import numpy as np

from showhand.formats.recordings._align import Alignment
from showhand.formats.recordings._field_map import Doubt, FieldMap
from showhand.formats.recordings._names import UNITS, plain, split_unit
from showhand.formats.recordings._source import Channels, Column, spec_of
from showhand.model import dates
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput
from showhand.model.grasps import closed_samples

Columns = Sequence[Column | None]
_PLAUSIBLE = {"length_unit": (5.0, "metres of an arm"), "angle_unit": (4 * np.pi, "radians of a joint")}
_WIDEST_GAP = 0.2
"""Readings up to this are a gap in metres, so the larger surely means open."""
_CALENDAR = (9e8, 4e9)
"""Seconds since 1970 that a clock may show: the years 1998 to 2096."""
_FEW_SAMPLES = 20
"""So few samples may have been typed by hand, a second apart."""


def unit_of(column: Column) -> str:
    return split_unit(column.label)[1] or split_unit(column.field.name)[1]


def _stated(column: Column, key: str, field_map: FieldMap) -> float | None:
    """How many of its unit make the SI one."""
    if (unit := getattr(field_map, key) or unit_of(column)) and unit not in UNITS[key]:
        raise Doubt(f"{column}: unknown unit {unit!r}; convert it, or if it is one of these,", key)
    return UNITS[key].get(unit, 1.0 if column.field.si else None)


def per_si_unit(columns: Columns, key: str, field_map: FieldMap, reach: Callable[[Column], float]) -> Array:
    """What to divide each column by, of shape (width, 1). `reach` gives a column's largest magnitude."""
    stated = {each: _stated(each, key, field_map) for each in columns if each}
    limit, meaning = _PLAUSIBLE[key]
    if unstated := [each for each, scale in stated.items() if not scale]:
        if set(stated.values()) - {None, 1.0}:
            raise Doubt(f"{unstated[0]} states no unit, unlike the columns beside it", key)
        if (most := reach(farthest := max(unstated, key=reach))) > limit:
            guess = "deg" * (most <= 720) if key == "angle_unit" else "cm" if most < 150 else "mm"
            raise Doubt(f"{farthest} reaches {most:g}, too large to be {meaning}", key, guess=guess)
    return np.array([[(each and stated[each]) or 1.0] for each in columns])


def calendar_unit(stamp: float) -> float | None:
    """How many of its unit make a second, if it counts from 1970."""
    return next((each for each in UNITS["time_unit"].values() if _CALENDAR[0] < stamp / each < _CALENDAR[1]), None)


@dataclass(frozen=True)
class Clock:
    """How the readings of a source's clock become seconds."""

    per_second: float
    zero: float = 0.0
    """Its reading at time 0."""
    recorded: str = ""
    note: str = ""


def clock_of(chosen: Channels, alignment: Alignment, origin: int, field_map: FieldMap, *, exported: bool) -> Clock:
    """`origin` has been taken from the readings. Seconds keep their own zero; dates and stamps begin at 0."""
    column, base, first, note = chosen.get("time", [None])[0], alignment.base, origin + alignment.first, ""
    if base.topic or (column and "date" in column.field.kind):
        scale = 1e9
    elif not column or exported:
        return Clock(1.0 if column else field_map.rate or 1.0)
    elif not (scale := _stated(column, "time_unit", field_map) or calendar_unit(first) or 0):
        scale, cause = 1.0, f"{column} rises by {base.step:g} a sample"
        if base.step >= 1 and chosen.keys() - {"time"}:  # events, unlike samples, may be minutes apart
            if base.step >= 2 or base.spool.samples > _FEW_SAMPLES:
                guess = "ms" if base.step < 500 else "us" if base.step < 500_000 else "ns"
                raise Doubt(f"{cause}, which may not be seconds", "time_unit", guess=guess)
            note = f"{cause}, and was read as seconds; --map time_unit changes that"
    kind, recorded = column.field.kind if column else "", ""
    if "date" in kind or calendar_unit(first) == scale:
        moment = datetime(1970, 1, 1) + timedelta(
            microseconds=round((origin + Fraction(alignment.first)) * 10**6 / int(scale))
        )
        recorded = dates.stamp(moment if kind == "local date" else moment.replace(tzinfo=UTC))
    return Clock(scale, alignment.first if origin or base.topic or (recorded and scale != 1) else 0.0, recorded, note)


def xyzw_order(columns: Columns, field_map: FieldMap, *, listed: bool = False) -> list[int]:
    """Where each of x, y, z and w stands. Names say so, unless the columns were `listed` along with an order."""
    known = [each for each in columns if each]
    order = "".join(plain(each.label)[-1:] for each in known)
    if sorted(order) != sorted("xyzw") or listed:
        ending = plain(known[0].field.name)[-4:]
        order = field_map.quat_order or (ending if ending in ("xyzw", "wxyz") else order)
    if sorted(order) != sorted("xyzw"):
        raise Doubt(f"{spec_of(columns)}: nothing says whether w is first or last", "quat_order")
    return [order.index(axis) for axis in "xyzw"]


def check_newtons(columns: Columns) -> None:
    for column in filter(None, columns):
        if (unit := unit_of(column)) and "".join(filter(str.isalpha, unit)) not in ("n", "nm"):
            raise InvalidInput(f"{column}: expected newtons or newton metres, got {unit!r}; convert it")


def closes_high(column: Column, field_map: FieldMap, high: float, readings: Callable[[], tuple[Array, Array]]) -> bool:
    """Whether a gripper's larger reading means closed. `readings` gives times and gaps, if they are needed."""
    meaning = field_map.gripper_high or unit_of(column)
    if meaning not in ("open", "closed") and high > _WIDEST_GAP:
        times, gaps = readings()
        if _rests_low(times, gaps):
            raise Doubt(
                f"{column} begins and ends at {gaps.min():g}, so {gaps.max():g} may mean closed",
                "gripper_high",
                ("closed", "open"),
            )
    return meaning == "closed"


def _rests_low(times: Array, gaps: Array) -> bool:
    """Whether the readings begin and end low and never stop partway, as fingers that close on something would."""
    low = gaps < gaps.min() + 0.1 * np.ptp(gaps)
    if not (low[0] and low[-1]):
        return False
    closed = closed_samples(times, gaps)
    return bool(closed.any()) and all(part.any() for part in np.split(low, np.flatnonzero(np.diff(closed)) + 1)[::2])

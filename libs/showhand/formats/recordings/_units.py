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

Columns = Sequence[Column | None]
Reach = Callable[[Column], float]
"""Gives a column's largest magnitude."""
_GENERAL = {"object_unit": "length_unit", "joint_unit": "angle_unit"}
"""The key that serves where a particular one is not given."""
_SERIAL_DAYS, _SHORTEST_STEP = (36_000, 73_000), 5e-5
"""The years 1998 to 2099 as a spreadsheet counts them, and the step in seconds that no arm is sampled at."""
_PLAUSIBLE = {"length_unit": (5.0, "metres of an arm"), "angle_unit": (4 * np.pi, "radians of a joint")}
_CALENDAR = (9e8, 4e9)
"""Seconds since 1970 that a clock may show: the years 1998 to 2096."""
_FEW_SAMPLES = 20
"""So few samples may have been typed by hand, a second apart."""


def unit_of(column: Column) -> str:
    return split_unit(column.label)[1] or split_unit(column.field.name)[1]


def _stated(column: Column, key: str, field_map: FieldMap) -> float | None:
    """How many of its unit make the SI one: by its name, else the mapping, else the format."""
    table, own = UNITS[general := _GENERAL.get(key, key)], unit_of(column)
    if (unit := own if own in table else getattr(field_map, key) or getattr(field_map, general) or own) in table:
        return table[unit]
    if unit:
        raise Doubt(f"{column}: unknown unit {unit!r}; convert it, or if it is one of these,", general)
    return 1.0 if column.field.si else None


def per_si_unit(columns: Columns, key: str, field_map: FieldMap, reach: Reach) -> Array:
    """What to divide each column by, of shape (width, 1)."""
    stated, key = {each: _stated(each, key, field_map) for each in columns if each}, _GENERAL.get(key, key)
    limit, meaning = _PLAUSIBLE[key]
    if unstated := [each for each, scale in stated.items() if not scale]:
        if set(stated.values()) - {None, 1.0}:
            raise Doubt(f"{unstated[0]} states no unit, unlike the columns beside it", key)
        if (most := reach(farthest := max(unstated, key=reach))) > limit:
            raise Doubt(f"{farthest} reaches {most:g}, too large to be {meaning}", key, guess=_likely(key, most))
    return np.array([[(each and stated[each]) or 1.0] for each in columns])


def require_alike(first: Columns, second: Columns, key: str, field_map: FieldMap, reach: Reach) -> None:
    """One option serves two channels only if their sizes agree. `key` gives the second a unit of its own."""
    general = _GENERAL[key]
    unstated = (
        [each for each in columns if each and unit_of(each) not in UNITS[general]] for columns in (first, second)
    )
    ours, theirs = (max(map(reach, columns), default=0) for columns in unstated)
    least, most = sorted([ours, theirs])
    if not getattr(field_map, key) and 0 < least <= _PLAUSIBLE[general][0] < most > 4 * least:
        cause = f"{spec_of(first)} reaches {ours:.3g} and {spec_of(second)} {theirs:.3g}, so their units may differ"
        raise Doubt(f"{cause}; {general} is the first's, and for the second,", key, guess=_likely(general, theirs))


def _likely(key: str, most: float) -> str:
    if most <= _PLAUSIBLE[key][0]:
        return next(iter(UNITS[key]))
    return "deg" * (most <= 720) if key == "angle_unit" else "cm" if most < 150 else "mm"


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
    if base.topic or (column and "date" in column.field.kind) or chosen.get("time", [])[1:]:
        scale = 1e9
    elif not column or exported:
        return Clock(1.0 if column else field_map.rate or 1.0)
    elif field_map.time_unit == "days" and not unit_of(column):
        day = datetime(1899, 12, 30) + timedelta(first) if _SERIAL_DAYS[0] < first < _SERIAL_DAYS[1] else None
        return Clock(1 / 86_400, alignment.first, dates.stamp(day) if day else "")
    elif not (scale := _stated(column, "time_unit", field_map) or calendar_unit(first) or 0):
        scale, cause = 1.0, f"{column} rises by {base.step:g} a sample"
        if 0 < base.step < _SHORTEST_STEP:
            raise Doubt(f"{cause}, as a spreadsheet's days do", "time_unit", ("days", "s"), guess="days")
        if base.step >= 1 and chosen.keys() - {"time"}:  # events, unlike samples, may be minutes apart
            if base.step >= 2 or base.spool.samples > _FEW_SAMPLES:
                guess = "ms" if base.step < 500 else "us" if base.step < 500_000 else "ns"
                raise Doubt(f"{cause}, which may not be seconds", "time_unit", [*UNITS["time_unit"]], guess=guess)
            note = f"{cause}, and was read as seconds; --map time_unit changes that"
    kind, recorded = column.field.kind if column else "", ""
    if "date" in kind or calendar_unit(first) == scale:
        moment = datetime(1970, 1, 1) + timedelta(
            microseconds=round((origin + Fraction(alignment.first)) * 10**6 / int(scale))
        )
        recorded = dates.stamp(moment if kind == "local date" else moment.replace(tzinfo=UTC))
    return Clock(scale, alignment.first if origin or base.topic or (recorded and scale != 1) else 0.0, recorded, note)


def xyzw_order(columns: Columns, field_map: FieldMap) -> list[int]:
    """Where each of x, y, z and w stands. Their names say so, or else the mapping."""
    known = [each for each in columns if each]
    order = "".join(plain(each.label)[-1:] for each in known)
    if sorted(order) != sorted("xyzw"):
        ending = plain(known[0].field.name)[-4:]
        order = ending if ending in ("xyzw", "wxyz") else field_map.quat_order or order
    if sorted(order) != sorted("xyzw"):
        raise Doubt(f"{spec_of(columns)}: nothing says whether w is first or last", "quat_order")
    return [order.index(axis) for axis in "xyzw"]


def check_newtons(columns: Columns) -> None:
    for column in filter(None, columns):
        if (unit := unit_of(column)) and "".join(filter(str.isalpha, unit)) not in ("n", "nm"):
            raise InvalidInput(f"{column}: expected newtons or newton metres, got {unit!r}; convert it")

"""Names and the units that they state."""

import math
import re
from functools import lru_cache

from showhand.model.errors import InvalidInput

UNITS = {
    "time_unit": {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9},
    "length_unit": {"m": 1.0, "cm": 1e2, "mm": 1e3},
    "angle_unit": {"rad": 1.0, "deg": 180 / math.pi},
}
"""How many of each unit make the SI one."""
AXES = {
    "position": ("x", "y", "z"),
    "orientation": ("qx", "qy", "qz", "qw"),
    "wrench": ("fx", "fy", "fz", "tx", "ty", "tz"),
}
POSE_AXES = AXES["position"] + AXES["orientation"]
SINGLE = {
    "time": (
        "time",
        "times",
        "timestamp",
        "timestamps",
        "t",
        "time_stamp",
        "stamp",
        "datetime",
        "date_time",
        "seconds",
        "time_from_start",
    ),
    "demonstration": tuple(
        stem + end for stem in ("demonstration", "demo", "episode", "trial") for end in ("", "_index", "_id", "_idx")
    ),
    "marks": ("event", "events", "mark", "marks"),
    "mark_times": ("event_time",),
}
"""The names of the channels that take one column, best first."""
PLAIN = {name for names in (*AXES.values(), *SINGLE.values()) for name in names} | {"gripper"}
JOINT_PREFIX, OBJECT_PREFIX = "joint:", "object:"
FORMULA = tuple("=+-@\t\r")
"""A spreadsheet runs a cell that begins with one of these."""
_NUMBER_LIKE = re.compile(r"[(.$]?\d[-+\d\s.,:/eE%)]*|true|false", re.I)
_SPELLINGS = {
    spelling: unit
    for unit, spellings in {
        "s": "sec secs second seconds",
        "ms": "msec millis milliseconds",
        "us": "µs μs usec micros microseconds",
        "ns": "nsec nanos nanoseconds",
        "m": "meter meters metre metres",
        "cm": "centimeters centimetres",
        "mm": "millimeters millimetres",
        "deg": "° degree degrees",
        "rad": "radian radians",
    }.items()
    for spelling in spellings.split()
}
_ENDINGS = "|".join([*_SPELLINGS, *_SPELLINGS.values(), "nm?"])
_WITH_UNIT = re.compile(rf"(.+?)(?: ?[(\[]([^()\[\]]*)[)\]]|[ _/]+({_ENDINGS}))", re.I | re.S)


@lru_cache(maxsize=4096)
def split_unit(name: str) -> tuple[str, str]:
    """`X [mm]`, `X (mm)` and `X_mm` give ("X", "mm"). The unit is empty where none is stated."""
    if len(name) > 1000 or not (match := _WITH_UNIT.fullmatch(name)) or (match[2] or "").isdecimal():
        return name, ""
    unit = (match[2] or match[3] or "").strip().lower()
    return match[1], _SPELLINGS.get(unit, unit)


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`eefPos.X [mm]` gives ("eef", "pos", "x")."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", split_unit(name)[0]).lower()))


def plain(name: str) -> str:
    """The name without its unit, letter case or punctuation."""
    return "_".join(words(name))


def in_natural_order(name: str) -> list[str]:
    """A sorting key by which joint2 comes before joint10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def as_cell(text: str) -> str:
    """Text that a spreadsheet will neither run nor take for a number, even if it splits rows at another delimiter."""
    guarded = re.sub(r"(?<=[,;\t\r\n])(?=[-=+@'])", "'", text)
    return f"'{guarded}" if text.startswith((*FORMULA, "'", " ")) or _NUMBER_LIKE.fullmatch(text) else guarded


def from_cell(cell: str) -> str:
    text = re.sub(r"(^|[,;\t\r\n])'", r"\1", cell)
    return text if as_cell(text) == cell else cell


def legible(text: str) -> str:
    if "\ufffd" in text:
        raise InvalidInput(f"{text[:60]!r} is not UTF-8 text; save the file as UTF-8, in Excel as CSV UTF-8")
    return text

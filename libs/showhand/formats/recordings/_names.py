"""The names and units that need no mapping."""

import math
import re
from collections.abc import Collection, Iterable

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
WHOLE = {
    "time": ("time", "times", "timestamp", "timestamps", "t"),
    "position": ("position", "positions"),
    "orientation": ("orientation", "quats_xyzw"),
    "gripper": ("gripper", "gripper_width"),
    "joints": ("joints",),
    "wrench": ("wrench",),
}
"""Names under which one column or array holds a whole channel."""
PLAIN = {name for names in (*AXES.values(), *WHOLE.values()) for name in names}
JOINT_PREFIX = "joint:"
_SPELLINGS = {"sec": "s", "seconds": "s", "µs": "us", "μs": "us", "°": "deg", "degrees": "deg", "radians": "rad"}
_SPELLINGS |= {"meters": "m", "metres": "m"}
_WITH_UNIT = re.compile(r"(.+?)(?:\s*[(\[]([^()\[\]]*)[)\]]|[ _/]+([mun]?s|sec|[cm]?m|rad|deg|nm?))", re.I | re.S)
_JOINT = re.compile(r"(.*joint[ _]?a?|(?:.*_)?j_?|q_?)(\d{1,3})")


def split_unit(name: str) -> tuple[str, str]:
    """`X [mm]`, `X (mm)` and `X_mm` give ("X", "mm"). The unit is empty where none is stated."""
    if not (match := _WITH_UNIT.fullmatch(name)):
        return name, ""
    unit = (match[2] or match[3] or "").strip().lower()
    return match[1], _SPELLINGS.get(unit, unit)


def plain(name: str) -> str:
    """The name without its unit, letter case or spacing."""
    return "_".join(split_unit(name)[0].lower().split())


def joint_columns(names: Collection[str]) -> list[str]:
    """Columns marked as joints, in the file's order, then those named like one, by number."""
    marked = [name for name in names if plain(name).startswith(JOINT_PREFIX)]
    numbered = [
        (m[1], int(m[2]), name) for name in names if name not in marked and (m := _JOINT.fullmatch(plain(name)))
    ]
    return marked + [name for *_, name in sorted(numbered)]


def joint_name(column: str) -> str:
    return split_unit(column)[0][len(JOINT_PREFIX) :] if plain(column).startswith(JOINT_PREFIX) else plain(column)


def object_names(names: Iterable[str]) -> list[str]:
    """Each NAME that has a NAME.x. An upper-case X shows that the header's letter case means nothing."""
    stems = (split_unit(name)[0] for name in names)
    return [stem[:-2] if stem[-1] == "x" else stem[:-2].lower() for stem in stems if stem[1:].lower().endswith(".x")]

"""From named arrays to a trajectory in SI units, whatever the format."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._channels import choose, find, load
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._names import AXES, UNITS, joint_name, object_names, plain, split_unit
from showhand.formats.recordings._source import Source
from showhand.model import quaternions
from showhand.model.arrays import Array, Mask, checked_quats
from showhand.model.errors import InvalidInput
from showhand.model.grasps import closed_samples
from showhand.model.pose import Pose
from showhand.model.trajectory import Trajectory

Columns = list[tuple[str, NDArray[Any]]]
_PLAUSIBLE = {"length_unit": (5.0, "metres of an arm"), "angle_unit": (4 * np.pi, "radians of a joint")}
_SLOWEST_STEP = 2.0
_WIDEST_GAP = 0.2
"""Readings up to this are a gap in metres, so the larger surely means open."""
_CALENDAR = (9e8, 4e9)
"""Seconds since 1970 that a clock may show: the years 1998 to 2096."""


@dataclass(frozen=True)
class Recording:
    """What a file held."""

    trajectory: Trajectory
    left_out: tuple[str, ...]
    """The columns or arrays that were not used."""


def assemble(source: Source, field_map: FieldMap) -> Recording:
    chosen = choose(source, field_map)
    used = {name for names in chosen.values() for name in names}
    followed = {}
    for name in object_names(name for name in source.shapes if name not in used):
        names = find(source, [f"{name}.{axis}" for axis in AXES["position"] + AXES["orientation"]])
        if all(names[:3]):
            followed[name] = names
            used.update(names)
    if not followed and not chosen.keys() - {"time"}:
        raise InvalidInput(f"no known names; add --map position=NAME, or joints=NAME+NAME. It holds {source}")
    if "time" not in chosen and not field_map.rate:
        raise InvalidInput(f"no time; add --map time=NAME, or the samples a second as --map rate=HZ. It holds {source}")

    n = None
    found: dict[str, Columns] = {}
    for key, names in chosen.items():
        found[key] = load(source, key, names, n)
        n = len(found[key][0][1])
        for name, values in found[key]:
            _refuse(source, ~np.isfinite(values), f"{name} is empty or not finite; fill it in or delete the sample")
    objects = {name: _object(source, names, n, field_map) for name, names in followed.items()}
    n = n or len(next(iter(objects.values())).position)
    times = _times(source, *found["time"][0], field_map) if "time" in found else np.arange(n) / (field_map.rate or 1)
    trajectory = Trajectory(
        times,
        positions=_in_si(found["position"], "length_unit", field_map) if "position" in found else None,
        quats_xyzw=_quats(source, _xyzw(found["orientation"], field_map)) if "orientation" in found else None,
        gripper=_gripper(*found["gripper"][0], times, field_map) if "gripper" in found else None,
        joints=_in_si(found["joints"], "angle_unit", field_map) if "joints" in found else None,
        joint_names=_joint_names(found.get("joints", []), field_map),
        wrench=_wrench(found["wrench"]) if "wrench" in found else None,
        objects=objects,
    )
    return Recording(trajectory, tuple(name for name in source.shapes if name not in used))


def _refuse(source: Source, bad: Mask, cause: str) -> None:
    if bad.any():
        raise InvalidInput(f"{source.place(int(bad.argmax()))}: {cause}")


def _stacked(columns: Columns) -> Array:
    return np.stack([values for _, values in columns], axis=1, dtype=np.float64)


def _per_si_unit(name: str, key: str, field_map: FieldMap) -> float | None:
    """By the mapping, else by the name; None where neither states a unit."""
    if (unit := getattr(field_map, key) or split_unit(name)[1]) and unit not in UNITS[key]:
        raise InvalidInput(f"{name}: unknown unit {unit!r}; convert it, or add {_options(key)}")
    return UNITS[key].get(unit)


def _options(key: str) -> str:
    return " or ".join(f"--map {key}={unit}" for unit in UNITS[key])


def _in_si(columns: Columns, key: str, field_map: FieldMap) -> Array:
    stated = [_per_si_unit(name, key, field_map) for name, _ in columns]
    limit, meaning = _PLAUSIBLE[key]
    for (name, values), scale in zip(columns, stated, strict=True):
        if name and not scale and set(stated) - {None, 1.0}:
            raise InvalidInput(f"{name} states no unit, unlike the columns beside it; add {_options(key)}")
        if not scale and (most := np.nanmax(np.abs(values), initial=0)) > limit:
            raise InvalidInput(f"{name} reaches {most:g}, too large to be {meaning}; add {_options(key)}")
    return np.asarray(_stacked(columns) / [scale or 1.0 for scale in stated])


def _times(source: Source, name: str, stamps: NDArray[Any], field_map: FieldMap) -> Array:
    _refuse(source, np.r_[False, stamps[1:] == stamps[:-1]], f"{name} repeats the time before it; delete one sample")
    _refuse(source, np.r_[False, stamps[1:] < stamps[:-1]], f"{name} goes backward; sort or split the recording")
    if stamps.dtype.kind == "M":
        return np.asarray((stamps - stamps[0]) / np.timedelta64(1, "s"))
    stated = _per_si_unit(name, "time_unit", field_map)
    clock = next((each for each in UNITS["time_unit"].values() if _CALENDAR[0] < stamps[0] / each < _CALENDAR[1]), None)
    scale = stated or clock or 1.0
    times = np.asarray(stamps - stamps[0] if scale == clock != 1 else stamps, dtype=np.float64) / scale
    if not stated and len(times) > 1 and np.median(np.diff(times)) >= _SLOWEST_STEP:
        step = np.median(np.diff(stamps))
        raise InvalidInput(f"{name} rises by {step:g} a sample, too much to be seconds; add {_options('time_unit')}")
    return times


def _xyzw(columns: Columns, field_map: FieldMap) -> Columns:
    first = plain(columns[0][0])
    order = first[-4:] if columns[0][0] == columns[1][0] else "".join(plain(name)[-1:] for name, _ in columns)
    if field_map.orientation or sorted(order) != sorted("xyzw"):
        order = field_map.quat_order or order
    if sorted(order) != sorted("xyzw"):
        raise InvalidInput(f"{first}: is w first or last? Add --map quat_order=wxyz or --map quat_order=xyzw")
    return [columns[order.index(axis)] for axis in "xyzw"]


def _quats(source: Source, columns: Columns) -> Array:
    """Unit length, and each on the same side as the one before, since q and -q are one rotation."""
    quats, name = _stacked(columns), "+".join(dict.fromkeys(name for name, _ in columns))
    lengths = np.linalg.norm(quats, axis=1)
    _refuse(source, np.abs(lengths - 1) > 0.05, f"{name} is not a unit quaternion")
    seen = checked_quats(name, quats[~np.isnan(lengths)], (None, 4))
    if split_unit(columns[0][0])[1] != "signed":
        seen[1:] *= np.cumprod(np.where(np.einsum("ij,ij->i", seen[1:], seen[:-1]) < 0, -1, 1))[:, None]
    quats[~np.isnan(lengths)] = seen
    return quats


def _gripper(name: str, readings: NDArray[Any], times: Array, field_map: FieldMap) -> Array:
    unit = split_unit(name)[1]
    values = readings.astype(np.float64) / UNITS["length_unit"].get(unit, 1.0)
    low, high = values.min(), values.max()
    meaning = field_map.gripper_high or (unit if unit in ("open", "closed") else None)
    if not meaning and high > _WIDEST_GAP and _rests_low(times, values):
        raise InvalidInput(
            f"{name} begins and ends at {low:g}, so {high:g} may mean closed; "
            "add --map gripper_high=closed or --map gripper_high=open"
        )
    return np.asarray(high - values + low if meaning == "closed" else values)


def _rests_low(times: Array, gaps: Array) -> bool:
    """Whether the readings begin and end low and never stop partway, as fingers that close on something would."""
    low = gaps < gaps.min() + 0.1 * np.ptp(gaps)
    if not (low[0] and low[-1]):
        return False
    closed = closed_samples(times, gaps)
    return bool(closed.any()) and all(part.any() for part in np.split(low, np.flatnonzero(np.diff(closed)) + 1)[::2])


def _joint_names(columns: Columns, field_map: FieldMap) -> tuple[str, ...]:
    names = [name for name, _ in columns]
    four_qs = len(names) == 4 and all(plain(name).rstrip("_0123456789") == "q" for name in names)
    if four_qs and not field_map.joints and np.allclose(np.linalg.norm(_stacked(columns), axis=1), 1, atol=0.01):
        spec = "+".join(names)
        raise InvalidInput(f"{spec} looks like a quaternion; add --map orientation={spec} or --map joints={spec}")
    if len(set(names)) < len(names):
        return tuple(f"joint{number}" for number in range(1, len(names) + 1))
    return tuple(map(joint_name, names))


def _wrench(columns: Columns) -> Array:
    for name, _ in columns:
        if (unit := split_unit(name)[1]) and "".join(filter(str.isalpha, unit)) not in ("n", "nm"):
            raise InvalidInput(f"{name}: expected newtons or newton metres, got {unit!r}; convert it")
    return _stacked(columns)


def _object(source: Source, names: list[str], n: int | None, field_map: FieldMap) -> Pose:
    if "\ufffd" in names[0]:
        raise InvalidInput(f"the name {names[0]!r} is not UTF-8 text; save the table as CSV UTF-8")
    positions = _in_si(load(source, "position", names[:3], n), "length_unit", field_map)
    quats = np.tile(quaternions.IDENTITY, (len(positions), 1))
    if any(names[3:]):
        quats = _quats(source, load(source, "orientation", names[3:], len(positions)))
    unseen = ~(np.isfinite(positions).all(axis=1) & np.isfinite(quats).all(axis=1))
    positions[unseen] = quats[unseen] = np.nan
    return Pose(positions, quats)

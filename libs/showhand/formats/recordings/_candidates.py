"""Which columns may hold a channel, judged by their names alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from showhand.formats.recordings._names import AXES, JOINT_PREFIX, OBJECT_PREFIX, SINGLE, in_natural_order, plain, words
from showhand.formats.recordings._source import Column
from showhand.model.errors import InvalidInput


class Fit(IntEnum):
    """How well a name fits, best first. An import takes a channel by itself only down to `TYPED`."""

    PLAIN = 0
    NAMED = 1
    """Every word of the name is known, as in `robot0_eef_pos`."""
    TYPED = 2
    """A standard message, on a topic whose name says nothing against it."""
    LIKELY = 3
    POSSIBLE = 4


@dataclass(frozen=True)
class Candidate:
    fit: Fit
    columns: list[Column | None]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OF_THE_ARM = _set(
    "robot robot0 arm obs observation observations state states data samples frames steps points trajectory "
    "trajectories field demos demonstrations episodes current actual measured recorded follower"
)
_OF_THE_TOOL = _OF_THE_ARM | _set("ee eef tcp tool end effector endpoint cartesian cart pose poses transform")
_MEASURES = _set("position positions pos qpos angle angles width opening")
_NAMING = {
    "position": _set("position positions pos xyz translation"),
    "orientation": _set("orientation orientations ori quat quats quaternion quaternions rotation rot xyzw wxyz"),
    "wrench": _set("wrench wrenches ft force forces torque torques"),
    "joints": _set("joint joints qpos q"),
    "gripper": _set("gripper grip"),
}
_HINTING = {"position": _set("traj path pose poses"), "orientation": _set("pose poses axis"), "gripper": _set("finger")}
SOMETHING_ELSE = _set(
    "vel velocity velocities qvel speed twist linear angular acc accel acceleration effort efforts stiffness cos sin "
    "action actions command commands commanded cmd target targets goal goals desired setpoint reference next delta "
    "relative error covariance des leader equilibrium tau temperature voltage"
)
"""Words of names that are no measurement of where something is."""
FINGER = re.compile("finger|gripper|knuckle", re.I)
_OTHER_THINGS = _set("object objects marker tag camera odom amcl imu tf base initialpose")
_THE_TOOL = _set("ee eef tcp tool effector endpoint cartesian cart current flange gripper hand wrist")
_SIDES = _set("left right l r")
_NUMBERED_JOINT = re.compile(r"(.*joint_?a?|(?:.*_)?j_?|q_?)\d{1,3}(_pos|_position|_angle)?|.+_joint")
_AXIS = re.compile(r"[pqftmr]?[xyz]|[qr]?w|roll|pitch|yaw|\d+")
_ANGLES = _set("roll pitch yaw")
_NO_JOINT = _set("x y z w qx qy qz qw rx ry rz axis pad motor state ee eef tcp pose quat torque force")
Group = dict[str, Column]
"""Columns whose names differ only in the axis or the number at their end, by that."""


def candidates(key: str, columns: Sequence[Column]) -> list[Candidate]:
    """Best first."""
    if key in SINGLE:
        return _single(key, columns)
    columns = [each for each in columns if not each.label.startswith(OBJECT_PREFIX)]
    marked = [each for each in columns if each.label.lower().startswith(JOINT_PREFIX)]
    if key == "joints" and marked:
        return [Candidate(Fit.PLAIN, [*marked])]
    columns = [each for each in columns if each not in marked]
    groups = _groups(columns)
    found = {"joints": _joints, "gripper": _grippers, "wrench": _wrenches}.get(key, _poses)(key, columns, groups)
    return sorted(found, key=lambda each: each.fit)


def _words(column: Column) -> tuple[str, ...]:
    return words(column.field.name) + (words(column.label) if column.field.labels else ())


def _single(key: str, columns: Sequence[Column]) -> list[Candidate]:
    alone = [each for each in columns if each.label and not each.field.topic]
    for name in SINGLE[key]:
        for fit, ignored in ((Fit.PLAIN, _set("")), (Fit.NAMED, _OF_THE_ARM)):
            if found := [each for each in alone if "_".join(w for w in _words(each) if w not in ignored) == name]:
                return [Candidate(fit, [each]) for each in found]
    if key != "time":
        return []
    likely = (each for each in alone if "date" in each.field.kind or re.search("time|stamp|elapsed", plain(each.label)))
    return [Candidate(Fit.LIKELY, [each]) for each in likely]


def _groups(columns: Sequence[Column]) -> dict[tuple[str, ...], Group]:
    groups: dict[tuple[str, ...], Group] = {}
    for column in columns:
        *stem, axis = (*_words(column), str(column.index)) if not column.label else _words(column) or ("",)
        if stem and stem[-1] in ("x", "y", "z") and axis in _NAMING["position"]:  # as in x_pos
            stem[-1], axis = axis, stem[-1]
        elif match := re.fullmatch(r"(angle|gripper)(\d)", axis):
            stem, axis = [*stem, match[1]], match[2]
        if not _AXIS.fullmatch(axis):
            continue
        first = groups.setdefault(tuple(stem), {}).setdefault(axis, column)
        if first != column and not stem and not axis.isdecimal():
            raise InvalidInput(f"'{first}' and '{column}' name the same thing; rename one, or choose with --map")
    return groups


def _fit(key: str, stem: Sequence[str], first: Column, *, named: bool = False) -> Fit:
    """`named` says that the axes themselves, such as qx, tell the channel."""
    known = _NAMING[key] | (_OF_THE_TOOL if key in AXES else _OF_THE_ARM | _MEASURES)
    if SOMETHING_ELSE.intersection(stem):
        return Fit.POSSIBLE
    if named or _NAMING[key].intersection(stem):
        if _NAMING[key].issuperset(stem):
            return Fit.PLAIN
        if known.issuperset(stem):
            return Fit.NAMED
        typed = first.field.si and first.field.topic and known.issuperset(stem[len(words(first.field.topic)) :])
        of_the_tool = key not in ("position", "orientation") or _THE_TOOL.intersection(stem)
        if typed and of_the_tool and not _OTHER_THINGS.intersection(stem):
            return Fit.TYPED
    return Fit.LIKELY if (_NAMING[key] | _HINTING.get(key, _set(""))).intersection(stem) else Fit.POSSIBLE


def _numbered(group: Group) -> list[Column]:
    return [group[axis] for axis in sorted(filter(str.isdecimal, group), key=in_natural_order)]


def _poses(key: str, _: Sequence[Column], groups: dict[tuple[str, ...], Group]) -> Iterator[Candidate]:
    for stem, group in groups.items():
        first, numbered = next(iter(group.values())), _numbered(group)
        turning = bool(_NAMING["orientation"].intersection(stem)) or ("w" in group and bool(stem))
        if key == "position":
            spellings = [] if turning else [AXES[key], ("px", "py", "pz")]
            spellings += [("tx", "ty", "tz")] * ("qw" in group and "fx" not in group)  # a translation, not a torque
        else:
            spellings = [AXES[key], tuple("xyzw")] if turning and "w" in group else [AXES[key]]
            spellings += [("rx", "ry", "rz", "rw")] * ("rw" in group)
        for axes in spellings:
            found = [group.get(axis) for axis in axes]
            if all(found) or (any(found) and not stem) or (key == "position" and all(found[:2])):
                yield Candidate(_fit(key, stem, first, named=True), found)
        if len(numbered) in (6, 7) and {"pose", "poses"}.intersection(stem):
            fit = max(_fit(key, stem, first, named=True), Fit.PLAIN if len(numbered) == 7 else Fit.LIKELY)
            yield Candidate(fit, [*(numbered[:3] if key == "position" else numbered[3:])])
        elif key == "orientation" and (angles := _three_angles(stem, group)):
            yield Candidate(max(_fit(key, stem, first, named=True), Fit.LIKELY), [*angles])
        elif len(numbered) == len(AXES[key]) or (numbered and stem == (key,)):
            yield Candidate(_fit(key, stem, first), [*numbered])


def _three_angles(stem: Sequence[str], group: Group) -> list[Column]:
    for axes in (("roll", "pitch", "yaw"), ("rx", "ry", "rz")):
        if group.keys() >= set(axes) and "rw" not in group:
            return [group[axis] for axis in axes]
    return found if "axis" in stem and len(found := _numbered(group)) == 3 else []


def _wrenches(key: str, _: Sequence[Column], groups: dict[tuple[str, ...], Group]) -> Iterator[Candidate]:
    def vector(group: Group) -> list[Column | None]:
        return [*found] if len(found := _numbered(group)) == 3 else [group.get(axis) for axis in "xyz"]

    for stem, group in groups.items():
        first = next(iter(group.values()))
        if any(found := [group.get(axis) or group.get(axis.replace("t", "m")) for axis in AXES[key]]):
            if any(found[:3]):
                yield Candidate(_fit(key, stem, first, named=True), found)
        elif len(numbered := _numbered(group)) == 6 and {"wrench", "wrenches", "ft", "force"}.intersection(stem):
            yield Candidate(_fit(key, stem, first), [*numbered])
        elif stem and stem[-1] in ("force", "forces") and any(force := vector(group)):
            torque = groups.get((*stem[:-1], stem[-1].replace("force", "torque")), {})
            yield Candidate(_fit(key, stem, first), force + vector(torque))


def _grippers(key: str, columns: Sequence[Column], groups: dict[tuple[str, ...], Group]) -> Iterator[Candidate]:
    alone = [
        (_words(each), [each]) for each in columns if each.label and each.field.kind in ("number", "open or closed")
    ]
    fingers = [(stem, found) for stem, group in groups.items() if len(found := _numbered(group)) == 2]
    for stem, found in alone + fingers:
        fit = _fit(key, stem, found[0])
        if fit < Fit.TYPED and len(stem) > 1:  # a width says more than a `gripper_state` beside it
            fit = Fit.NAMED if _MEASURES.intersection(stem) else Fit.TYPED
        yield Candidate(fit, [*found])


def _families(joints: Sequence[Column]) -> Iterator[Candidate]:
    """Numbered joints that differ in more than their number belong to different arms, as do a left and a right."""
    families: dict[object, list[Column]] = {}
    two_sided = len({sides for each in joints if (sides := _SIDES.intersection(words(each.label)))}) > 1
    for column in joints:
        name = plain(column.label)
        if name.endswith("joint") and not FINGER.search(name):
            families.setdefault(_SIDES.intersection(words(name)) if two_sided else None, []).append(column)
        else:
            families.setdefault(re.sub(r"\d+(?=\D*$)", "", name), []).append(column)
    numbered = [stem for stem in families if isinstance(stem, str) and not FINGER.search(stem)]
    if None in families and len(numbered) == 1:  # one arm, some of whose joints have names
        together = {*families[None], *families.pop(numbered[0])}
        families[None] = [each for each in joints if each in together]
    for stem, family in families.items():
        if isinstance(stem, str):
            family.sort(key=lambda each: in_natural_order(plain(each.label)))
        yield Candidate(Fit.POSSIBLE if FINGER.search(family[0].label) else Fit.PLAIN, [*family])


def _joints(key: str, columns: Sequence[Column], groups: dict[tuple[str, ...], Group]) -> Iterator[Candidate]:
    measured = [each for each in columns if each.label and not (SOMETHING_ELSE | {"torque"}).intersection(_words(each))]
    flat = [each for each in measured if not each.field.labels and _NUMBERED_JOINT.fullmatch(plain(each.label))]
    yield from _families(flat)
    if len(axes := [each for each in measured if re.fullmatch(r"a\d", plain(each.label))]) > 3:  # as KUKA names them
        yield Candidate(Fit.LIKELY, [*axes])
    for stem, group in groups.items():
        if (found := _numbered(group)) and found[0] not in flat and not found[0].field.labels:
            yield Candidate(_fit(key, stem, found[0]), [*found])
    for owner in dict.fromkeys(each.field for each in columns if each.field.labels):
        found = [each for each in measured if each.field == owner and (owner.si or plain(each.label) not in _ANGLES)]
        stem = words(owner.name)
        if found and (owner.si or not any(_NO_JOINT.intersection(words(each.label)) for each in found)):
            # A JointState, or a state whose columns are named for parts of an arm.
            of_the_hand = all(FINGER.search(each.label) for each in found)
            sure = (owner.si or (_OF_THE_ARM | _MEASURES | _NAMING[key]).issuperset(stem)) and not of_the_hand
            yield Candidate(
                (Fit.NAMED if stem[:2] == ("joint", "states") else Fit.TYPED) if sure else Fit.LIKELY, [*found]
            )
        elif found:
            yield Candidate(max(Fit.NAMED, _fit(key, stem, found[0])), [*found])

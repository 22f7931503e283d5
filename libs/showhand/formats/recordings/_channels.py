"""Choosing the columns of each channel: by the mapping, else by their names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from showhand.formats.recordings._candidates import FINGER, SOMETHING_ELSE, Fit, candidates
from showhand.formats.recordings._field_map import NONE, OBJECT, Doubt, FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._names import AXES, JOINT_PREFIX, OBJECT_PREFIX, POSE_AXES, split_unit, words
from showhand.formats.recordings._source import Channels, Column, Source, spec_of
from showhand.model.errors import InvalidInput, unknown

MOTION = ("position", "orientation", "gripper", "joints", "wrench")
TEXTS = ("demonstration", "marks", "mark_times")
KEYS = ("time", *TEXTS, "position", "orientation", "wrench", "gripper", "joints")
_WIDTHS = {
    "position": (3, 2),
    "time": (1, 2),
    "orientation": (4, 3, 9),
    "wrench": (6, 3),
    "gripper": (1, 2),
    OBJECT: (3, 7),
}
_NO_OBJECT = SOMETHING_ELSE | {"rotation", "orientation", "quat", "quaternion", "gyro", "imu", "force", "torque"}
_OF_AN_OBJECT = re.compile(rf"(.*)\.({'|'.join(POSE_AXES)})", re.I | re.S)


def choose(source: Source, field_map: FieldMap) -> Channels:
    check_limit("columns", sum(each.width for each in source.fields))
    specs = {key: spec for key in KEYS if (spec := getattr(field_map, key, None))}
    specs |= {OBJECT + name: spec for name, spec in field_map.objects.items()}
    if re.fullmatch(r"axis ?\d", specs.get("demonstration", "")):  # the reader has split the arrays
        specs["demonstration"] = NONE
    chosen = dict(source.exported or {})
    if strange := [key for key in chosen if key not in KEYS and not key.startswith(OBJECT)]:
        raise InvalidInput(f"its description is damaged: it names a channel {strange[0][:40]!r}")
    chosen |= {key: [] if spec == NONE else mapped(source, key, spec) for key, spec in specs.items()}
    if source.exported is None:
        for key in (key for key in KEYS if key not in chosen):
            chosen[key] = _recognised(source, key, open_to(key, source, chosen), chosen)
        if "gripper" not in specs and not chosen["gripper"]:
            _take_fingers(source, chosen, "joints" in specs)
        chosen = _objects(unused(source, chosen)) | chosen
    for name in source.hints.objects:  # a marker that stands for the tool is no object besides
        if chosen[OBJECT + name] == chosen.get("position"):
            del chosen[OBJECT + name]
    return {key: _complete(key, columns) for key, columns in chosen.items() if columns}


def unused(source: Source, chosen: Channels) -> list[Column]:
    taken = {column for columns in chosen.values() for column in columns}
    return [column for column in source.columns if column not in taken]


def open_to(key: str, source: Source, chosen: Channels) -> list[Column]:
    """The columns among which to look for a channel. An array of poses is known by the position in it too."""
    return unused(source, chosen | ({"position": []} if key == "orientation" else {}))


def shortest_spec(source: Source, key: str, columns: list[Column | None]) -> str:
    """The columns' topic, or the stem that their names share, if that names just them."""
    first = next(each.field for each in columns if each)
    stem = re.sub(r"[._ /][^._ /]*$", "", first.name)
    with suppress(InvalidInput):
        for spec in (first.topic, stem) if "+" in spec_of(columns) else ():
            if spec and mapped(source, key, spec) == columns:
                return spec
    return spec_of(columns)


def _recognised(source: Source, key: str, columns: list[Column], chosen: Channels) -> list[Column | None]:
    topic = next((each.field.topic for each in chosen.get("position", []) if each), "") if key == "orientation" else ""
    found = [
        each for each in candidates(key, [c for c in columns if c.field.topic == topic]) if each.fit < Fit.POSSIBLE
    ]
    if not (topic and found):
        found = [each for each in candidates(key, columns) if each.fit <= Fit.TYPED]
    best = [each.columns for each in found if each.fit == found[0].fit]
    if best[1:]:
        options = [shortest_spec(source, key, each) for each in best]
        raise Doubt(f"{len(best)} fields may hold the {key}", key, options)
    return best[0] if best else []


def _take_fingers(source: Source, chosen: Channels, joints_are_mapped: bool) -> None:
    """One or two finger joints are the gripper, whether they stand among the arm's or come from another publisher."""
    joints = [] if joints_are_mapped else [each for each in chosen["joints"] if each]
    rest = [each for each in unused(source, chosen) if not SOMETHING_ELSE.intersection(words(each.field.name))]
    states = [each for each in rest if each.field.labels and each.field.si]
    for columns in (joints, states, [each for each in rest if "joint" in each.label.lower()]):
        fingers = [each for each in columns if FINGER.search(each.label)]
        a_pair = len(fingers) == 2 and all("finger" in each.label.lower() for each in fingers)  # not two arms' grippers
        if (len(fingers) == 1 or a_pair) and not fingers[0].label.startswith(JOINT_PREFIX):
            chosen["gripper"] = [*fingers]
            chosen["joints"] = [each for each in chosen["joints"] if each not in fingers]
            return


def _objects(columns: list[Column]) -> Channels:
    """Each NAME that has a NAME.x, NAME.y and NAME.z. An upper-case X shows that letter case means nothing."""
    groups: dict[str, dict[str, Column]] = {}
    for column in columns:
        if not column.field.topic and (match := _OF_AN_OBJECT.fullmatch(split_unit(column.label)[0])):
            name = match[1] if match[2].islower() else match[1].lower()
            if name.startswith(OBJECT_PREFIX) or not _NO_OBJECT.intersection(words(name)):
                groups.setdefault(name.removeprefix(OBJECT_PREFIX), {})[match[2].lower()] = column
    return {
        OBJECT + name: [group.get(axis) for axis in POSE_AXES[: 3 if len(group) == 3 else 7]]
        for name, group in groups.items()
        if group.keys() >= set(AXES["position"])
    }


def _complete(key: str, columns: list[Column | None]) -> list[Column | None]:
    kind = OBJECT if key.startswith(OBJECT) else key
    widths = (len(columns),) if key == "joints" else _WIDTHS.get(kind, (1,))
    if len(columns) not in widths:
        raise InvalidInput(
            f"{spec_of(columns)}: {key} takes {widths[0]} values a sample, got {len(columns)}; "
            f"choose among them, as in NAME[0:{widths[0]}]"
        )
    if kind in ("orientation", OBJECT) and None in columns:
        raise InvalidInput(
            f"{spec_of(columns)}: a quaternion also needs {POSE_AXES[columns.index(None) - len(columns)]}"
        )
    return columns + [None] * (widths[0] - len(columns)) if key in ("position", "wrench") else columns


def mapped(source: Source, key: str, spec: str) -> list[Column | None]:
    parts = [spec] if any(spec == each.name for each in source.fields) else re.split(r"\s*\+\s*", spec)
    found: list[Column | None] = []
    for part in parts:
        if not (columns := _named(source, part) or _beneath(source, key, part)):
            raise InvalidInput(f"--map {key}: {unknown('name', part, (each.name for each in source.fields))}")
        found += columns
    return found


def _named(source: Source, part: str) -> Sequence[Column | None]:
    """A field, a labelled column, a slice of a field, or all that match a pattern."""
    owners = [each for each in source.fields if each.name == part]
    if not owners and not re.search(r"[*?]|]$", part):
        owners = [each for each in source.fields if words(each.name) == words(part)]
    if owners[1:]:
        raise InvalidInput(f"{owners[0].name!r} and {owners[1].name!r} name the same thing; give one exactly")
    if owners:
        return owners[0].columns
    if (match := re.fullmatch(r"(.+?)\[(.+)\]", part)) and (whole := [*filter(None, _named(source, match[1]))]):
        return _sliced(whole, match[2], part)
    labelled = [
        each for each in source.columns if each.label and fnmatchcase(split_unit(each.label)[0].lower(), part.lower())
    ]
    if labelled:  # of a joint's position, velocity and effort, or a state and an action, the measured one
        measured = [each for each in labelled if not SOMETHING_ELSE.intersection(words(each.field.name))]
        return measured or labelled
    ending = [each for each in source.fields if words(part) and words(each.name)[-len(words(part)) :] == words(part)]
    return ending[0].columns if len(ending) == 1 and "*" not in part else []


def _sliced(columns: list[Column], inside: str, part: str) -> list[Column]:
    if labelled := [
        each for each in columns if each.label and (each.label == inside or fnmatchcase(each.label, inside))
    ]:
        return labelled
    if not (match := re.fullmatch(r"(-?\d{1,9})?(:?)(-?\d{1,9})?", inside.replace(" ", ""))):
        if len(columns) == 1:  # a unit, spelt otherwise than in the file
            return columns
        raise unknown(f"column of {columns[0].field.name}", inside, (each.label for each in columns if each.label))
    start, stop = (None if each is None else int(each) for each in (match[1], match[3]))
    found = columns[start:stop] if match[2] else columns[start:][:1]
    if not found or max(abs(start or 0), abs(stop or 0)) > len(columns):
        raise InvalidInput(f"{part}: it has {len(columns)} columns, counted from 0")
    return found


def _beneath(source: Source, key: str, part: str) -> Sequence[Column | None]:
    """The channel among the fields whose names begin so, as those of a topic or of a marker do."""
    start = words(part)
    columns = [each for each in source.columns if start and words(each.field.name)[: len(start)] == start]
    columns = [each for each in columns if each.field.topic == part] or columns
    columns = columns or [
        each for each in source.columns if start and words(each.field.name)[-len(start) - 1 : -1] == start
    ]
    closest = [each for each in columns if len(words(each.field.name)) == len(start) + 1]
    found: list[Column | None] = []
    for channel in ("position", "orientation") if key.startswith(OBJECT) else (key,):
        best = candidates(channel, closest) or candidates(channel, columns)
        if channel in AXES or (best and best[0].fit < Fit.POSSIBLE):
            found += best[0].columns if best else []
    return found or columns

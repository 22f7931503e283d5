"""From a source to demonstrations, whatever the format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import groupby, islice
from typing import Any

import numpy as np

from showhand.formats.recordings import _units as units
from showhand.formats.recordings._align import Alignment
from showhand.formats.recordings._candidates import Fit, candidates
from showhand.formats.recordings._channels import MOTION, TEXTS, choose, unused
from showhand.formats.recordings._convert import Conversion
from showhand.formats.recordings._faults import Checker, counted
from showhand.formats.recordings._field_map import NONE, OBJECT, Doubt, FieldMap
from showhand.formats.recordings._gather import Take, gather
from showhand.formats.recordings._names import AXES
from showhand.formats.recordings._source import Channels, Column, Source, brief, spec_of
from showhand.formats.recordings._tool_poses import posing
from showhand.model import dates
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.errors import InvalidInput
from showhand.model.labels import MAX_CHARACTERS
from showhand.model.trajectory import Trajectory


@dataclass(frozen=True)
class Recording:
    """One demonstration of a file."""

    stream: DemonstrationStream
    left_out: tuple[str, ...]
    """The columns, arrays, topics or video that were not used."""
    notes: Mapping[str, str]
    """What was handled on the way, in words, by kind."""

    @cached_property
    def demonstration(self) -> Demonstration:
        """All of it, in memory."""
        return self.stream.whole()

    @property
    def trajectory(self) -> Trajectory:
        return self.demonstration.trajectory


def assemble(source: Source, given: FieldMap, stem: str) -> Iterator[Recording]:
    field_map = given.over(source.hints)
    chosen = choose(source, field_map)
    events_only = not any(key in MOTION or key.startswith(OBJECT) for key in chosen)
    if events_only and "marks" not in chosen and source.exported is None:
        raise InvalidInput(
            f"no known names; add --map position=NAME or --map joints=NAME+NAME, or see --inspect. It holds {source}"
        )
    stamped = any(each.field.topic for columns in chosen.values() for each in columns if each)
    if "time" not in chosen and not stamped and not field_map.rate:
        raise Doubt(
            f"no time among {source}; name it with --map time=NAME, or for the samples a second,", "rate", ["HZ"]
        )
    if events_only:  # events may coincide, and be listed in any order
        field_map = field_map.over(FieldMap(repeats="drop", backward="sort"))
    takes = gather(source, chosen, events_only=events_only)
    left_out = _left_out(source, chosen)
    for take in takes:
        if field_map.only in (None, take.key):
            try:
                yield _recording(source, take, chosen, field_map, stem, left_out, several=len(takes) > 1)
            except InvalidInput as error:
                error.args = (f"demonstration {take.key}: {error}",) if take.key else error.args
                raise


def _recording(
    source: Source, take: Take, every: Channels, field_map: FieldMap, stem: str, left_out: list[str], *, several: bool
) -> Recording:
    about, notes, exported = dict(source.about(take.key)), dict(source.notes), source.exported is not None
    chosen, empty = _present(take, every, about, several)
    checkers = [Checker(track, chosen, field_map, source.place) for track in take.tracks.values() if track.rows]
    checkers = checkers or [Checker(track, chosen, field_map, source.place) for track in take.tracks.values()]
    tracks = {checker.track.topic: checker.run() for checker in checkers}
    alignment = Alignment(tracks, chosen)
    base, time, first = alignment.base, chosen.get("time", [None])[0], (take.origin or 0) + alignment.first
    events_only, carried = not chosen.keys() - {"time"}, 1.0
    if base.topic:
        per_second, carried = 1e9, units.UNITS["time_unit"][field_map.time_unit or "s"]
    elif time and not exported:
        per_second = units.per_second(
            time, field_map, first, 0 if events_only else base.step, base.spool.samples, notes
        )
    else:
        per_second = 1.0 if time else field_map.rate or 1.0
    dated = bool(time and "date" in time.field.kind) or units.calendar_unit(first) == per_second
    if dated and not exported:
        about["recorded"] = _date(first / per_second, local=bool(time and time.field.kind == "local date"))
    zero = alignment.first if take.origin or base.topic or (dated and per_second != 1) else 0.0

    conversion = Conversion(tracks, chosen, field_map, per_second, exported=exported)
    wants_pose = "position" not in chosen and (not exported or bool(field_map.arm))
    posed = posing(conversion.joint_names, field_map, has_pose=not wants_pose)

    def parts() -> Iterator[Trajectory]:
        return posed.apply(conversion.parts(alignment, zero, carried))

    for checker in () if events_only else checkers:
        if "orientation" in conversion.untouched:
            checker.flips.count = 0
        notes |= checker.notes(per_second)
    notes |= _remarks(source, chosen, alignment, len(tracks)) | ({"pose": posed.note} if posed.note else {})
    name = f"{stem}_{take.key}" if take.key.isdecimal() or (take.key and source.key) else take.key or stem
    arm = (field_map.arm != NONE and field_map.arm and posed.arm) or about.get("arm", posed.arm)
    about = {"name": name[:MAX_CHARACTERS], **about, "arm": arm}
    if not exported or "marks" not in about:
        stated = [
            replace(mark, time=max(0.0, mark.time - alignment.first / per_second)) for mark in about.get("marks", ())
        ]
        about["marks"] = (*stated, *take.marks.marks(alignment.first, per_second))
    head = Demonstration(trajectory=next(parts()), **about)
    return Recording(DemonstrationStream(head, lambda: islice(parts(), 1, None)), (*left_out, *empty), notes)


def _present(take: Take, every: Channels, about: dict[str, Any], several: bool) -> tuple[Channels, list[str]]:
    """The channels that this demonstration has, where a file has columns for others too, and those left empty."""

    def filled(column: Column | None) -> bool:
        track = take.tracks.get(column.field.topic) if column else None
        return bool(column and track and not np.isnan(track.spool.low[track.rows[column]]))

    chosen = {key: columns for key, columns in every.items() if key not in TEXTS}
    joint_names, objects = about.pop("joint_names", None), about.pop("objects", None)
    joints = [each for each in chosen.get("joints", []) if each and (filled(each) or not several)]
    if joint_names and sorted(joint_names) == sorted(each.label for each in joints):
        joints.sort(key=lambda each: joint_names.index(each.label))
    if joints:
        chosen["joints"] = [*joints]
    empty = [key for key, columns in chosen.items() if key != "time" and not any(map(filled, columns))]
    followed = [
        key
        for key in empty
        if key.startswith(OBJECT) and (key[len(OBJECT) :] in objects if objects is not None else not several)
    ]
    kept = {key: columns for key, columns in chosen.items() if key not in empty or key in followed}
    if empty and not kept.keys() - {"time"} and not several:
        return chosen, []  # to be refused, with the row
    return kept, [f"{spec_of(chosen[key])} (empty)" for key in chosen if key not in kept and not several]


def _date(seconds: float, *, local: bool) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return dates.stamp(moment if local else moment.replace(tzinfo=UTC))


def _remarks(source: Source, chosen: Channels, alignment: Alignment, topics: int) -> dict[str, str]:
    notes = {}
    for key in AXES.keys() & chosen.keys():
        if absent := [axis for axis, column in zip(AXES[key], chosen[key], strict=False) if not column]:
            notes[key] = f"the {key} has no {', '.join(absent)}, taken as 0"
    if alignment.base.topic and source.exported is None:
        origins = {key: next(each.field.topic for each in chosen[key] if each) for key in MOTION if key in chosen}
        notes["topics"] = "read " + ", ".join(f"{key} from {topic}" for key, topic in origins.items())
        notes["topics"] += f", at the times of {alignment.base.topic}" * (topics > 1)
    if alignment.trimmed:
        notes["trimmed"] = f"left out {counted(alignment.trimmed, 'sample')} at the ends, where another topic is silent"
    if (
        source.exported is None
        and not chosen.keys() & {"position", "joints"}
        and (found := candidates("position", source.columns))
    ):
        likely = [spec_of(each.columns) for each in found if each.fit < Fit.POSSIBLE] or list(source.hints.objects)
        notes["pose"] = f"no tool position; --map position=NAME names it{', such as ' * bool(likely)}{brief(likely)}"
    return notes


def _left_out(source: Source, chosen: Channels) -> list[str]:
    """Whole topics by their name, and arrays by the slices that were not used."""
    used = {each.field.topic for columns in chosen.values() for each in columns if each}
    names = []
    for owner, columns in groupby(unused(source, chosen) if source.exported is None else (), lambda each: each.field):
        names.append(owner.topic if owner.topic and owner.topic not in used else spec_of(list(columns)))
    return [*dict.fromkeys([*source.left_out, *names])]

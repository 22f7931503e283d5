"""From a source to demonstrations, whatever the format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice

import numpy as np

from showhand.formats.recordings import _units as units
from showhand.formats.recordings._align import Alignment
from showhand.formats.recordings._candidates import Fit, candidates
from showhand.formats.recordings._channels import MOTION, TEXTS, choose, shortest_spec, unused
from showhand.formats.recordings._convert import Conversion
from showhand.formats.recordings._faults import Checker
from showhand.formats.recordings._field_map import OBJECT, Doubt, FieldMap
from showhand.formats.recordings._gather import Take, gather
from showhand.formats.recordings._names import AXES, legible
from showhand.formats.recordings._source import Channels, Column, Source, brief, spec_of
from showhand.formats.recordings._tool_poses import posing
from showhand.model.counts import counted
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.errors import InvalidInput
from showhand.model.labels import MAX_CHARACTERS, Labels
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
        for key in ("position", "joints"):
            if likely := [each.columns for each in candidates(key, source.columns) if each.fit <= Fit.LIKELY]:
                raise Doubt(
                    f"nothing surely holds the {key}", key, [shortest_spec(source, key, each) for each in likely]
                )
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
                if take.key and not (isinstance(error, Doubt) and error.key in ("quat_order", "angles")):
                    error.args = (f"demonstration {take.key}: {error}",)
                raise


def _recording(
    source: Source, take: Take, every: Channels, field_map: FieldMap, stem: str, left_out: list[str], *, several: bool
) -> Recording:
    about, notes, exported = dict(source.about(take.key)), dict(source.notes), source.exported is not None
    chosen = _present(take, every, about.pop("joint_names", None), about.pop("objects", None), several=several)
    empty = [f"{spec_of(every[key])} (empty)" for key in every if key not in (*chosen, *TEXTS) and not several]
    measured = [track for track in take.tracks.values() if track.rows] or list(take.tracks.values())
    checkers = [Checker(track, chosen, field_map, source.place) for track in measured]
    tracks = {checker.track.topic: checker.run() for checker in checkers}
    alignment = Alignment(tracks, chosen)
    clock = units.clock_of(chosen, alignment, take.origin or 0, field_map, exported=exported)
    conversion = Conversion(tracks, chosen, field_map, clock, exported=exported)
    for name in (*conversion.joint_names, *(key for key in chosen if key.startswith(OBJECT))) if not exported else ():
        legible(name)
    keeps_pose = "position" in chosen or (exported and not field_map.arm)
    if (promised := about.pop("samples", None)) not in (None, held := alignment.base.spool.samples):
        notes["length"] = f"it has {counted(held, 'sample')}, though the data set's index says {promised}"
    posed = posing(conversion.joint_names, field_map, keeps_pose=keeps_pose)

    def parts() -> Iterator[Trajectory]:
        return posed.apply(conversion.parts(alignment))

    if chosen.keys() - {"time"}:  # in a log of events, repeats and gaps are the rule
        for checker in checkers:
            notes |= checker.notes(clock.per_second, flips="orientation" not in conversion.untouched)
    notes |= conversion.notes | _remarks(source, chosen, alignment, len(tracks))
    notes |= {kind: text for kind, text in (("seconds", clock.note), ("pose", posed.note)) if text}
    if not exported:
        began = alignment.first / clock.per_second
        titled = (replace(mark, time=max(0.0, mark.time - began)) for mark in about.get("marks", ()))
        about["marks"] = (*titled, *take.marks.marks(alignment.first, clock.per_second))
        if not (about["marks"] or chosen.keys() - {"time"}):
            notes["bare"] = "it has no events, only times; a row of totals would read so"
        about["recorded"] = clock.recorded or about.get("recorded", "")
    about["arm"] = posed.arm if field_map.arm and posed.arm else about.get("arm", posed.arm)
    if about["arm"] and not exported:  # as a gateway labels its takes
        about["labels"] = about.get("labels", Labels()).over(Labels(robot=about["arm"]))
    numbered = (take.key.isdecimal() and not take.is_name) or source.key
    about.setdefault("name", (f"{stem}_{take.key}" if numbered else take.key or stem)[:MAX_CHARACTERS])
    head = Demonstration(trajectory=next(parts()), **about)
    return Recording(DemonstrationStream(head, lambda: islice(parts(), 1, None)), (*left_out, *empty), notes)


def _present(
    take: Take, every: Channels, joint_names: list[str] | None, objects: list[str] | None, *, several: bool
) -> Channels:
    """The channels that this demonstration has, since a table has the columns of all. An export names them."""

    def filled(column: Column | None) -> bool:
        track = take.tracks.get(column.field.topic) if column else None
        return bool(column and track and not np.isnan(track.spool.low[track.rows[column]]))

    def never_seen(key: str) -> bool:
        return key.startswith(OBJECT) and (not several if objects is None else key.removeprefix(OBJECT) in objects)

    chosen = {key: columns for key, columns in every.items() if key not in TEXTS}
    if joints := [each for each in chosen.get("joints", []) if each and (filled(each) or not several)]:
        if joint_names and sorted(joint_names) == sorted(each.label for each in joints):
            joints.sort(key=lambda each: joint_names.index(each.label))
        chosen["joints"] = [*joints]
    kept = {key: each for key, each in chosen.items() if key == "time" or any(map(filled, each)) or never_seen(key)}
    # If nothing is left, the empty cells stay, to be refused with their row.
    return kept if several or kept.keys() - {"time"} else chosen


def _remarks(source: Source, chosen: Channels, alignment: Alignment, topics: int) -> dict[str, str]:
    notes = {}
    for key in (key for key in AXES if key in chosen):
        if absent := [axis for axis, column in zip(AXES[key], chosen[key], strict=False) if not column]:
            notes[key] = f"the {key} has no {', '.join(absent)}, taken as 0"
    if alignment.base.topic and source.exported is None:
        origins = {key: next(each.field.topic for each in chosen[key] if each) for key in MOTION if key in chosen}
        notes["topics"] = "read " + ", ".join(f"{key} from {topic}" for key, topic in origins.items())
        notes["topics"] += f", at the times of {alignment.base.topic}" * (topics > 1)
    if len(chosen.get("gripper", [])) == 2:
        notes["fingers"] = f"the gripper is the sum of two fingers, {spec_of(chosen['gripper'])}"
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

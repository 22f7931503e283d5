"""`import` and `export`."""

import os
import shlex
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from showhand.cli.options import Json, Mapping, Robot, SceneFile, Since, Tags, Task, Teacher, Until, open_lab
from showhand.cli.output import emit, note, table
from showhand.cli.summaries import emit_summaries
from showhand.model.counts import counted
from showhand.model.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from showhand.formats.recordings import FieldMap, Inspection
    from showhand.model.demonstration import DemonstrationStream

_SHOWN_FIELDS = 60


def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="CSV, TSV, Parquet, npz, npy, MATLAB, JSON, HDF5, LeRobot, bags, MCAP."),
    ],
    mapping: Mapping = None,
    inspect: Annotated[
        bool, typer.Option("--inspect", help="Store nothing: show what each holds, and propose a mapping.")
    ] = False,
    save_map: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --inspect, save the proposal for --map @FILE.")
    ] = None,
    arm: Annotated[
        str | None, typer.Option(metavar="PROFILE_OR_URDF", help="Computes the pose where only joints were recorded.")
    ] = None,
    scene: SceneFile = None,
    task: Task = "",
    robot: Robot = "",
    teacher: Teacher = "",
    tags: Tags = None,
    as_json: Json = False,
) -> None:
    """Store recordings from files. Each takes its file's name, and one bad file stores none."""
    from showhand.formats.recordings import FieldMap, Report, read_recordings

    _settle_libraries()
    field_map = FieldMap(arm=arm).over(FieldMap.parse(mapping or []))
    if save_map and (not inspect or paths[1:]):
        raise InvalidInput("--save-map goes with --inspect and one file")
    if inspect:
        return _inspect(paths, field_map, save_map, as_json)
    from showhand.client import read_scene
    from showhand.model.labels import Labels
    from showhand.model.world import World
    from showhand.rpc.remote import new_request_id

    labels, report = Labels(task, robot, teacher, tuple(tags or ())), Report()
    start = World(read_scene(scene)) if scene else None

    def streams() -> Iterator["DemonstrationStream"]:
        for recording in (each for path in paths for each in read_recordings(path, field_map)):
            report.add(recording)
            head = recording.stream.head
            yield replace(
                recording.stream, head=replace(head, labels=labels.over(head.labels), start=start or head.start)
            )

    with open_lab() as lab:
        stored = lab.store.save_demonstrations(new_request_id(), streams())
    for line in report.lines():
        note(line)
    return emit_summaries(as_json, stored, left_out=report.left_out, notes=report.notes)


def _inspect(paths: list[Path], field_map: "FieldMap", save_map: Path | None, as_json: bool) -> None:
    from showhand.formats.recordings import inspect_file

    found = [inspect_file(path, field_map) for path in paths]
    if save_map:
        comments = [f"inferred: {each}" for each in found[0].inferred] + [
            f"undecided: {each}" for each in found[0].undecided
        ]
        found[0].mapping.save(save_map, comments)
    documents = [vars(each) | {"mapping": each.mapping.pairs()} for each in found]
    emit(as_json, {"files": documents}, (line for each in found for line in _shown(each)))


def _shown(found: "Inspection") -> Iterator[str]:
    def row(field: dict[str, Any]) -> list[object]:
        span = "{:.4g} to {:.4g}".format(*field["range"]) if field["range"] else field["kind"]
        return [field["name"], field["samples"] or "", field["width"], span, ", ".join(field["columns"])]

    yield f"{found.path}: {found.format}, {counted(found.demonstrations, 'demonstration')}"
    rows = map(row, found.fields[:_SHOWN_FIELDS])
    yield from (f"  {line}" for line in table(("name", "samples", "width", "first values", "columns"), rows))
    if more := found.fields[_SHOWN_FIELDS:]:
        yield f"  and {len(more):,} more, which --json lists"
    for title, lines in (
        ("Left out", [", ".join(found.left_out[:_SHOWN_FIELDS])] * bool(found.left_out)),
        ("Handled", found.notes),
        ("Inferred, so check", found.inferred),
        ("Not decided", found.undecided),
    ):
        yield from (f"{title}: {line}" for line in lines)
    options = (word for pair in found.mapping.pairs() for word in ("--map", pair))
    if found.mapping.pairs() or not found.undecided:
        yield f"Proposed: {shlex.join(['showhand', 'import', found.path, *options])}"


def export(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="[ID...] PATH",
            help="Ids or names, then a new .csv, .tsv, .parquet or .mcap file, or a new folder for LeRobot.",
        ),
    ],
    format: Annotated[
        str, typer.Option(show_default=False, help="csv, tsv, parquet, mcap or lerobot, whatever the ending.")
    ] = "",
    task: Task = "",
    robot: Robot = "",
    teacher: Teacher = "",
    tags: Tags = None,
    since: Since = "",
    until: Until = "",
    everything: Annotated[bool, typer.Option("--all", help="Every demonstration.")] = False,
    as_json: Json = False,
) -> None:
    """Write demonstrations, or the recordings of runs, to a file. Name them, or choose them by their labels."""
    from showhand.formats.recordings import check_target, write_recordings
    from showhand.model.labels import Labels

    _settle_libraries()
    *ids, path = names
    labels = Labels(task, robot, teacher, tuple(tags or ()))
    if bool(ids) == bool(everything or labels != Labels() or since or until):
        raise InvalidInput(
            "give either ids before the path, or --all, --task, --robot, --teacher, --tag, --since, --until"
        )
    check_target(Path(path), format)
    with open_lab() as lab:
        ids = ids or [each.id for each in reversed(lab.demonstrations(labels=labels, since=since, until=until))]
        if not ids:
            raise NotFound("no demonstration matches")
        written = write_recordings(path, map(lab.stream, ids), format)
    for line in written.notes:
        note(line)
    of = f" of {written.demonstrations:,} demonstrations" * (written.demonstrations > 1)
    emit(as_json, {"path": path, **vars(written)}, [f"wrote {written.samples:,} samples{of} to {path}"])


def _settle_libraries() -> None:
    # Arrow's own allocator keeps tens of megabytes for each thread. It reads this when it is first imported.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # What they warn of in a faulty file is refused in one line of our own.
    warnings.simplefilter("ignore")

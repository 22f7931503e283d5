"""`import` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from showhand.cli.options import Json, Mapping, SceneFile, Stored, open_lab
from showhand.cli.output import emit, note
from showhand.cli.summaries import emit_summaries
from showhand.model.errors import InvalidInput


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="CSV, TSV or npz files.")],
    mapping: Mapping = None,
    scene: SceneFile = None,
    as_json: Json = False,
) -> None:
    """Store recordings from files. Each takes its file's name, and one bad file stores none."""
    from showhand.client import Demonstration, FieldMap, read_recording, read_scene
    from showhand.model.world import World

    field_map, start = FieldMap.parse(mapping or []), World(read_scene(scene)) if scene else None
    read = [(path, read_recording(path, field_map)) for path in paths]
    with open_lab() as lab:
        stored = lab.add(*(Demonstration(path.stem, recording.trajectory, start) for path, recording in read))
    for path, recording in read:
        if recording.left_out:
            note(f"{path}: left out {', '.join(recording.left_out)}")
    emit_summaries(as_json, stored)


def export(
    demonstration: Stored, path: Annotated[Path, typer.Argument(help="A new CSV file.")], as_json: Json = False
) -> None:
    """Write a demonstration, or the recording of a run, as a table."""
    from showhand.formats.recordings import write_table

    if path.suffix.lower() != ".csv":
        raise InvalidInput(f"{path}: expected a name that ends in .csv, the format that is written")
    if path.exists():
        raise InvalidInput(f"{path} exists already")
    with open_lab() as lab:
        trajectory = lab.demonstration(demonstration).trajectory
    write_table(path, trajectory)
    emit(as_json, {"path": str(path), "samples": len(trajectory)}, [f"wrote {len(trajectory)} samples to {path}"])

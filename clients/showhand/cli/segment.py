"""`segment`."""

from pathlib import Path
from typing import Annotated

import typer

from showhand.cli.options import Json, Mapping, Seed, open_lab
from showhand.cli.output import emit, note
from showhand.model.errors import NotFound


def segment(
    source: Annotated[str, typer.Argument(metavar="FILE_OR_ID")],
    mapping: Mapping = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find where one movement ends and the next begins."""
    from showhand.client import FieldMap, read_recording

    recording = read_recording(Path(source), FieldMap.parse(mapping or [])) if Path(source).is_file() else None
    if recording and not {"positions", "joints"} & set(recording.trajectory.channels):
        note(recording.notes.get("pose", "no tool position or joints were found; see `showhand import --inspect`"))
    with open_lab() as lab:
        try:
            cuts = lab.segment(recording.trajectory if recording else source, seed=seed)
        except NotFound as error:
            raise NotFound(f"{source}: no such file, and {error}") from None
    emit(as_json, {"boundaries": cuts}, [f"{cut:.3f} s" for cut in cuts] or ["one movement, with no cuts"])

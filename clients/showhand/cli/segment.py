"""`segment`."""

from pathlib import Path
from typing import Annotated

import typer

from showhand.cli.options import Json, Mapping, Seed, open_lab
from showhand.cli.output import emit
from showhand.model.errors import NotFound


def segment(
    source: Annotated[str, typer.Argument(metavar="FILE_OR_ID")],
    mapping: Mapping = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find where one movement ends and the next begins."""
    from showhand.client import FieldMap, read_recording

    trajectory = (
        read_recording(Path(source), FieldMap.parse(mapping or [])).trajectory if Path(source).is_file() else None
    )
    with open_lab() as lab:
        try:
            cuts = lab.segment(source if trajectory is None else trajectory, seed=seed)
        except NotFound as error:
            raise NotFound(f"{source}: no such file, and {error}") from None
    emit(as_json, {"boundaries": cuts}, [f"{cut:.3f} s" for cut in cuts] or ["one movement, with no cuts"])

"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from showhand.cli.options import Json, open_lab
from showhand.cli.output import emit


def backup(path: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")], as_json: Json = False) -> None:
    """Write all that is stored to one file, while others go on working."""
    with open_lab() as lab:
        lab.backup(path)
    size = path.stat().st_size
    emit(as_json, {"path": str(path), "bytes": size}, [f"wrote {size / 1e6:.1f} MB to {path}"])


def restore(path: Annotated[Path, typer.Argument(metavar="FILE", help="A backup.")], as_json: Json = False) -> None:
    """Fill an empty store from a backup. Exits 1 if any demonstration in it is damaged."""
    from showhand.views.words import counted

    with open_lab() as lab:
        restored = lab.restore_backup(path)
    held = ", ".join(counted(number, kind) for kind, number in restored.counts.items()) or "a store that held nothing"
    emit(
        as_json,
        vars(restored),
        [f"restored {held}", *(f"{each} is damaged in the backup" for each in restored.damaged)],
    )
    raise typer.Exit(bool(restored.damaged))

"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from showhand.cli.options import Json, open_lab
from showhand.cli.output import emit
from showhand.model.counts import counted


def backup(path: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")], as_json: Json = False) -> None:
    """Write all that is stored to one file, while others go on working."""
    with open_lab() as lab:
        lab.backup(path)
    size = path.stat().st_size
    emit(as_json, {"path": str(path), "bytes": size}, [f"wrote {size / 1e6:.1f} MB to {path}"])


def restore(path: Annotated[Path, typer.Argument(metavar="FILE", help="A backup.")], as_json: Json = False) -> None:
    """Add all that a backup holds and the store lacks. Exits 1 if any of it is damaged or left out."""
    with open_lab() as lab:
        restored = lab.restore_backup(path)
    lines = [f"restored {', '.join(counted(number, kind) for kind, number in restored.counts.items()) or 'nothing'}"]
    if restored.present:
        lines.append(f"the store already had {counted(restored.present, 'record')}, and keeps its own")
    lines += (f"{each} is damaged in the backup" for each in restored.damaged)
    lines += (f"{each} is left out: the store has another history under its id" for each in restored.different)
    emit(as_json, vars(restored), lines)
    raise typer.Exit(bool(restored.damaged or restored.different))

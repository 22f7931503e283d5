"""From demonstrations to a new file, whole or not at all."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from showhand.formats.recordings._read import blaming
from showhand.formats.recordings._writers.staged import stage
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.errors import InvalidInput, unknown
from showhand.model.trajectory import Trajectory

_WRITERS = {"csv": "table", "tsv": "table", "parquet": "parquet", "mcap": "mcap_files", "lerobot": "lerobot"}


@dataclass(frozen=True)
class Written:
    format: str
    demonstrations: int
    samples: int
    notes: list[str]
    """What the format had no room for."""


def check_target(path: Path, format: str = "") -> str:
    """The format to write, by the path's ending unless it is given. A name with no ending is a LeRobot folder."""
    if format and format.lower() not in _WRITERS:
        raise unknown("format", format, _WRITERS)
    if (format := (format or path.suffix[1:] or "lerobot").lower()) not in _WRITERS:
        raise InvalidInput(f"{path}: expected a name that ends in .csv, .tsv, .parquet or .mcap, or none for LeRobot")
    if os.path.lexists(path):
        raise InvalidInput(f"{path} exists already")
    return format


def write_recordings(
    path: str | Path, demonstrations: Iterable[Demonstration | DemonstrationStream], format: str = ""
) -> Written:
    """Writes what `read_recordings` reads back with no mapping and every value kept.

    Example: `write_recordings("pick.parquet", [lab.stream("pick")])`.
    """
    path = Path(path)
    format = check_target(path, format)
    with blaming(path), TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        if not (staged := stage(demonstrations)):
            raise InvalidInput("there are no demonstrations to write")
        partial = Path(folder, f"export.{format}")
        notes = import_module(f"{__package__}._writers.{_WRITERS[format]}").write(partial, staged)
        for each in (*partial.rglob("*"), partial):
            _sync(each)
        # Taking the name first fails if another program has taken it meanwhile, where a rename would replace its file.
        path.mkdir() if partial.is_dir() else path.touch(exist_ok=False)
        partial.replace(path)
        _sync(path.parent)
    return Written(format, len(staged), sum(each.spool.samples for each in staged), notes)


def write_table(path: Path, trajectory: Trajectory) -> None:
    """One trajectory as a new CSV file."""
    write_recordings(path, [Demonstration("", trajectory)], "csv")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""From demonstrations to a new file, whole or not at all."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from showhand.formats.new_files import appearing, require_new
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
    require_new(path)
    return format


def write_recordings(
    path: str | Path, demonstrations: Iterable[Demonstration | DemonstrationStream], format: str = ""
) -> Written:
    """Writes what `read_recordings` reads back with no mapping and every value kept.

    Example: `write_recordings("pick.parquet", [lab.stream("pick")])`.
    """
    path = Path(path)
    format = check_target(path, format)
    with appearing(path) as made, blaming(path):
        if not (staged := stage(demonstrations)):
            raise InvalidInput("there are no demonstrations to write")
        partial = made.with_name(f"export.{format}")  # a table's delimiter goes by the ending
        notes = import_module(f"{__package__}._writers.{_WRITERS[format]}").write(partial, staged)
        partial.rename(made)
    return Written(format, len(staged), sum(each.spool.samples for each in staged), notes)


def write_table(path: Path, trajectory: Trajectory) -> None:
    """One trajectory as a new CSV file."""
    write_recordings(path, [Demonstration("", trajectory)], "csv")

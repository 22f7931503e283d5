"""From a path to a recording."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from showhand.formats.recordings._assemble import Recording, assemble
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._npz import read_npz
from showhand.formats.recordings._source import Source, check_size
from showhand.model.errors import InvalidInput

_NO_MAP = FieldMap()


def read_recording(path: str | Path, field_map: FieldMap = _NO_MAP) -> Recording:
    """The recording in a table or an npz file. Every fault is an `InvalidInput` that begins with the file's name.

    Example: `read_recording("demo.npz", FieldMap(position="traj", rate=30)).trajectory`.
    """
    with blaming(Path(path)):
        return assemble(_source(Path(path)), field_map)


def _source(path: Path) -> Source:
    size = path.stat().st_size
    if not path.is_file():
        raise InvalidInput(f"expected a file, got a {'folder' if path.is_dir() else 'pipe or device'}")
    if not size:
        raise InvalidInput("the file is empty")
    check_size(size=size)
    if path.suffix.lower() == ".npz":
        return read_npz(path)
    from showhand.formats.recordings._table import read_table  # pyarrow is slow to import

    return read_table(path)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns a fault of this file into one line that begins with its name."""
    try:
        yield
    except (InvalidInput, OSError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        shown = path if isinstance(error, FileNotFoundError) else path.name or path
        raise InvalidInput(" ".join(f"{shown}: {cause}".splitlines())) from None

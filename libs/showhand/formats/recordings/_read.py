"""From a path to recordings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from showhand.formats.recordings._assemble import Recording, assemble
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._source import Batch, Source
from showhand.model.errors import InvalidInput, ShowhandError

NO_MAP = FieldMap()
_READERS = {
    "table": ("table", "read_table"),
    "Parquet": ("parquet", "read_parquet"),
    "npy": ("numpy_files", "read_npy"),
    "npz": ("numpy_files", "read_npz"),
    "MATLAB": ("matlab", "read_matlab"),
    "JSON": ("json_files", "read_json"),
    "HDF5": ("hdf5", "read_hdf5"),
    "LeRobot": ("lerobot", "read_lerobot"),
    "ROS 1 bag": ("bags", "read_ros1"),
    "ROS 2 bag": ("bags", "read_ros2"),
    "MCAP": ("mcap_files", "read_mcap"),
}
_REPAIRS = {"ROS 1 bag": "rosbag reindex", "ROS 2 bag": "ros2 bag reindex", "MCAP": "mcap recover"}
_BY_SUFFIX = {
    suffix: name
    for name, suffixes in {
        "Parquet": ".parquet .pq",
        "npy": ".npy",
        "npz": ".npz",
        "MATLAB": ".mat",
        "JSON": ".json .jsonl .ndjson",
        "HDF5": ".hdf5 .h5 .hdf",
        "ROS 1 bag": ".bag",
        "ROS 2 bag": ".db3",
        "MCAP": ".mcap",
    }.items()
    for suffix in suffixes.split()
}


def read_recordings(path: str | Path, field_map: FieldMap = NO_MAP) -> Iterator[Recording]:
    """Each demonstration in a file or folder. Every fault is an `InvalidInput` that begins with the file's name.

    Example: `lab.add(*(each.stream for each in read_recordings("lift.hdf5")))`.
    """
    path, found = Path(path), False
    with blaming(path):
        for source in sources(path, field_map):
            if not source.key or field_map.only in (None, source.key):
                for recording in assemble(source, field_map, stem_of(path)):
                    found = True
                    yield recording
        if not found:
            raise InvalidInput(f"it holds no demonstration {field_map.only or ''}".strip())


def read_recording(path: str | Path, field_map: FieldMap = NO_MAP) -> Recording:
    """The one demonstration in a file: `read_recording("demo.npz", FieldMap(position="traj", rate=30)).trajectory`."""
    recordings = read_recordings(path, field_map)
    first = next(recordings)
    if next(recordings, None):
        raise InvalidInput(f"{Path(path).name}: it holds several demonstrations; choose one with --map only=NUMBER")
    return first


def stem_of(path: Path) -> str:
    name = path.resolve().name if path.is_dir() else path.stem
    return name.encode(errors="replace").decode()


def format_of(path: Path) -> str:
    size = path.stat().st_size
    if path.is_dir():
        if (path / "meta" / "info.json").exists():
            return "LeRobot"
        if (path / "metadata.yaml").exists():
            return "ROS 2 bag"
        raise InvalidInput("expected a file, got a folder that is neither a LeRobot data set nor a ROS 2 bag")
    if not path.is_file():
        raise InvalidInput("expected a file, got a pipe or device")
    if not size:
        raise InvalidInput("the file is empty")
    return _BY_SUFFIX.get(path.suffix.lower(), "table")


def sources(path: Path, field_map: FieldMap) -> Iterator[Source]:
    name = format_of(path)
    module, function = _READERS[name]
    read = getattr(import_module(f"{__package__}._readers.{module}"), function)

    def batches(source: Source, *wanted: Any) -> Iterator[Batch]:
        with _parsing(name):
            yield from source.read(*wanted)

    with _parsing(name):
        for source in read(path, field_map):
            yield replace(source, read=partial(batches, source))


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    """The libraries raise errors of every class on a damaged file, and document few of them."""
    try:
        yield
    except (ShowhandError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:160] or type(error).__name__
        advice = f"; `{_REPAIRS[name]}` may save most of it" if name in _REPAIRS else ""
        raise InvalidInput(f"cannot be read as {name}, and may be damaged or cut short ({cause}){advice}") from error


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns a fault of this file into one line that begins with its name."""
    try:
        yield
    except (InvalidInput, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        shown = path if isinstance(error, FileNotFoundError) else path.name or path
        raise InvalidInput(" ".join(f"{shown}: {cause}".splitlines())) from error

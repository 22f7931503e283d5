"""A one-hour 1 kHz recording through `export` and `import`, and each reader and writer against its usual peer."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.faults import write_take
from benchmarks.figures import Figure
from benchmarks.labs import SHOWHAND, environment
from showhand.formats.recordings import read_recording, write_recordings
from showhand.model import quaternions
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.trajectory import Trajectory

RATE, HOUR, MOST_MEGABYTES = 1000, 3_600_000, 300
_FORMATS = {"CSV": "take.csv", "Parquet": "take.parquet", "MCAP": "take.mcap", "LeRobot": "take"}
_PART = 10_000
# A child's peak starts from its parent's size, so a small process stands between this one and the command.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def long_take(samples: int) -> DemonstrationStream:
    """Time, 7 joints, pose, gripper and wrench, with noise in every digit, so that nothing compresses."""

    def part(start: int) -> Trajectory:
        times = np.arange(start, min(start + _PART, samples)) / RATE
        waves = np.sin(np.outer(times, np.linspace(0.1, 1, 20))) + np.random.default_rng(start).normal(
            0, 1e-4, (len(times), 20)
        )
        names = tuple(f"joint{number}" for number in range(1, 8))
        quats = quaternions.from_rotvec(waves[:, 3:6])
        return Trajectory(times, waves[:, :3], quats, 0.04 + 0.03 * waves[:, 6], waves[:, 7:14], names, waves[:, 14:])

    return DemonstrationStream(Demonstration("take", part(0)), lambda: map(part, range(_PART, samples, _PART)))


def peak_and_seconds(folder: Path, home: str, *arguments: str) -> tuple[float, float]:
    """Megabytes resident at most, for the whole command with its embedded store."""
    command, started = [sys.executable, "-c", _MEASURE, str(SHOWHAND), *arguments], time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment(folder / home), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"showhand {' '.join(arguments)} failed: {done.stderr}")
    return int(done.stdout) * (1 if sys.platform == "darwin" else 1024) / 1e6, time.perf_counter() - started


def through_the_command(folder: Path, samples: int) -> Iterator[Figure]:
    def measured(what: str, home: str, *arguments: str) -> Iterator[Figure]:
        peak, seconds = peak_and_seconds(folder, home, *arguments)
        yield Figure(f"{what}, {samples:,} samples, peak memory", peak, "MB", at_most=MOST_MEGABYTES)
        yield Figure(f"{what}, {samples:,} samples, time", seconds, "s")

    (spool := folder / "third" / "spool").mkdir(parents=True)
    write_take(spool / "1-long.take", long_take(samples).parts())
    yield from measured("from a gateway's spool", "third", "demos")
    shutil.rmtree(folder / "third")
    _write_hdf5(folder / "take.hdf5", long_take(samples), samples)
    yield from measured("import HDF5", "first", "import", "take.hdf5")
    (folder / "take.hdf5").unlink()
    for name, path in _FORMATS.items():
        yield from measured(f"export {name}", "first", "export", "take", path)
        yield from measured(f"import {name}", "second", "import", path)
        shutil.rmtree(folder / "second")
        (shutil.rmtree if name == "LeRobot" else os.unlink)(folder / path)


def _write_hdf5(path: Path, take: DemonstrationStream, samples: int) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        for number, part in enumerate(take.parts()):
            for name in ("times", *part.channels):
                values = getattr(part, name)
                dataset = file.require_dataset(name, (samples, *values.shape[1:]), float)
                dataset[number * _PART : number * _PART + len(part)] = values


def against_peers(folder: Path, samples: int) -> Iterator[Figure]:
    """Between a file and arrays in memory. The peers check nothing, and align nothing."""
    import pyarrow.csv
    import pyarrow.parquet as pq

    take = long_take(samples).whole()
    for path in _FORMATS.values():
        write_recordings(folder / path, [take])
    rows = np.loadtxt(folder / "take.csv", delimiter=",", skiprows=1)

    def reading(name: str) -> Callable[[], object]:
        return lambda: read_recording(folder / _FORMATS[name]).trajectory

    def writing() -> None:
        write_recordings(folder / "again.csv", [take])
        (folder / "again.csv").unlink()

    races: list[tuple[str, Callable[[], object], Callable[[], object]]] = [
        (
            "reading CSV, against numpy.loadtxt",
            reading("CSV"),
            lambda: np.loadtxt(folder / "take.csv", delimiter=",", skiprows=1),
        ),
        (
            "reading CSV, against pyarrow",
            reading("CSV"),
            lambda: np.column_stack(pyarrow.csv.read_csv(folder / "take.csv").columns),
        ),
        ("writing CSV, against numpy.savetxt", writing, lambda: np.savetxt(folder / "peer.csv", rows, "%.17g", ",")),
        (
            "reading Parquet, against pyarrow",
            reading("Parquet"),
            lambda: np.column_stack(pq.read_table(folder / "take.parquet").columns),
        ),
        ("reading MCAP, against rosbags", reading("MCAP"), lambda: _read_with_rosbags(folder / "take.mcap")),
    ]
    for name, ours, peer in races:
        seconds = np.min([(_seconds(ours), _seconds(peer)) for _ in range(3)], axis=0)
        yield Figure(f"speed of {name}", seconds[1] / seconds[0], "times")


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _read_with_rosbags(path: Path) -> list[Any]:
    from rosbags.highlevel import AnyReader

    def xyz(*vectors: Any) -> list[float]:
        return [value for each in vectors for value in (each.x, each.y, each.z)]

    values: dict[str, Callable[[Any], Any]] = {
        "/joint_states": lambda message: message.position,
        "/gripper": lambda message: message.position,
        "/tool_pose": lambda message: [
            *xyz(message.pose.position, message.pose.orientation),
            message.pose.orientation.w,
        ],
        "/wrench": lambda message: xyz(message.wrench.force, message.wrench.torque),
        "/showhand/time": lambda message: message.data,
    }
    rows: dict[str, list[Any]] = {topic: [] for topic in values}
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            rows[connection.topic].append(values[connection.topic](reader.deserialize(data, connection.msgtype)))
    return [np.array(each) for each in rows.values()]


def run(quick: bool) -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        yield from through_the_command(Path(folder), HOUR // 12 if quick else HOUR)
        yield from against_peers(Path(folder), 50_000 if quick else 200_000)

"""A trajectory as a plain table."""

import csv
import io
from pathlib import Path

import numpy as np

from showhand.formats.recordings._assemble import assemble
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._names import AXES, JOINT_PREFIX
from showhand.formats.recordings._read import blaming
from showhand.formats.recordings._source import Source
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory


def write_table(path: Path, trajectory: Trajectory) -> None:
    """Writes a CSV file, whole or not at all, that `read_recording` reads back with no mapping and every value kept."""
    import pyarrow as pa
    import pyarrow.csv

    columns = _columns(trajectory, explicit=not _reads_back_plain(trajectory))
    table = pa.table({name: pa.array(values, from_pandas=True) for name, values in columns.items()})  # NaN is empty
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(columns)
    partial = path.parent / f".{path.name}.partial"
    with blaming(path):
        try:
            with partial.open("wb") as file:
                file.write(header.getvalue().encode())
                pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _columns(trajectory: Trajectory, *, explicit: bool) -> dict[str, Array]:
    """Explicit names state all that the reader might otherwise ask about or tidy."""
    groups = [
        (["time"], "s", trajectory.times),
        (list(AXES["position"]), "m", trajectory.positions),
        (list(AXES["orientation"]), "signed", trajectory.quats_xyzw),
        (["gripper"], "open", trajectory.gripper),
        ([JOINT_PREFIX + name if explicit else name for name in trajectory.joint_names], "rad", trajectory.joints),
        (list(AXES["wrench"]), "", trajectory.wrench),
    ]
    for name, poses in trajectory.objects.items():
        groups.append(([f"{name}.{axis}" for axis in AXES["position"]], "m", poses.position))
        groups.append(([f"{name}.{axis}" for axis in AXES["orientation"]], "signed", poses.quat_xyzw))
    return {
        f"{name} [{unit}]" if explicit and unit else name: column
        for names, unit, values in groups
        if values is not None
        for name, column in zip(names, values.reshape(len(trajectory), -1).T, strict=True)
    }


def _reads_back_plain(trajectory: Trajectory) -> bool:
    columns = _columns(trajectory, explicit=False)
    try:
        read = assemble(Source(dict.fromkeys(columns, (len(trajectory),)), columns.__getitem__), FieldMap())
    except InvalidInput:
        return False
    wanted, got = _columns(trajectory, explicit=True), _columns(read.trajectory, explicit=True)
    return list(wanted) == list(got) and all(np.array_equal(wanted[name], got[name], equal_nan=True) for name in got)

"""The public recordings whose authors labelled their segments, and how cuts are scored against those."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.figures import SHARED_DATA
from showhand.formats.recordings import FieldMap, read_recording, read_recordings
from showhand.model.trajectory import Trajectory

_RATE = 100.0
"""Hertz. The peeling and grating sets have no times, so this is an assumption."""


@dataclass(frozen=True)
class Labelled:
    trajectory: Trajectory
    boundaries: list[float]
    """The interior ones, in seconds from the first sample."""
    tolerance: float
    group: str
    """What is left out together: a subject, or else the recording."""
    names: tuple[tuple[float, float, str], ...] = ()
    """The start, end and label of each segment."""


def hand_pick_place() -> Iterator[Labelled]:
    # Frames count sixtieths of a second exactly, and the labels count frames.
    field_map = FieldMap.parse(["time=Frame,time_unit=s,position=Hand top,missing=drop"])
    for path in sorted((SHARED_DATA / "hand_pick_place").glob("*.tsv")):
        hand = read_recording(path, field_map).trajectory
        labels = json.loads(path.with_name(f"{path.stem}_manually_segmented.json").read_text())
        first = hand.times[0]
        names = tuple(((a["start index"] - first) / 60, (a["end index"] - first) / 60, a["label"]) for a in labels)
        boundaries = sorted({time for name in names for time in name[:2] if 0 < time < hand.duration / 60})
        yield Labelled(Trajectory(hand.times / 60, hand.positions), boundaries, 0.2, path.stem.split("_")[0], names)


def peeling() -> Iterator[Labelled]:
    """The first arm, which holds the peeler."""
    channels = "position=Data_noObj[0:3],orientation=Data_noObj[3:7],wrench=Data_noObj[7:13]"
    return _from_states("proc-data-noObj.mat", f"{channels},quat_order=xyzw,marks=True_states_noObj")


def grating() -> Iterator[Labelled]:
    channels = "position=Data[0:3],orientation=Data[3:7],quat_order=wxyz,marks=True_states"
    return _from_states("CarrotGrating_robot.mat", channels)


def _from_states(name: str, mapping: str) -> Iterator[Labelled]:
    recordings = read_recordings(SHARED_DATA / "peeling_grating" / name, FieldMap.parse([mapping, f"rate={_RATE}"]))
    for number, each in enumerate(recordings):
        yield Labelled(each.trajectory, [mark.time for mark in each.demonstration.marks[1:]], 40 / _RATE, str(number))


def matches(cuts: Sequence[float], boundaries: Sequence[float], tolerance: float) -> int:
    """The most pairs of a cut and a boundary within `tolerance`, using each once. Both must be rising."""
    pairs = i = j = 0
    while i < len(cuts) and j < len(boundaries):
        if abs(cuts[i] - boundaries[j]) <= tolerance + 1e-9:
            pairs, i, j = pairs + 1, i + 1, j + 1
        elif cuts[i] < boundaries[j]:
            i += 1
        else:
            j += 1
    return pairs


def f1(cuts: Sequence[float], labelled: Labelled) -> float:
    return 2 * matches(cuts, labelled.boundaries, labelled.tolerance) / (len(cuts) + len(labelled.boundaries))


def mean_f1(cut: Callable[[Trajectory], Sequence[float]], recordings: Iterable[Labelled]) -> float:
    return float(np.mean([f1(cut(each.trajectory), each) for each in recordings]))

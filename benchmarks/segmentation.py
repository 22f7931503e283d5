"""How near the cuts fall to those that people labelled, and how long they take to find."""

import json
import timeit
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from benchmarks.figures import SHARED_DATA, Figure
from showhand.formats.recordings import FieldMap, read_recording, read_recordings
from showhand.model.arrays import minimum_jerk
from showhand.model.trajectory import Trajectory
from showhand.segmentation import segment

Labelled = tuple[Trajectory, list[float]]
"""A recording and its labelled interior boundaries, in seconds from its first sample."""

PEELING_RATE = 100.0
"""Hertz. The set has no times, so this is an assumption."""


def hand_pick_place() -> Iterator[Labelled]:
    for path in sorted((SHARED_DATA / "hand_pick_place").glob("*.tsv")):
        # Frames count sixtieths of a second exactly, and the labels count frames.
        hand = read_recording(
            path, FieldMap.parse(["time=Frame,time_unit=s,position=Hand top,missing=drop"])
        ).trajectory
        first, last = hand.times[[0, -1]]
        labels = json.loads(path.with_name(f"{path.stem}_manually_segmented.json").read_text())
        frames = sorted({label[end] for label in labels for end in ("start index", "end index")})
        boundaries = [(frame - first) / 60 for frame in frames if first < frame < last]
        yield Trajectory(hand.times / 60, positions=hand.positions), boundaries


def peeling() -> Iterator[Labelled]:
    """The first arm, which holds the peeler."""
    channels = "position=Data_noObj[0:3],orientation=Data_noObj[3:7],wrench=Data_noObj[7:13],marks=True_states_noObj"
    field_map = FieldMap.parse([channels, f"quat_order=xyzw,rate={PEELING_RATE}"])
    for each in read_recordings(SHARED_DATA / "peeling_grating" / "proc-data-noObj.mat", field_map):
        yield each.trajectory, [mark.time for mark in each.demonstration.marks[1:]]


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


def boundary_f1(recordings: Iterable[Labelled], tolerance: float) -> float:
    """The mean over the recordings."""
    found = (([cut.time for cut in segment(trajectory)], boundaries) for trajectory, boundaries in recordings)
    return float(np.mean([2 * matches(cuts, truth, tolerance) / (len(cuts) + len(truth)) for cuts, truth in found]))


def run(quick: bool) -> Iterator[Figure]:
    yield Figure("boundary F1, hand_pick_place, within 0.2 s", boundary_f1(hand_pick_place(), 0.2))
    yield Figure("boundary F1, peeling, within 40 samples", boundary_f1(peeling(), 40 / PEELING_RATE))
    times = np.arange(20_000) / 30
    # At 30 Hz no sample is averaged away, so the filter sees all of them.
    poses = np.random.default_rng(0).uniform(-1, 1, (len(times) // 45 + 2, 7))
    stroke, phase = np.divmod(np.arange(len(times)), 45)
    joints = poses[stroke] + minimum_jerk(phase / 45)[:, None] * (poses[stroke + 1] - poses[stroke])
    arm = Trajectory(times, joints=joints, joint_names=tuple("abcdefg"))
    seconds = min(timeit.repeat(lambda: segment(arm), number=1, repeat=3 if quick else 10))
    yield Figure("time for 20,000 x 7 samples", seconds, "s")

"""LeRobot v3.0. Its own features are 32-bit and evenly timed, so the true times and values stand beside them."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from showhand.formats.recordings import _about
from showhand.formats.recordings._writers.parquet import write_batches
from showhand.formats.recordings._writers.staged import Slot, Staged, all_slots, names_by_channel
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput

_DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_STATE = ("joints", "position", "orientation", "gripper")
_TIME, _VALUES = "showhand.time", "showhand.values"
_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_FOR_QUANTILES = 20_000
# LeRobot reads the tasks with pandas, and looks for their text in the index.
_TASKS_BY_TEXT = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": held, "metadata": None}
        for name, kind, held in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


def write(root: Path, staged: Sequence[Staged]) -> list[str]:
    slots = all_slots(staged)
    state = [slot for key in _STATE for slot in slots if slot.key == key]
    if lacking := next((each for each in staged if not state or not set(state) <= set(each.slots)), None):
        raise InvalidInput(
            f"every episode of a LeRobot data set needs the same joints, pose and gripper, and {lacking.head.name} has "
            f"{', '.join(lacking.head.trajectory.channels) or 'none'}; export it apart, or to Parquet or MCAP"
        )
    spans = np.array([(each.spool.samples - 1, each.spool.high[0] - each.spool.low[0]) for each in staged])
    fps = max(1, round(spans[:, 0].sum() / (spans[:, 1].sum() or 1)))
    texts = [each.head.labels.task or each.head.name for each in staged]
    tasks = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    ends = np.cumsum([0] + [each.spool.samples for each in staged]).tolist()
    moments: list[dict[str, _Moments]] = [{} for _ in staged]
    drift, stride = 0.0, 1 + ends[-1] // _FOR_QUANTILES

    def batches() -> Iterator[Any]:
        nonlocal drift
        for number, each in enumerate(staged):
            for columns in _frames(each, slots, state, fps, number, ends[number], tasks[texts[number]]):
                drift = max(drift, np.abs(columns[_TIME] - each.spool.low[0] - columns["frame_index"] / fps).max())
                for name in columns.keys() - {_VALUES}:
                    moments[number].setdefault(name, _Moments()).add(columns[name], stride)
                yield pa.record_batch({name: _as_arrow(values) for name, values in columns.items()})

    def new(name: str) -> Path:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        return root / name

    write_batches(new(_DATA_PATH.format(chunk_index=0, file_index=0)), batches())
    episodes = [
        {"episode_index": number, "tasks": [texts[number]], "length": end - start}
        | dict.fromkeys(
            ("data/chunk_index", "data/file_index", "meta/episodes/chunk_index", "meta/episodes/file_index"), 0
        )
        | {"dataset_from_index": start, "dataset_to_index": end}
        | {f"stats/{name}/{key}": value for name in sorted(own) for key, value in _stats([own[name]]).items()}
        for number, ((start, end), own) in enumerate(zip(pairwise(ends), moments, strict=True))
    ]
    pq.write_table(pa.Table.from_pylist(episodes), new("meta/episodes/chunk-000/file-000.parquet"))
    by_text = pa.table(
        {"task_index": list(tasks.values()), "task": list(tasks)}, metadata={"pandas": json.dumps(_TASKS_BY_TEXT)}
    )
    pq.write_table(by_text, new("meta/tasks.parquet"))
    stats = {name: _stats([own[name] for own in moments]) for name in sorted(moments[0])}
    new("meta/stats.json").write_text(json.dumps(stats, indent=4))
    new("meta/info.json").write_text(json.dumps(_info(staged, slots, state, fps, len(tasks)), indent=4))
    columns = names_by_channel(slots) | {"time": [_TIME], "demonstration": ["episode_index"]}
    new(f"meta/{_about.KEY}.json").write_text(_about.describe_table([each.head for each in staged], columns))
    uneven = f"LeRobot's timestamps are even, at {fps} a second, and up to {drift:.3g} s from the true ones in {_TIME}"
    return [uneven] * bool(drift > 0.5 / fps)


def _frames(
    staged: Staged, slots: list[Slot], state: list[Slot], fps: int, episode: int, first_index: int, task: int
) -> Iterator[dict[str, Any]]:
    """No commands are recorded, so the action is the state that came next."""
    rows, start = [slots.index(slot) for slot in state], 0
    for block, following in pairwise(chain(staged.blocks(slots), [None])):
        assert block is not None
        frames = start + np.arange(block.shape[1])
        states = np.column_stack([block[rows], block[rows, -1] if following is None else following[rows, 0]]).T
        yield {
            "observation.state": states[:-1].astype(np.float32),
            "action": states[1:].astype(np.float32),
            _TIME: block[0],
            _VALUES: block[1:].T,
            "timestamp": (frames / fps).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full(len(frames), episode),
            "index": first_index + frames,
            "task_index": np.full(len(frames), task),
        }
        start += len(frames)


def _as_arrow(values: Any) -> Any:
    """LeRobot keeps a feature of one value as a plain column."""
    flat = pa.array(values.ravel())
    return flat if values.size == len(values) else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _info(staged: Sequence[Staged], slots: list[Slot], state: list[Slot], fps: int, tasks: int) -> dict[str, Any]:
    def feature(dtype: str, names: list[str] | None = None) -> dict[str, Any]:
        return {"dtype": dtype, "shape": [len(names or [0])], "names": names}

    arms = {each.head.arm for each in staged}
    state_feature = feature("float32", [f"{slot.axis}.pos" if slot.key == "joints" else slot.axis for slot in state])
    return {
        "codebase_version": "v3.0",
        "robot_type": (len(arms) == 1 and arms.pop()) or None,
        "total_episodes": len(staged),
        "total_frames": sum(each.spool.samples for each in staged),
        "total_tasks": tasks,
        "chunks_size": 1000,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": 200,
        "fps": fps,
        "splits": {"train": f"0:{len(staged)}"},
        "data_path": _DATA_PATH,
        "video_path": None,
        "features": {
            "observation.state": state_feature,
            "action": state_feature,
            _TIME: feature("float64"),
            _VALUES: feature("float64", [slot.name for slot in slots[1:]]),
            "timestamp": feature("float32"),
            **dict.fromkeys(("frame_index", "episode_index", "index", "task_index"), feature("int64")),
        },
    }


class _Moments:
    """Of each block of a feature: its count, least, most, mean and variance, and some of its values."""

    def __init__(self) -> None:
        self.blocks: list[Array] = []
        self.some: list[Array] = []

    def add(self, values: Any, stride: int) -> None:
        rows = np.ascontiguousarray(values.reshape(len(values), -1).T, dtype=np.float64)
        self.blocks.append(
            np.array([np.full(len(rows), len(values)), rows.min(1), rows.max(1), rows.mean(1), rows.var(1)])
        )
        self.some.append(rows[:, ::stride].copy())


def _stats(moments: Sequence[_Moments]) -> dict[str, list[float]]:
    counts, lows, highs, means, variances = np.stack([block for each in moments for block in each.blocks], axis=1)
    mean = np.average(means, axis=0, weights=counts)
    spread = np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=counts))
    quantiles = np.quantile(np.hstack([some for each in moments for some in each.some]), [*_QUANTILES.values()], axis=1)
    stats = {
        "min": lows.min(0),
        "max": highs.max(0),
        "mean": mean,
        "std": spread,
        "count": counts.sum(0)[:1].astype(int),
    }
    return {key: values.tolist() for key, values in (stats | dict(zip(_QUANTILES, quantiles, strict=True))).items()}

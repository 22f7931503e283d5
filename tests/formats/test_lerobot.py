"""Data sets laid out as LeRobot lays them out."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

from showhand.formats.recordings import FieldMap, read_recordings
from showhand.model.errors import InvalidInput

MOTORS = ["shoulder_pan.pos", "elbow_flex.pos", "gripper.pos"]
TASKS = ["Pick the cube", "Put it back"]
DEGREES = FieldMap(angle_unit="deg")


def data_set(root: Path, version: str, names: object = MOTORS, state=(90, -45, 30), **changes: object) -> Path:
    def new(name: str) -> Path:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        return root / name

    def episode(number: int) -> pa.Table:
        values = pa.array([np.add(state, number)] * 4, pa.list_(pa.float32()))
        counts = {"frame_index": range(4), "episode_index": [number] * 4, "task_index": [number] * 4}
        return pa.table(
            {"action": values, "observation.state": values, "timestamp": np.float32(np.arange(4) / 30), **counts}
        )

    episodes = [{"episode_index": number, "tasks": [task], "length": 4} for number, task in enumerate(TASKS)]
    if version == "v2.1":
        path = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
        new("meta/episodes.jsonl").write_text("".join(json.dumps(each) + "\n" for each in episodes))
        for number in (0, 1):
            pq.write_table(episode(number), new(path.format(episode_chunk=0, episode_index=number)))
    else:
        path = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
        rows = [each | {"data/chunk_index": 0, "data/file_index": 0} for each in episodes]
        pq.write_table(pa.Table.from_pylist(rows), new("meta/episodes/chunk-000/file-000.parquet"))
        pq.write_table(pa.concat_tables(map(episode, (0, 1))), new(path.format(chunk_index=0, file_index=0)))
    feature = {"dtype": "float32", "shape": [len(state)], "names": names}
    features = {"action": feature, "observation.state": feature, "observation.images.top": {"dtype": "video"}}
    info = {"codebase_version": version, "robot_type": "so101", "fps": 30, "chunks_size": 1000, "data_path": path}
    new("meta/info.json").write_text(json.dumps(info | {"features": features} | changes))
    return root


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
@pytest.mark.parametrize("names", [MOTORS, {"motors": MOTORS}])
def test_each_episode_is_a_demonstration_with_its_task(tmp_path: Path, version: str, names: object) -> None:
    root = data_set(tmp_path / "cubes", version, names)
    with pytest.raises(InvalidInput, match="--map angle_unit=deg"):
        list(read_recordings(root))
    _, second = read_recordings(root, DEGREES)
    take = second.demonstration
    assert (take.name, take.labels.task, take.arm) == ("cubes_1", "Put it back", "so101")
    assert take.trajectory.joint_names == ("shoulder_pan", "elbow_flex")
    assert_allclose(np.c_[np.degrees(take.trajectory.joints), take.trajectory.gripper], [[91, -44, 31]] * 4)
    assert_allclose(take.trajectory.times, np.arange(4) / 30, atol=1e-7)
    assert second.left_out == ("observation.images.top (video)", "action")


def test_a_state_that_names_a_pose_is_one_and_a_state_without_names_is_asked_about(tmp_path: Path) -> None:
    state = (0.1, 0.2, 0.3, 0.8, 0.6, 0, 0, 0.05)
    named = data_set(tmp_path / "a", "v3.0", ["x", "y", "z", "qw", "qx", "qy", "qz", "gripper"], state)
    trajectory = next(read_recordings(named)).trajectory
    assert_allclose(np.c_[trajectory.positions, trajectory.quats_xyzw][0], [0.1, 0.2, 0.3, 0.6, 0, 0, 0.8], atol=1e-6)
    with pytest.raises(InvalidInput, match="no known names"):
        next(read_recordings(data_set(tmp_path / "b", "v3.0", [f"motor_{k}" for k in range(8)], state)))


@pytest.mark.parametrize("template", ["../other/data/chunk-000/file-000.parquet", "{other}", "link.parquet"])
def test_a_data_set_cannot_have_other_files_read(tmp_path: Path, template: str) -> None:
    other = data_set(tmp_path / "other", "v3.0") / "data/chunk-000/file-000.parquet"
    root = data_set(tmp_path / "set", "v3.0", data_path=template.format(other=other))
    (root / "link.parquet").symlink_to(other)
    with pytest.raises(InvalidInput, match="outside the folder"):
        list(read_recordings(root, DEGREES))


def test_a_missing_episode_is_named(tmp_path: Path) -> None:
    (data_set(tmp_path, "v2.1") / "data/chunk-000/episode_000001.parquet").unlink()
    with pytest.raises(InvalidInput, match=r"episode_000001\.parquet is missing"):
        list(read_recordings(tmp_path, DEGREES))


def test_the_grippers_of_two_arms_are_not_added_up(tmp_path: Path) -> None:
    names = ["left_waist", "left_gripper", "right_waist", "right_gripper"]
    trajectory = next(read_recordings(data_set(tmp_path, "v3.0", names, (0, 1, 0, 1)))).trajectory
    assert (trajectory.joint_names, trajectory.gripper) == (tuple(names), None)

"""Arrays: NumPy, MATLAB, HDF5, JSON and Parquet."""

import json
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from showhand.formats.recordings import FieldMap, Recording, read_recording, read_recordings
from showhand.formats.recordings._limits import LIMITS
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import MAX_SAMPLES

TIMES = np.arange(5) / 10
POSITIONS = np.arange(15).reshape(5, 3) / 20


def read(folder: Path, *pairs: str, **arrays: np.ndarray) -> Recording:
    np.savez_compressed(folder / "take.npz", **arrays)
    return read_recording(folder / "take.npz", FieldMap.parse(pairs))


@pytest.mark.parametrize(
    "arrays", [{"position": POSITIONS}, {"positions": POSITIONS.T}, dict(zip("xyz", POSITIONS.T, strict=True))]
)
def test_plain_names_need_no_mapping(tmp_path: Path, arrays: dict) -> None:
    recording = read(tmp_path, time=TIMES, joints=np.ones((7, 5)), notes=np.array([{}]), **arrays)
    assert_array_equal(recording.trajectory.positions, POSITIONS)
    assert recording.trajectory.joint_names == tuple(f"joint{number}" for number in range(1, 8))
    assert recording.left_out == ("notes",)


def test_the_quaternion_order_comes_from_the_mapping_or_the_name(tmp_path: Path) -> None:
    quats = np.tile([0.8, 0.6, 0, 0], (5, 1))
    mapped = read(tmp_path, "quat_order=wxyz", time=TIMES, orientation=quats)
    assert_allclose(mapped.trajectory.quats_xyzw[0], [0.6, 0, 0, 0.8])
    assert_allclose(read(tmp_path, time=TIMES, quats_xyzw=quats).trajectory.quats_xyzw, quats)


@pytest.mark.parametrize(
    ("pairs", "arrays", "message"),
    [
        ((), {"traj": POSITIONS.T}, "add --map position=traj"),
        (("position=trag",), {"traj": POSITIONS}, "did you mean 'traj'"),
        ((), {"orientation": np.ones((5, 4)) / 2}, "--map quat_order=wxyz"),
        ((), {"pose": np.tile([0, 0, 0, 0, 0, 0, 1], (5, 1))}, "pose[3:7]: nothing says whether w is first or last"),
        ((), {"position": POSITIONS[:4]}, "expected 5 samples"),
        ((), {"position": np.zeros((5, 7))}, "position takes 3 values a sample, got 7"),
        ((), {"gripper": np.array([1, 1, np.nan, 1, 1])}, "index 2: gripper"),
        ((), {"gripper": np.array([{}] * 5)}, "pickled objects"),
        ((), {"time": np.zeros(MAX_SAMPLES + 1, dtype=np.int8), "x": TIMES}, "5,000,000 samples"),
    ],
)
def test_a_fault_names_its_cause(tmp_path: Path, pairs: tuple, arrays: dict, message: str) -> None:
    with pytest.raises(InvalidInput, match=r"\Atake\.npz: .*\Z") as error:
        read(tmp_path, *pairs, **{"time": TIMES} | arrays)
    assert message in str(error.value)


def test_the_byte_limit_counts_what_a_compressed_archive_holds(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(LIMITS, "bytes of samples, uncompressed", 10_000)
    with pytest.raises(InvalidInput, match="10,000 bytes of samples"):
        read(tmp_path, time=TIMES, joints=np.zeros((5, 256)))
    assert (tmp_path / "take.npz").stat().st_size < 10_000


def test_a_damaged_archive_is_refused_or_read_right(tmp_path: Path) -> None:
    read(tmp_path, time=TIMES, position=POSITIONS)
    path = tmp_path / "take.npz"
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert_array_equal(read_recording(path).trajectory.positions, POSITIONS)
            except InvalidInput as error:
                assert str(error).startswith("take.npz: ")


TAKES = [POSITIONS, POSITIONS + 1]


def save_v73(path: Path, fill) -> None:
    """HDF5 behind MATLAB's header. MATLAB keeps arrays transposed, and a cell as a reference."""
    with h5py.File(path, "w", userblock_size=512) as file:
        fill(
            file,
            lambda takes: np.array(
                [[file.create_dataset(f"#refs#/{k}", data=each.T).ref] for k, each in enumerate(takes)]
            ),
        )
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def cells(items: list) -> np.ndarray:
    array = np.empty(len(items), dtype=object)
    for at, item in enumerate(items):
        array[at] = item
    return array


def save_groups(path: Path) -> None:
    with h5py.File(path, "w") as file:
        file["episode_10/ee_pos"], file["episode_9/ee_pos"] = TAKES[::-1]


def samples(take: np.ndarray) -> list[dict]:
    return [{"tool": {"position": dict(zip("xyz", row, strict=True))}} for row in take.tolist()]


SEVERAL = {
    "stack.npy": (lambda path: np.save(path, TAKES), "position=data"),
    "channels first.npy": (
        lambda path: np.save(path, np.asfortranarray(np.transpose(TAKES, (0, 2, 1)))),
        "position=data",
    ),
    "middle axis.npy": (lambda path: np.save(path, np.stack(TAKES, 1)), "position=data,demonstration=axis1"),
    "stack.npz": (lambda path: np.savez(path, position=TAKES, time=[TIMES, TIMES]), ""),
    "numbered.npz": (lambda path: np.savez(path, demo_0=TAKES[0], demo_1=TAKES[1]), "position=data[0:3]"),
    "cells.mat": (lambda path: savemat(path, {"X": cells([each.T for each in TAKES]), "note": "text"}), "position=X"),
    "structs.mat": (
        lambda path: savemat(
            path, {"demos": cells([{"t": TIMES, "pos": each} for each in TAKES])}, do_compression=True
        ),
        "",
    ),
    "struct array.mat": (
        lambda path: savemat(path, {"demos": np.array([(each,) for each in TAKES], dtype=[("pos", object)])}),
        "",
    ),
    "stack.mat": (lambda path: savemat(path, {"pos": np.stack(TAKES, 2)}), ""),
    "cells v7.3.mat": (
        lambda path: save_v73(path, lambda file, refs: file.create_dataset("X", data=refs(TAKES))),
        "position=X",
    ),
    "structs v7.3.mat": (
        lambda path: save_v73(path, lambda file, refs: file.create_dataset("demos/pos", data=refs(TAKES))),
        "",
    ),
    "groups.h5": (save_groups, ""),
    "lists.json": (
        lambda path: path.write_text(json.dumps({"trajectories": [samples(each) for each in TAKES]})),
        "position=tool.position",
    ),
    "objects.json": (
        lambda path: path.write_text(json.dumps([{"time": TIMES.tolist(), "pos": each.tolist()} for each in TAKES])),
        "",
    ),
    "lines.jsonl": (
        lambda path: path.write_text(
            "".join(json.dumps({"demo": k, **row}) + "\n" for k in (0, 1) for row in samples(TAKES[k]))
        ),
        "",
    ),
    "lists.parquet": (
        lambda path: pq.write_table(
            pa.table({"episode": [0] * 5 + [1] * 5, "eef_pos": np.vstack(TAKES).tolist()}), path
        ),
        "",
    ),
    "structs.parquet": (
        lambda path: pq.write_table(
            pa.Table.from_pylist([{"demo": "ab"[k], **row} for k in (0, 1) for row in samples(TAKES[k])]), path
        ),
        "",
    ),
}


@pytest.mark.parametrize("name", SEVERAL)
def test_a_file_may_hold_several_demonstrations(tmp_path: Path, name: str) -> None:
    save, pairs = SEVERAL[name]
    save(tmp_path / name)
    found = [each.trajectory for each in read_recordings(tmp_path / name, FieldMap.parse([f"rate=10,{pairs}"]))]
    assert_array_equal([each.positions for each in found], TAKES)
    assert_array_equal([each.times for each in found], [TIMES, TIMES])


def test_a_matrix_for_each_sample_is_no_stack_of_demonstrations(tmp_path: Path) -> None:
    recording = read(tmp_path, time=TIMES, position=POSITIONS, rotation=np.zeros((5, 3, 3)), rgb=np.zeros((5, 8, 8, 3)))
    assert (len(recording.trajectory), recording.left_out) == (5, ("rotation", "rgb"))


@pytest.mark.parametrize("pictures", [2, 40])
def test_pictures_at_another_rate_are_no_stack_of_demonstrations(tmp_path: Path, pictures: int) -> None:
    assert read(tmp_path, time=TIMES, position=POSITIONS, depth=np.zeros((pictures, 4, 4))).left_out == ("depth",)


def test_a_structured_array_and_dated_parquet_need_no_mapping(tmp_path: Path) -> None:
    np.save(
        tmp_path / "a.npy", np.array(list(zip(TIMES, POSITIONS, strict=True)), dtype=[("t", float), ("pos", float, 3)])
    )
    stamps = pa.array(1_700_000_000_000 + np.arange(5) * 100, pa.timestamp("ms", "UTC"))
    pq.write_table(pa.table({"timestamp": stamps, "position": POSITIONS.tolist()}), tmp_path / "a.parquet")
    for name in ("a.npy", "a.parquet"):
        take = read_recording(tmp_path / name).demonstration
        assert_array_equal(np.c_[take.trajectory.times, take.trajectory.positions], np.c_[TIMES, POSITIONS])
    assert take.recorded.startswith("2023-11-14T22:13:20")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"time": 0, "x": 1},\n{"time": 1, "x": ', "line 2, column 18: not JSON"),
        ('[{"time": 0, "x": 1}, {"time": 0.5}]', "sample 2: x is empty"),
        ('[{"time": 0, "x": 1}, {"time": 0.5, "x": "far"}]', "sample 2: x: expected a number, got 'far'"),
        (
            '[{"time": 0, "pos": [1, 2, 3]}, {"time": 0.5, "pos": [1, 2]}]',
            "sample 2: pos: expected a number, got 'not 3",
        ),
        ("[" * 100_000, "cannot be read as JSON"),
    ],
    ids=range(5),
)
def test_faulty_json_is_refused_with_its_place(tmp_path: Path, text: str, message: str) -> None:
    (tmp_path / "take.json").write_text(text)
    with pytest.raises(InvalidInput, match=message):
        read_recording(tmp_path / "take.json")


def test_robomimic_needs_no_options(tmp_path: Path) -> None:
    with h5py.File(tmp_path / "lift.hdf5", "w") as file:
        settings = {"env_name": "Lift", "type": 1, "env_kwargs": {"control_freq": 20}}
        file.create_group("data").attrs["env_args"] = json.dumps(settings)
        file["mask/valid"] = np.array([b"demo_10"])
        for number, take in zip((2, 10), TAKES, strict=True):
            for group, shift in (("obs", 0), ("next_obs", 1)):
                obs = file.create_group(f"data/demo_{number}/{group}")
                obs["robot0_eef_pos"], obs["robot0_eef_quat"] = take + shift, np.tile([0.6, 0, 0, 0.8], (5, 1))
                obs["robot0_gripper_qpos"], obs["robot0_gripper_qvel"] = np.tile([0.02, -0.03], (5, 1)), np.ones((5, 2))
                obs["robot0_joint_pos"], obs["robot0_joint_pos_cos"] = np.full((5, 7), 0.5), np.ones((5, 7))
                obs["agentview_image"] = np.zeros((5, 8, 8, 3), np.uint8)
            file[f"data/demo_{number}/actions"] = np.zeros((5, 7))
    first, second = read_recordings(tmp_path / "lift.hdf5")
    take = second.demonstration
    assert (take.name, take.labels.task, take.labels.tags, first.demonstration.labels.tags) == (
        "lift_10",
        "Lift",
        ("valid",),
        (),
    )
    assert_array_equal(take.trajectory.positions, TAKES[1])
    assert_allclose(take.trajectory.times, TIMES / 2)
    assert_allclose(
        np.c_[take.trajectory.quats_xyzw, take.trajectory.gripper, take.trajectory.joints][0],
        [0.6, 0, 0, 0.8, 0.05] + [0.5] * 7,
    )
    assert {"obs/agentview_image", "actions"} < set(second.left_out)


def test_hdf5_cannot_have_other_files_read(tmp_path: Path) -> None:
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["values"] = POSITIONS
    POSITIONS.tofile(tmp_path / "raw")
    layout = h5py.VirtualLayout((5, 3), float)
    layout[:] = h5py.VirtualSource(tmp_path / "other.h5", "values", (5, 3))
    with h5py.File(tmp_path / "take.h5", "w") as file:
        file["time"], file["linked"] = TIMES, h5py.ExternalLink(tmp_path / "other.h5", "values")
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("stored", (5, 3), float, external=[(str(tmp_path / "raw"), 0, 120)])
    for name, message in (
        ("linked", "unknown name 'linked'"),
        ("virtual", "in other files"),
        ("stored", "in other files"),
    ):
        with pytest.raises(InvalidInput, match=message):
            read_recording(tmp_path / "take.h5", FieldMap(position=name))


def test_a_small_file_that_claims_a_vast_array_is_refused_unread(tmp_path: Path) -> None:
    with h5py.File(tmp_path / "vast.h5", "w") as file:
        file.create_dataset("position", (10**10, 3), float, chunks=(1000, 3))
    savemat(tmp_path / "vast.mat", {})
    packed = zlib.compress(struct.pack("<II", 14, 4 * 10**9))
    with (tmp_path / "vast.mat").open("ab") as file:
        file.write(struct.pack("<II", 15, len(packed)) + packed)
    for name in ("vast.h5", "vast.mat"):
        with pytest.raises(InvalidInput, match="expected at most"):
            read_recording(tmp_path / name, FieldMap(rate=1))


@pytest.mark.parametrize("at", [0, 1])
def test_a_matlab_file_with_a_damaged_type_does_not_take_the_process_down(tmp_path: Path, at: int) -> None:
    savemat(tmp_path / "take.mat", {"pos": POSITIONS})
    data = bytearray((tmp_path / "take.mat").read_bytes())
    data[data.index(struct.pack("<II", 9, POSITIONS.nbytes)) + at] = 0x7F
    (tmp_path / "take.mat").write_bytes(data)
    with pytest.raises(InvalidInput, match="cannot be read as MATLAB"):
        read_recording(tmp_path / "take.mat", FieldMap(rate=1))

"""NumPy archives."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from showhand.formats.recordings import FieldMap, Recording, read_recording, write_table
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import MAX_SAMPLES

FRANKA = Path(__file__).parents[3] / "shared/data/franka_pick_place"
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
        ((), {"traj": POSITIONS.T}, "It holds time (5,), traj (3, 5)"),
        (("position=trag",), {"traj": POSITIONS}, "did you mean 'traj'"),
        ((), {"orientation": np.ones((5, 4)) / 2}, "--map quat_order=wxyz"),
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
    monkeypatch.setattr("showhand.formats.recordings._source.MAX_BYTES", 10_000)
    with pytest.raises(InvalidInput, match="10,000 bytes uncompressed"):
        read(tmp_path, time=TIMES, joints=np.zeros((5, 1000)))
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


@pytest.mark.skipif(not FRANKA.is_dir(), reason="the shared data is not beside the checkout")
@pytest.mark.parametrize("name", ["a_panda_left_last.npz", "a_panda_right_last.npz"])
def test_real_franka_recordings(tmp_path: Path, name: str) -> None:
    pairs = ["position=recorded_traj,orientation=recorded_ori,gripper=recorded_gripper", "rate=30", "quat_order=wxyz"]
    recording = read_recording(FRANKA / name, FieldMap.parse(pairs))
    trajectory = recording.trajectory
    with np.load(FRANKA / name) as raw:
        assert_array_equal(trajectory.positions, raw["recorded_traj"].T)
        assert_array_equal(trajectory.gripper, raw["recorded_gripper"][0])
        assert_allclose(np.abs(trajectory.quats_xyzw), np.abs(raw["recorded_ori"][[1, 2, 3, 0]].T), atol=1e-5)
    assert trajectory.duration == pytest.approx((len(trajectory) - 1) / 30)
    assert recording.left_out == ("recorded_stiffness_lin", "recorded_stiffness_ori")
    write_table(tmp_path / "plain.csv", trajectory)
    assert_array_equal(read_recording(tmp_path / "plain.csv").trajectory.quats_xyzw, trajectory.quats_xyzw)

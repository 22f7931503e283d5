"""Other labs' recordings, each against a plain reading of the same file."""

import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rosbags.rosbag1 import Reader
from rosbags.typesys import Stores, get_typestore
from scipy.io import loadmat

from benchmarks.figures import SHARED_DATA
from showhand.formats.recordings import FieldMap, inspect_file, read_recording, read_recordings, write_table
from showhand.model import quaternions
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory
from tests.factories import needs_public_data

pytestmark = needs_public_data


def files(pattern: str) -> list:
    found = sorted(SHARED_DATA.glob(pattern))
    assert found
    return found


def as_proposed(path, *undecided: str) -> list:
    """By the proposed mapping, and a value for each key that the proposal says it could not decide."""
    found = inspect_file(path)
    assert len(found.undecided) == len(undecided)
    assert all(f"--map {pair.split('=')[0]}=" in doubt for pair, doubt in zip(undecided, found.undecided, strict=True))
    return [each.demonstration for each in read_recordings(path, FieldMap.parse([*found.mapping.pairs(), *undecided]))]


def check_poses(trajectory: Trajectory, positions: np.ndarray, quats_xyzw: np.ndarray) -> None:
    assert_allclose(trajectory.positions, positions, rtol=1e-12)
    assert quaternions.angle_between(trajectory.quats_xyzw, quaternions.normalized(quats_xyzw)).max() < 1e-6


def test_franka_archives() -> None:
    for path in files("franka_pick_place/*.npz"):
        (take,) = as_proposed(path, "rate=30", "quat_order=wxyz")
        with np.load(path) as raw:
            check_poses(take.trajectory, raw["recorded_traj"].T, raw["recorded_ori"][[1, 2, 3, 0]].T)
            assert_array_equal(take.trajectory.gripper, raw["recorded_gripper"][0])
        assert take.trajectory.duration == pytest.approx((len(take.trajectory) - 1) / 30)


def test_stacks_of_demonstrations_in_centimetres() -> None:
    for path in files("robot_tasks/*.npy"):
        for take, raw in zip(as_proposed(path, "rate=100", "quat_order=wxyz"), np.load(path), strict=True):
            check_poses(take.trajectory, raw[:, :3] / 100, raw[:, [4, 5, 6, 3]])


def test_motion_capture_tables() -> None:
    for path in files("hand_pick_place/*.tsv"):
        (take,) = as_proposed(path, "position=Hand top")
        lines = path.read_text().splitlines()
        raw, at = np.loadtxt(lines[11:]), lines[10].split("\t").index("Hand top X")
        assert_array_equal(
            np.c_[take.trajectory.times, take.trajectory.positions], np.c_[raw[:, 1], raw[:, at : at + 3] / 1000]
        )
        assert len(take.trajectory.objects) == 12 and take.recorded.startswith("2015-")


def test_matlab_cells() -> None:
    grating, peeling = files("peeling_grating/*.mat")
    for take, raw in zip(
        as_proposed(grating, "rate=100", "quat_order=wxyz"), loadmat(grating)["Data"].flat, strict=True
    ):
        check_poses(take.trajectory, raw[:, :3], raw[:, [4, 5, 6, 3]])
    second_arm = (
        "position=Data_noObj[13:16],orientation=Data_noObj[16:20],wrench=Data_noObj[20:],marks=True_states_noObj"
    )
    found, raw = read_recordings(peeling, FieldMap.parse([second_arm, "rate=100,quat_order=xyzw"])), loadmat(peeling)
    for each, rows, states in zip(found, raw["Data_noObj"].flat, raw["True_states_noObj"].flat, strict=True):
        check_poses(each.trajectory, rows[13:16].T, rows[16:20].T)
        assert_array_equal(each.trajectory.wrench, rows[20:].T)
        assert [round(mark.time * 100) for mark in each.demonstration.marks] == [
            0,
            *np.flatnonzero(np.diff(states[0])) + 1,
        ]
        assert each.left_out == ("Data_noObj[0:13]",)


def test_sawyer_json_and_its_pose_from_the_makers_urdf() -> None:
    for path in files("sawyer_placement/*.json"):
        (take,) = as_proposed(path, "quat_order=xyzw")
        raw = {
            key: np.array([row["robot"][key] for row in json.loads(path.read_text())])
            for key in ("position", "orientation", "joint_angle")
        }
        check_poses(take.trajectory, raw["position"], raw["orientation"])
        assert_array_equal(take.trajectory.joints, raw["joint_angle"])
        hand = read_recording(
            path, FieldMap(position="none", orientation="none", arm=str(SHARED_DATA / "arms/sawyer/sawyer.urdf"))
        )
        # The recorded pose is that of a gripper's tip, which is fixed to the hand.
        tip_in_hand = hand.trajectory.tool_in_world.inverse() @ take.trajectory.tool_in_world
        usual = np.median(tip_in_hand.position, axis=0)
        assert np.median(np.linalg.norm(tip_in_hand.position - usual, axis=1)) < 0.003
        assert np.hypot(*usual[:2]) < 0.01 and 0.05 < usual[2] < 0.2
        assert np.median(quaternions.angle_between(tip_in_hand.quat_xyzw, quaternions.IDENTITY)) < 0.02


def test_a_urdf_with_continuous_joints_agrees_with_pybullet(tmp_path) -> None:
    import pybullet

    urdf, angles = (
        str(SHARED_DATA / "arms/jaco_j2s7s300/jaco_j2s7s300.urdf"),
        np.random.default_rng(0).uniform(-3, 3, (1, 7)),
    )
    names = tuple(f"j2s7s300_joint_{number}" for number in range(1, 8))
    write_table(tmp_path / "a.csv", Trajectory(np.zeros(1), joints=angles[:, ::-1], joint_names=names[::-1]))
    client = pybullet.connect(pybullet.DIRECT)
    body = pybullet.loadURDF(urdf, physicsClientId=client)
    index = {pybullet.getJointInfo(body, k, client)[1].decode(): k for k in range(pybullet.getNumJoints(body, client))}
    for name, angle in zip(names, angles[0], strict=True):
        pybullet.resetJointState(body, index[name], angle, physicsClientId=client)
    position, quat = pybullet.getLinkState(body, index["j2s7s300_joint_end_effector"], physicsClientId=client)[4:6]
    pybullet.disconnect(client)
    trajectory = read_recording(tmp_path / "a.csv", FieldMap(arm=urdf)).trajectory
    assert_allclose(trajectory.positions[0], position, atol=1e-6)
    assert quaternions.angle_between(trajectory.quats_xyzw[0], np.array(quat)) < 1e-3
    with pytest.raises(InvalidInput, match="has the turning joints j2s7s300_joint_1"):
        read_recording(tmp_path / "a.csv", FieldMap(arm=urdf, joints="*_1+*_2"))


@pytest.mark.parametrize("name", ["wave.bag", "test_recording_arm.bag"])
def test_ros1_bags(name: str) -> None:
    store, path, raw = get_typestore(Stores.ROS1_NOETIC), SHARED_DATA / "ros1_bags" / name, {}
    with Reader(path) as reader:
        for connection, _, data in reader.messages():
            raw.setdefault(connection.msgtype.split("/")[-1], []).append(
                store.deserialize_ros1(data, connection.msgtype)
            )
    stamps = {
        kind: np.array([each.header.stamp.sec * 10**9 + each.header.stamp.nanosec for each in found])
        for kind, found in raw.items()
    }
    times = {kind: (each - stamps["JointState"][0]) / 1e9 for kind, each in stamps.items()}
    trajectory = read_recording(path).trajectory
    assert_array_equal(trajectory.times, times["JointState"])
    assert_array_equal(
        trajectory.joints,
        [[each.position[each.name.index(name)] for name in trajectory.joint_names] for each in raw["JointState"]],
    )
    if name == "wave.bag":
        assert read_recording(path, FieldMap(joints="arm_right_*")).trajectory.joint_names == tuple(
            f"arm_right_{k}_joint" for k in range(1, 8)
        )
    else:
        heights = np.interp(
            trajectory.times, times["PoseStamped"], [each.pose.position.z for each in raw["PoseStamped"]]
        )
        assert_allclose(trajectory.positions[:, 2], heights, rtol=1e-12)


def test_event_logs() -> None:
    for path in files("cooking/*.csv"):
        events: dict[str, list] = {}
        for row in csv.DictReader(path.read_text().splitlines()):
            events.setdefault(row["demonstration"], []).append((float(row["time"]), row["event"]))
        for take, (name, rows) in zip(as_proposed(path), events.items(), strict=True):
            assert (take.name, take.trajectory.channels) == (name, ())
            assert [(mark.time, mark.name) for mark in take.marks] == [
                (time - rows[0][0], event) for time, event in rows
            ]

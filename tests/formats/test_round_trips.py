"""What is exported comes back the same, and other programs can read it."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from rosbags.highlevel import AnyReader

from showhand.formats.recordings import FieldMap, read_recording, read_recordings, write_recordings, write_table
from showhand.model import quaternions
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.errors import InvalidInput
from showhand.model.labels import Labels, Mark
from showhand.model.pose import Pose
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.rpc.convert import pack
from showhand.v1 import demonstration_pb2
from tests.factories import kitchen

PATHS = ["out.csv", "out.tsv", "out.parquet", "out.mcap", "out"]
NAMES = st.text(st.sampled_from("aX1 _.,;:'\"=+-@\t\r\n[]()#%/é"), max_size=6) | st.sampled_from(
    ["x", "time", "joint1", "a_mm", "tool"]
)


def full(n: int = 5) -> Demonstration:
    rng = np.random.default_rng(0)
    turning = quaternions.about_z(np.linspace(0, 1, n))
    cup = Pose(rng.uniform(-1, 1, (n, 3)), turning.copy())
    cup.position[1] = cup.quat_xyzw[1] = np.nan
    times = 1.7e9 + np.cumsum(rng.uniform(0.01, 0.1, n))
    channels = (rng.uniform(-1, 1, (n, 3)), turning, rng.uniform(0, 0.08, n), rng.uniform(-3, 3, (n, 2)))
    trajectory = Trajectory(times, *channels, ("joint1", "joint2"), rng.normal(size=(n, 6)), {"Cup, red": cup})
    labels, marks = Labels("pour", "left", "Ana", ("good", "slow")), (Mark(0, "reach"), Mark(0.1, "tip"))
    return Demonstration("take", trajectory, World(kitchen()), "panda", True, labels, marks, "2026-05-31T10:00:00.25Z")


@st.composite
def demonstrations(draw) -> Demonstration:
    times = np.array(sorted(draw(st.sets(st.floats(-1e5, 1e5), min_size=1, max_size=6))))
    n = len(times)

    def values(*width: int) -> np.ndarray:
        return draw(arrays(float, (n, *width), elements=st.floats(-1e9, 1e9) | st.floats(-1, 1)))

    def maybe(value):
        return value if draw(st.booleans()) else None

    def pose() -> Pose:
        found = Pose(values(3), quaternions.from_rotvec(values(3) % 10))
        unseen = draw(arrays(bool, n))
        found.position[unseen] = found.quat_xyzw[unseen] = np.nan
        return found

    joints = tuple(draw(st.lists(NAMES, unique=True, max_size=3)))
    objects = {name: pose() for name in draw(st.lists(NAMES, unique=True, max_size=2))}
    quats = quaternions.from_rotvec(values(3) % 10)
    trajectory = Trajectory(
        times,
        maybe(values(3)),
        maybe(quats),
        values(),
        values(len(joints)) if joints else None,
        joints,
        maybe(values(6)),
        objects,
    )
    marks = draw(st.lists(st.builds(Mark, st.floats(0, 3e5), NAMES), max_size=4))
    return Demonstration(draw(NAMES), trajectory, labels=Labels(draw(NAMES)), marks=tuple(marks))


def as_bytes(take: Demonstration, path: str) -> bytes:
    """All that the format has room for. Equal bytes mean equal bits."""
    kept = ("trajectory", "marks") if path.endswith("sv") else vars(take)
    message = pack(demonstration_pb2.Demonstration, **{name: getattr(take, name) for name in kept})
    return message.SerializeToString(deterministic=True)


def check_round_trip(folder: Path, path: str, takes: list[Demonstration]) -> None:
    write_recordings(folder / path, takes)
    back = list(read_recordings(folder / path))
    assert [as_bytes(each.demonstration, path) for each in back] == [as_bytes(each, path) for each in takes]
    assert [each.left_out for each in back] == [()] * len(takes)
    assert [each.name for each in folder.iterdir()] == [path]


@pytest.mark.parametrize("path", PATHS)
@given(take=demonstrations())
def test_any_demonstration_comes_back_bit_for_bit(path: str, take: Demonstration) -> None:
    with TemporaryDirectory() as folder:
        check_round_trip(Path(folder), path, [take])


@pytest.mark.parametrize("path", PATHS)
def test_long_and_unlike_demonstrations_share_a_file(tmp_path: Path, path: str) -> None:
    long, short = full(20_000), full()
    bare = replace(short, trajectory=replace(short.trajectory, wrench=None, objects={}), marks=(), start=None)
    events = Demonstration("log", Trajectory(np.array([3.0, 90.0])), marks=(Mark(0, "a"), Mark(87, "b"), Mark(87, "b")))
    check_round_trip(tmp_path, path, [long, bare, short] + [events] * (path != "out"))


def test_a_table_has_plain_names_where_they_will_do_and_says_what_it_lost(tmp_path: Path) -> None:
    (note,) = write_recordings(tmp_path / "out.csv", [full()]).notes
    assert "labels" in note and "scene" in note
    assert (tmp_path / "out.csv").read_text().startswith("time,x,y,z,qx,qy,qz,qw,gripper,joint1,joint2,fx")


def test_no_cell_of_a_table_is_a_formula(tmp_path: Path) -> None:
    take, names = full(), ("=1+1", "+a", "-b", "@c", "\td", "\re")
    trajectory = replace(
        take.trajectory,
        joints=np.zeros((5, 6)),
        joint_names=names,
        objects=dict.fromkeys(names, take.trajectory.objects["Cup, red"]),
    )
    takes = [replace(take, name=name, trajectory=trajectory, marks=(Mark(0, name),)) for name in names]
    check_round_trip(tmp_path, "out.csv", takes)
    with (tmp_path / "out.csv").open(newline="") as file:
        suspects = {cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@\t\r"))}
    assert all(float(cell) <= 0 for cell in suspects)


@pytest.mark.parametrize("path", PATHS)
def test_a_failed_export_leaves_nothing_and_none_replaces_a_file(tmp_path: Path, path: str) -> None:
    def taking_the_name():
        (tmp_path / path).write_text("theirs")
        yield from ()

    def failing():
        raise InvalidInput("the store went away")

    with pytest.raises(InvalidInput, match="went away"):
        write_recordings(tmp_path / path, [DemonstrationStream(full(), failing)])
    assert not list(tmp_path.iterdir())
    with pytest.raises(InvalidInput, match="exists"):
        write_recordings(tmp_path / path, [DemonstrationStream(full(), taking_the_name)])
    with pytest.raises(InvalidInput, match="exists already"):
        write_table(tmp_path / path, full().trajectory)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["theirs"]


def test_ros_tools_read_an_exported_mcap(tmp_path: Path) -> None:
    take = full()
    write_recordings(tmp_path / "out.mcap", [take])
    found: dict[str, list] = {}
    with AnyReader([tmp_path / "out.mcap"]) as reader:
        for connection, _, data in reader.messages():
            found.setdefault(connection.topic, []).append(reader.deserialize(data, connection.msgtype))
    assert_array_equal([each.position for each in found["/joint_states"]], take.trajectory.joints)
    assert_array_equal([each.pose.orientation.w for each in found["/tool_pose"]], take.trajectory.quats_xyzw[:, 3])
    assert_array_equal([each.wrench.torque.x for each in found["/wrench"]], take.trajectory.wrench[:, 3])
    assert [each.data for each in found["/marks"]] == ["reach", "tip"]
    stamp = found["/objects/Cup_red"][0].header.stamp
    assert (stamp.sec, stamp.nanosec) == (1780221600, 250_000_000)


def test_a_lerobot_export_has_even_frames_true_times_and_right_statistics(tmp_path: Path) -> None:
    takes = [full(9000), full(5)]
    (note,) = write_recordings(tmp_path / "set", takes).notes
    info, stats = (json.loads((tmp_path / f"set/meta/{name}.json").read_text()) for name in ("info", "stats"))
    frames = pq.read_table(tmp_path / "set/data/chunk-000/file-000.parquet").to_pydict()
    assert list(frames) == list(info["features"]) and "true ones in showhand.time" in note
    assert (info["fps"], info["total_frames"], frames["index"]) == (18, 9005, list(range(9005)))
    assert_allclose(frames["timestamp"][-5:], np.arange(5) / 18, rtol=1e-6)
    assert frames["showhand.time"][-5:] == takes[1].trajectory.times.tolist()
    assert frames["action"][:8999] == frames["observation.state"][1:9000]
    assert_allclose(stats["observation.state"]["std"], np.std(frames["observation.state"], axis=0), atol=1e-9)
    with pytest.raises(InvalidInput, match="the same joints, pose and gripper"):
        write_recordings(
            tmp_path / "unlike", [takes[1], replace(takes[1], trajectory=replace(takes[1].trajectory, gripper=None))]
        )


@pytest.mark.parametrize("path", ["out.parquet", "out.mcap"])
def test_a_damaged_export_is_refused_in_one_line_or_read_right(tmp_path: Path, path: str) -> None:
    write_recordings(tmp_path / path, [take := full()])
    whole, refused = (tmp_path / path).read_bytes(), 0
    for at in np.random.default_rng(0).integers(1, len(whole), 60):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            (tmp_path / path).write_bytes(damaged)
            try:
                assert_array_equal(read_recording(tmp_path / path, FieldMap()).trajectory.times, take.trajectory.times)
            except InvalidInput as error:
                refused += str(error).startswith(f"{path}: ") and "\n" not in str(error)
    assert refused > 60

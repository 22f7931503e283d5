"""Tables, mappings and round trips."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from showhand.formats.recordings import FieldMap, Recording, read_recording, write_table
from showhand.model import quaternions
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.trajectory import MAX_SAMPLES, Trajectory

CLEAN = "time,x,y,z\n0,0.5,-0.25,1\n0.5,0.6,-0.2,1.25\n"


def read(folder: Path, content: str | bytes, *pairs: str) -> Recording:
    path = folder / "take.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_recording(path, FieldMap.parse(pairs))


def stamped(first: object, second: object, header: str = "time") -> str:
    return f"{header},x,y,z\n{first},0.5,-0.25,1\n{second},0.6,-0.2,1.25\n"


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "case and spaces": CLEAN.upper().replace(",", " , "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "titles": 'Take 3, "Panda"\nRate,30\nTime,12:00\n\n' + CLEAN,
    "title in another encoding": b"Caf\xe9\n" + CLEAN.encode(),
    "commented header": "# " + CLEAN,
    "trailing delimiter": CLEAN.replace("z\n", "z,\n"),
    "index and column order": ",z,time,y,x\n0,1,0,-0.25,0.5\n1,1.25,0.5,-0.2,0.6",
    "units": "Time (ms),X [mm],y_cm,z/m\n0,500,-25,1\n500,600,-20,1.25\n",
    "row of units": "time,x,y,z,note\nms,mm,cm,m,-\n0,500,-25,1,a\n500,600,-20,1.25,b\n",
    "nanoseconds": stamped(1700000000123456789, 1700000000623456789),
    "milliseconds": stamped(1700000000123, 1700000000623, "timestamp"),
    "date-times": stamped("2024-05-01 23:59:59.75", "2024-05-02 00:00:00.25"),
    "date-times in zones": stamped("2024-05-01T10:00:00Z", "2024-05-01T12:00:00.5+02:00"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path: Path, form: str) -> None:
    trajectory = read(tmp_path, SAVED[form]).trajectory
    assert_array_equal(trajectory.times, [0, 0.5])
    assert_array_equal(trajectory.positions, [[0.5, -0.25, 1], [0.6, -0.2, 1.25]])


def test_missing_axes_are_zero_and_other_columns_are_reported(tmp_path: Path) -> None:
    recording = read(tmp_path, "time,x,y,fz,note\n0,1,2,9,hello\n")
    assert_array_equal(recording.trajectory.positions, [[1, 2, 0]])
    assert_array_equal(recording.trajectory.wrench, [[0, 0, 9, 0, 0, 0]])
    assert recording.left_out == ("note",)


@pytest.mark.parametrize("stem", ["joint", "joint_", "j", "q", "panda_joint"])
def test_joints_are_ordered_by_number(tmp_path: Path, stem: str) -> None:
    trajectory = read(tmp_path, f"time,{stem}10_rad,{stem}2 [deg],{stem}1 [rad]\n0,1,90,3\n").trajectory
    assert trajectory.joint_names == (f"{stem}1", f"{stem}2", f"{stem}10")
    assert_allclose(trajectory.joints, [[3, np.pi / 2, 1]])
    assert trajectory.positions is None


def test_quaternions_follow_their_names_and_lose_their_sign_flips(tmp_path: Path) -> None:
    trajectory = read(tmp_path, "time,qw,qx,qy,qz\n0,0.8,0.6,0,0\n1,-0.8,-0.6,0,0\n2,0.8,0.6,0,0\n").trajectory
    assert_allclose(trajectory.quats_xyzw, [[0.6, 0, 0, 0.8]] * 3)


def test_an_object_is_nan_where_it_was_not_seen(tmp_path: Path) -> None:
    cup = read(tmp_path, "time,x,cup.x,cup.y,cup.z\n0,0,1,2,3\n1,0,,,\n2,0,1,null,3\n").trajectory.objects["cup"]
    assert_array_equal(cup.position, [[1, 2, 3], [np.nan] * 3, [np.nan] * 3])
    assert_array_equal(cup.quat_xyzw, [[0, 0, 0, 1], [np.nan] * 4, [np.nan] * 4])


def test_a_mapping_names_columns_and_units(tmp_path: Path) -> None:
    text = "Hand X,Hand Y,Hand Z,grip\n100,200,300,0\n100,200,300,1\n100,200,400,0\n"
    pairs = "position=Hand X+hand y+Hand Z", "gripper=grip,gripper_high=closed, rate=10,length_unit=mm"
    trajectory = read(tmp_path, text, *pairs).trajectory
    assert_allclose(trajectory.times, [0, 0.1, 0.2])
    assert_allclose(trajectory.positions[-1], [0.1, 0.2, 0.4])
    assert_array_equal(trajectory.gripper, [1, 0, 1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n0,0\n", "--map rate=HZ"),
        ("time,x\n0,512\n", "--map length_unit=mm"),
        ("time,j1\n0,90\n", "--map angle_unit=deg"),
        ("time,x\n0,0\n33,0\n", "--map time_unit=ms"),
        ("time,x [in]\n0,1\n", "unknown unit 'in'"),
        ("time,x [mm],y\n0,1,1\n", "y states no unit"),
        ("time,gripper\n0,0\n1,1\n2,0\n", "--map gripper_high=closed"),
        ("time,q0,q1,q2,q3\n0,1,0,0,0\n", "--map orientation=q0+q1+q2+q3"),
        ("time,qx,qy,qz\n0,1,0,0\n", "also needs qw"),
        ("time,x,X\n0,1,1\n", "name the same thing"),
        ("time,x,x\n0,1,1\n", "name the same thing"),
        ("time,a\n0,1\n", "It holds time (1,), a (1,)"),
        ("Title\n\ntime,x\n0,1\n\n,\n1,nan\n", "line 7: x is empty or not finite"),
        ('time,x,note\n0,1,"two\nlines"\n1,oops,\n', "line 4: x: expected a number, got 'oops'"),
        ('time,x\n0,"1,234"\n', "line 2: x: expected a number, got '1,234'; use one decimal mark"),
        ("time,x,y\n0,1,1\n\n1,1", "line 4: expected 3 cells, got 2"),
        ("time,x\n0,1\n1,1\n1,2\n", "line 4: time repeats"),
        ("time,x\n0,1\n1,1\n0.5,2\n", "line 4: time goes backward"),
        ("time,qx,qy,qz,qw\n0,1,0,0,0\n1,0,0,0,0\n", "line 3: qx+qy+qz+qw is not a unit quaternion"),
        ('time,x,note\n0,1,a\n1,1,"b\n2,1,c\n', "sample 2 opens a quotation mark"),
        ("time,x\nstart,here\n0,1\n", "line 2: time: expected a number"),
        ("time,x\n01/05/2024 10:00:00,1\n", "like 2024-05-31T10:00:00.250"),
        ("time,x\n", "no samples"),
        ("0,1\n1,2\n", "expected a table with a header"),
        ("", "empty"),
        (" \n\n", "empty"),
        (b"\x89PNG\0\0", "not a UTF-8 text table"),
    ],
)
def test_a_fault_is_one_line_with_its_cause_and_place(tmp_path: Path, content: str | bytes, message: str) -> None:
    with pytest.raises(InvalidInput, match=r"\Atake\.csv: .*\Z") as error:
        read(tmp_path, content)
    assert message in str(error.value)


def test_a_path_that_is_no_file_is_refused(tmp_path: Path) -> None:
    with pytest.raises(InvalidInput, match=r"/gone\.csv: No such file"):
        read_recording(tmp_path / "gone.csv")
    with pytest.raises(InvalidInput, match=f"^{tmp_path.name}: expected a file, got a folder"):
        read_recording(tmp_path)
    with pytest.raises(InvalidInput, match=r"/gone/out\.csv: No such file"):
        write_table(tmp_path / "gone/out.csv", Trajectory(np.zeros(1)))


def test_oversized_tables_are_refused(tmp_path: Path) -> None:
    with pytest.raises(InvalidInput, match="5,000,000 samples"):
        read(tmp_path, "time,x\n" + "0,0\n" * (MAX_SAMPLES + 1))
    with (tmp_path / "take.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InvalidInput, match="1,000,000,000 bytes"):
        read_recording(tmp_path / "take.csv")


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("rate", "expected KEY=VALUE"),
        ("postion=p", "did you mean 'position'"),
        ("rate=0", "positive"),
        ("rate=29,97", "29.97"),
        ("rate=1,rate=2", "given twice"),
        ("quat_order=zyxw", "xyzw or wxyz"),
    ],
)
def test_a_bad_mapping_is_explained(pair: str, message: str) -> None:
    with pytest.raises(InvalidInput, match=message):
        FieldMap.parse([pair])


def full_trajectory() -> Trajectory:
    rng = np.random.default_rng(0)
    turning = quaternions.about_z(np.linspace(0, 1, 5))
    cup = Pose(rng.uniform(-1, 1, (5, 3)), turning.copy())
    cup.position[1] = cup.quat_xyzw[1] = np.nan
    return Trajectory(
        times=1.7e9 + np.cumsum(rng.uniform(0.01, 0.1, 5)),
        positions=rng.uniform(-1, 1, (5, 3)),
        quats_xyzw=turning,
        gripper=rng.uniform(0, 0.08, 5),
        joints=rng.uniform(-3, 3, (5, 2)),
        joint_names=("joint1", "joint2"),
        wrench=rng.normal(size=(5, 6)),
        objects={"Cup, red": cup},
    )


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"joint_names": ("Shoulder", "elbow_m")},
        {"joint_names": ("joint2", "joint1")},
        {"gripper": np.array([0.0, 1, 1, 1, 0])},
        {"positions": np.full((5, 3), 40.0), "times": np.arange(5) * 10.0},
        {"quats_xyzw": np.outer([1, -1, 1, 1, -1], quaternions.IDENTITY)},
    ],
)
def test_a_written_table_keeps_every_value(tmp_path: Path, change: dict) -> None:
    written, path = replace(full_trajectory(), **change), tmp_path / "out.csv"
    write_table(path, written)
    recording = read_recording(path)
    for channel in ("times", "positions", "quats_xyzw", "gripper", "joints", "joint_names", "wrench"):
        assert_array_equal(getattr(recording.trajectory, channel), getattr(written, channel))
    assert_array_equal(recording.trajectory.objects["Cup, red"].matrix(), written.objects["Cup, red"].matrix())
    assert recording.left_out == ()
    assert path.read_text().startswith("time,x,y,z,qx,qy,qz,qw,gripper,joint1,joint2,fx") == (not change)
    assert list(tmp_path.iterdir()) == [path]

"""Tables as people save them, and mappings."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from showhand.formats.recordings import FieldMap, Recording, read_recording, read_recordings, write_table
from showhand.model.errors import InvalidInput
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
    "day first": stamped("13/05/2024 23:59:59.75", "14/05/2024 0:00:00.25"),
    "month first": stamped("5/31/2024 23:59:59.75", "6/1/2024 0:00:00.25"),
    "dotted dates": "time;x;y;z\n01.05.2024 10:00:00,0;0,5;-0,25;1\n01.05.2024 10:00:00,5;0,6;-0,2;1,25\n",
    "times of day": stamped("00:00:00", "00:00:00.5"),
    "spaces between cells": "A title\n" + CLEAN.replace(",", " "),
    "aligned columns": " time     x      y     z\n    0   0.5  -0.25     1 \n  0.5   0.6   -0.2  1.25\n",
    "an open quotation mark in a title": '"Take 3\n' + CLEAN,
    "durations": stamped("0 days 00:00:00", "0 days 00:00:00.500000"),
    "axes first": CLEAN.replace("x,y,z", "x_pos,y_pos,z_pos"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "longer names": CLEAN.replace("x,y,z", "ee_pos_x,ee_pos_y,ee_pos_z"),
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
    assert recording.notes["position"] == "the position has no z, taken as 0"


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
        ("time,a\n0,1\n", "It holds time, a"),
        ("Title\n\ntime,x\n0,1\n\n,\n1,nan\n", "line 7: x is empty or not finite"),
        ('time,x,note\n0,1,"two\nlines"\n1,oops,\n', "line 4: x: expected a number, got 'oops'"),
        ('time,x\n0,"1,234"\n', "line 2: x: in '1,234' the comma may mark thousands"),
        ("time,x,y\n0,1,1\n\n1,1", "line 4: expected 3 cells, got 2"),
        ("time,x\n0,1\n1,1\n1,2\n", "line 4: time repeats"),
        ("time,x\n0,1\n1,1\n0.5,2\n", "line 4: time goes backward"),
        ("time,qx,qy,qz,qw\n0,1,0,0,0\n1,0,0,0,0\n", "line 3: qx+qy+qz+qw is not a unit quaternion"),
        ('time,x,note\n0,1,a\n1,1,"b\n2,1,c\n', "line 3: a quotation mark is never closed"),
        ("time,x\nstart,here\n0,1\n", "line 2: time: expected a number"),
        ("time,x\n01/05/2024 10:00:00,1\n", "--map date_order=dmy"),
        ("time,x\n1 May 2024 10:00:00,1\n", "like 2024-05-31T10:00:00.250"),
        ("time;x\n0;0,5\n0,5;1.234\n", "line 3: x: expected a number, got '1.234'"),
        ("time,x\n" + "".join(f"{k},0\n" for k in range(100)), "--map time_unit=ms"),
        ("time,x,gripper\n0,0,1\n0.1,0,#DIV/0!\n", "line 3: gripper is empty"),
        ("time,x\n0,1\n".encode("utf-16"), "save it as CSV UTF-8"),
        ("time,x\n", "no samples"),
        ("0,1\n1,2\n", "It holds column 1, column 2"),
        ("just\nwords\n", "expected a table with a header"),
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
    with pytest.raises(InvalidInput, match="10,000 columns"):
        read(tmp_path, "time,x" + ",a" * 10_000 + "\n0,0" + ",0" * 10_000)
    with (tmp_path / "take.csv").open("wb") as file:
        file.truncate(8_000_000_001)
    with pytest.raises(InvalidInput, match="8,000,000,000 bytes"):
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


def test_a_saved_mapping_loads_the_same_and_yields_to_later_pairs(tmp_path: Path) -> None:
    saved = FieldMap.parse(["position=Hand, left[0:3]", "rate=29.97,object.Cup=data[3:6]", "length_unit=MM"])
    saved.save(tmp_path / "lab.map", ["a comment"])
    assert FieldMap.parse([f"@{tmp_path}/lab.map"]) == saved
    assert FieldMap.parse(["rate=30", f"@{tmp_path}/lab.map"]) == replace(saved, rate=30)
    with pytest.raises(InvalidInput, match="exists"):
        saved.save(tmp_path / "lab.map")


@pytest.mark.parametrize("stamp", ["2023-11-14T23:13:20+01:00", 1700000000, 1700000000000, 1700000000000000000])
def test_a_calendar_stamp_dates_the_demonstration(tmp_path: Path, stamp: object) -> None:
    assert read(tmp_path, f"time,x\n{stamp},1\n").demonstration.recorded == "2023-11-14T22:13:20.000000+00:00"


FAULTY = "time,x\n0,0\n0.1,1\n0.1,9\n0.3,3\n0.2,2\n0.4,\n0.5,4\n"


def test_faulty_rows_are_dropped_or_sorted_on_request(tmp_path: Path) -> None:
    dropped = read(tmp_path, FAULTY, "missing=drop,repeats=drop,backward=drop,length_unit=m")
    assert_array_equal(dropped.trajectory.positions[:, 0], [0, 1, 3, 4])
    assert [dropped.notes[key][-6:] for key in ("repeats", "backward", "missing")] == ["line 4", "line 6", "line 7"]
    ordered = read(tmp_path, FAULTY, "missing=drop,repeats=drop,backward=sort,length_unit=m")
    assert_array_equal(ordered.trajectory.positions[:, 0], [0, 1, 2, 3, 4])


@pytest.mark.parametrize("stretch", [1, 40, 10**6])
def test_checks_hold_wherever_the_parts_are_cut(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, stretch: int) -> None:
    monkeypatch.setattr("showhand.formats.recordings._readers.table._STRETCH", stretch)
    times = [k / 10 for k in range(10)] + [5 + k / 10 for k in range(10)]
    rows = [f'{time},0,0,0,{-1 if 7 <= k < 15 else 1},"a\nb"\n' for k, time in enumerate(times)]
    recording = read(tmp_path, "time,qx,qy,qz,qw,note\n\n" + "".join(rows))
    assert_array_equal(recording.trajectory.times, times)
    assert_array_equal(recording.trajectory.quats_xyzw[:, 3], 1)
    assert recording.notes["flips"] == "removed 2 quaternion sign flips, from line 18"
    assert recording.notes["gaps"] == "kept 1 gap in time, the longest 4.1 s before line 24"
    with pytest.raises(InvalidInput, match="line 27: time repeats"):
        read(tmp_path, "time,qx,qy,qz,qw,note\n" + "".join(rows[:12] + rows[11:]))


def test_a_column_tells_demonstrations_apart_even_if_their_rows_are_mixed(tmp_path: Path) -> None:
    (tmp_path / "set.csv").write_text("Episode,time,x,gripper\n7,0,1,\nb,0,2,0.1\n7,0.5,3,\nb,0.5,4,0.1\n")
    first, second = (each.demonstration for each in read_recordings(tmp_path / "set.csv"))
    assert (first.name, first.trajectory.positions[:, 0].tolist(), first.trajectory.gripper) == ("set_7", [1, 3], None)
    assert (second.name, second.trajectory.gripper.tolist()) == ("b", [0.1, 0.1])
    assert len(read_recording(tmp_path / "set.csv", FieldMap(only="b")).trajectory) == 2
    with pytest.raises(InvalidInput, match="--map only="):
        read_recording(tmp_path / "set.csv")


def test_marks_come_from_every_row_of_a_log_and_from_the_changes_of_a_state(tmp_path: Path) -> None:
    log = read(tmp_path, "event,time\nstir,40\nboil,10\nstir,70\nsalt,40\n").demonstration
    assert [(mark.time, mark.name) for mark in log.marks] == [(0, "boil"), (30, "stir"), (30, "salt"), (60, "stir")]
    assert (log.trajectory.times.tolist(), log.trajectory.channels) == ([10, 40, 70], ())
    phases = read(tmp_path, "time,x,phase\n0,0,a\n0.5,0,a\n1,0,b\n", "marks=phase").demonstration
    assert [(mark.time, mark.name) for mark in phases.marks] == [(0, "a"), (1, "b")]


def test_tx_is_a_translation_beside_a_quaternion_and_a_torque_beside_a_force(tmp_path: Path) -> None:
    tracked = read(tmp_path, "# timestamp tx ty tz qx qy qz qw\n0.5 1 2 3 0 0 0 1\n").trajectory
    assert (tracked.positions.tolist(), tracked.wrench) == ([[1, 2, 3]], None)
    assert read(tmp_path, "time,fz,tx,ty,tz\n0,9,1,2,3\n").trajectory.wrench.tolist() == [[0, 0, 9, 1, 2, 3]]


def test_three_angles_need_their_convention(tmp_path: Path) -> None:
    text, mapped = "time,a,b,c\n0,20,30,40\n", "orientation=a+b+c,angle_unit=deg"
    for name, truth in (
        ("rpy", Rotation.from_euler("xyz", [20, 30, 40], degrees=True)),
        ("rotvec", Rotation.from_rotvec([20, 30, 40], degrees=True)),
    ):
        assert_allclose(read(tmp_path, text, mapped, f"angles={name}").trajectory.quats_xyzw[0], truth.as_quat())
    with pytest.raises(InvalidInput, match="--map angles=rpy"):
        read(tmp_path, text, mapped)


@pytest.mark.parametrize(
    "names", ["", "TRAJECTORY_TYPES\tMeasured\tMixed\n", "Frame\tTime\tHand X\tHand Y\tHand Z\tBox X\tBox Y\tBox Z\t\n"]
)
def test_a_motion_capture_table_is_read_by_its_titles(tmp_path: Path, names: str) -> None:
    titles = "NO_OF_FRAMES\t2\nFREQUENCY\t50\nEVENT\tlift\t2\t1.02\nMARKER_NAMES\tHand\tBox\n"
    rows = "1\t1.00\t1\t2\t3\t4\t5\t6\n2\t1.02\t2\t2\t3\t0.000\t0.000\t0.000\n"
    take = read(tmp_path, titles + names + rows, "position=Hand").demonstration
    assert_allclose(take.trajectory.positions, [[0.001, 0.002, 0.003], [0.002, 0.002, 0.003]])
    assert list(take.trajectory.objects) == ["Box"]
    assert_allclose(take.trajectory.objects["Box"].position, [[0.004, 0.005, 0.006], [np.nan] * 3])
    assert [(mark.name, round(mark.time, 6)) for mark in take.marks] == [("lift", 0.02)]

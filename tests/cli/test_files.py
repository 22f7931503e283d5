import shlex
import shutil

import numpy as np
import pytest

from benchmarks import files
from showhand.client import read_recording, write_recordings
from showhand.model.arrays import minimum_jerk
from tests.factories import EXAMPLES

TAKE = EXAMPLES / "pick_place.csv"


def test_labels_choose_what_is_exported_and_come_back_with_it(showhand):
    showhand.up()
    shutil.copy(TAKE, showhand.folder / "again.csv")
    showhand("import", TAKE, "again.csv", "--task", "pick", "--tag", "good", "--scene", EXAMPLES / "bench.yaml")
    showhand("import", TAKE, "--task", "other")
    assert showhand.json("export", "--task", "pick", "out.mcap")["demonstrations"] == 2
    back = showhand.json("import", "out.mcap", "--tag", "copy")["demonstrations"]
    assert sorted((each["name"], each["task"], each["tags"]) for each in back) == [
        (name, "pick", ["good", "copy"]) for name in ("again", "pick_place")
    ]
    assert "block" in showhand.json("demos", "show", back[0]["id"])["objects"]
    assert "no room for the labels" in showhand("export", back[0]["id"], "out.csv").stderr
    assert np.array_equal(
        read_recording(showhand.folder / "out.csv").trajectory.positions, read_recording(TAKE).trajectory.positions
    )
    assert "no demonstration matches" in showhand.error("export", "--tag", "absent", "none.csv")


def test_a_proposal_can_be_pasted_or_saved_and_inspecting_starts_nothing(showhand):
    reach = minimum_jerk(np.linspace(0, 1, 40))[:, None] * [400, 0, 300]
    np.save(
        showhand.folder / "set.npy", np.tile(np.c_[reach, np.tile([0.8, 0.6, 0, 0], (40, 1)), np.ones(40)], (30, 1, 1))
    )
    shown = showhand("import", "--inspect", "set.npy", "--save-map", "lab.map").stdout.splitlines()
    assert not showhand.home.exists()
    assert shown[0] == "set.npy: npy, 30 demonstrations"
    assert [line.split("--map ")[-1] for line in shown if line.startswith("Not decided")] == [
        "rate=HZ",
        "quat_order=wxyz",
    ]
    assert any(line.startswith("Inferred, so check: length_unit=mm") for line in shown)
    rest = ["--map", "rate=20,quat_order=wxyz"]
    pasted = showhand.json(*shlex.split(shown[-1])[2:], *rest)
    assert ([each["samples"] for each in pasted["demonstrations"]], pasted["left_out"]) == ([40] * 30, ["data[7]"])
    assert showhand("import", "set.npy", "--map", "@lab.map", *rest).stderr == "left out data[7]\n"


def test_joints_get_a_pose_from_the_arm_that_is_named(showhand):
    rows = "".join(f"{demo},0,0,0,0,-1.5,0,1.5,0\n" for demo in range(50))
    (showhand.folder / "a.csv").write_text(f"episode,time,q1,q2,q3,q4,q5,q6,q7\n{rows}")
    (line,) = showhand("import", "a.csv").stderr.splitlines()
    assert "--arm" in line and "49 more" in line
    assert "positions" in showhand.json("import", "a.csv", "--arm", "panda")["demonstrations"][0]["channels"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", "cut.parquet"], "cut.parquet: cannot be read as Parquet"),
        (["import", "--inspect", "cut.parquet"], "cut.parquet: cannot be read as Parquet"),
        (["import", TAKE, "--arm", "pando"], "did you mean 'panda'"),
        (["import", TAKE, "--arm", "cut.parquet"], "not a URDF"),
        (["import", TAKE, "--map", "@none.map"], "none.map: No such file"),
        (["export", "out.csv"], "give either ids"),
        (["export", "--all", "out", "--format", "xls"], "unknown format"),
    ],
)
def test_bad_input_exits_2_with_one_line(showhand, arguments, cause):
    (showhand.folder / "cut.parquet").write_bytes(b"PAR1")
    assert cause in showhand.error(*arguments)


def test_memory_does_not_grow_with_the_recording(tmp_path):
    """The samples are 176 MB as doubles, so holding them even once would pass the limit."""
    write_recordings(tmp_path / "long.parquet", [files.long_take(1_000_000)])
    for arguments in (("import", "long.parquet"), ("export", "take", "long.csv"), ("import", "long.csv")):
        assert files.peak_and_seconds(tmp_path, "home", *arguments)[0] < files.MOST_MEGABYTES

import shutil

import numpy as np
import pytest

from showhand.client import connect, read_recording
from tests.factories import EXAMPLES

BENCH, TAKE = EXAMPLES / "bench.yaml", EXAMPLES / "pick_place.csv"


def test_a_recording_goes_from_a_file_to_a_stored_plan_to_a_run_and_back_to_a_file(showhand):
    (stored,) = showhand.json("import", TAKE)["demonstrations"]
    assert showhand.json("demos")["demonstrations"] == [stored]
    assert showhand.json("demos", "show", "pick_place")["samples"] == stored["samples"]
    cuts = showhand.json("segment", TAKE, "--plot", "cuts.png")["boundaries"]
    assert (showhand.folder / "cuts.png").read_bytes().startswith(b"\x89PNG")
    assert len(cuts) >= 4
    assert showhand.json("segment", stored["id"])["boundaries"] == cuts
    skills = showhand.json("learn", stored["id"])["skills"]
    assert showhand("skills", "--json", "list").stdout == showhand("skills", "--json").stdout
    assert "Needs: Nothing is on the object" in showhand("skills", "show", skills[0]["id"]).stdout
    plan = showhand.json("plan", "on(block, target)", "--scene", BENCH)
    assert [step["skill_id"] for step in plan["steps"]] == [skill["id"] for skill in skills]
    run = showhand.json("run", "--plan", plan["id"])
    assert (run["status"], run["verdict"]["solved"]) == ("succeeded", True)
    showhand("export", run["recording_id"], "run.csv")
    seen = read_recording(showhand.folder / "run.csv").trajectory.objects["block"].position
    assert np.allclose(seen[[0, -1]], [[0.45, -0.25, 0], [0.4, 0.3, 0]], atol=0.01)
    assert "exists already" in showhand.error("export", stored["id"], "run.csv")


def test_one_bad_file_stores_none(showhand):
    (showhand.folder / "bad.csv").write_text("time,x,y,z\n0,0,0,0\n1,0,oops,0\n")
    line = showhand.error("import", TAKE, "bad.csv")
    assert "bad.csv" in line and "line 3" in line and "oops" in line
    assert showhand.json("demos") == {"demonstrations": []}


def test_a_plan_is_previewed_and_written_as_pddl(showhand):
    showhand("import", TAKE)
    showhand("learn", "pick_place")
    planned = showhand.json("plan", "on(block, 0.5, 0.2)", "--scene", BENCH, "--preview", "plan.html")
    assert planned["verdict"]["solved"]
    assert "pick(block, table)" in (showhand.folder / "plan.html").read_text()
    showhand("pddl", "held(block)", "task", "--scene", BENCH)
    assert "(:action pick" in (showhand.folder / "task" / "domain.pddl").read_text()
    assert "(held block)" in (showhand.folder / "task" / "problem.pddl").read_text()
    assert "task exists already" in showhand.error("pddl", "held(block)", "task", "--scene", BENCH)


def test_a_useless_demonstration_stores_no_skills(showhand):
    (showhand.folder / "idle.csv").write_text("time,x,y,z,gripper\n0,0,0,0,0.08\n1,0,0,0.1,0.08\n")
    showhand("import", TAKE, "idle.csv")
    assert "nothing is taken up" in showhand.error("learn", "idle")
    assert showhand.json("skills") == {"skills": []}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "on(blok, target)", "--scene", BENCH], "goal, column 1: unknown object 'blok'; did you mean 'block'?"),
        (["plan", "empty()", "--scene", "none.yaml"], "none.yaml: No such file or directory"),
        (["plan", "empty()"], "give a scene"),
        (["demo", "soils"], "did you mean 'soil'?"),
        (["demo", "--arm", "pando"], "unknown arm 'pando'"),
        (["demo", "--seed", "-1"], "--seed"),
        (["demo", "--report", "no/folder.html"], "cannot write no/folder.html"),
        (["demo", "--report", "."], "cannot write ."),
        (["learn", "nothing"], "no demonstration has the id 'nothing'"),
        (["segment"], "name a file"),
        (["segment", "none.csv"], "none.csv: no such file"),
        (["export", "any", "out.npz"], "ends in .csv"),
        (["record", "--seconds", "inf"], "--seconds"),
        (["record", "--seconds", "nan"], "--seconds"),
        (["frobnicate"], "No such command"),
    ],
)
def test_bad_input_exits_2_with_one_line(showhand, arguments, cause):
    assert cause in showhand.error(*arguments)


def test_a_gripper_that_may_read_high_when_closed_is_asked_about(showhand):
    rows = np.loadtxt(TAKE, delimiter=",", skiprows=1)
    rows[:, 8] = (0.08 - rows[:, 8]) * 255 / 0.08
    np.savetxt(showhand.folder / "take.csv", rows, delimiter=",", header=TAKE.read_text().split()[0], comments="")
    assert "--map gripper_high=closed" in showhand.error("import", "take.csv")
    showhand("import", "take.csv", "--map", "gripper_high=closed")
    assert [skill["name"] for skill in showhand.json("learn", "take")["skills"]] == ["pick", "place"]


def test_an_unknown_skill_leaves_the_simulator_as_it_was(showhand):
    with connect(showhand.up()[1]) as lab:
        assert "no skill has the id" in showhand.error("run", "held(block)", "--scene", BENCH, "--skill", "none")
        assert lab.gateway.observe().scene.names == []


def test_a_name_cannot_drive_the_terminal(showhand):
    shutil.copy(TAKE, showhand.folder / "\x1b[2J[red]take.csv")
    assert r"\x1b[2J[red]take" in showhand("import", "\x1b[2J[red]take.csv").stdout


def test_the_simulated_teacher_records_a_lesson(showhand):
    assert "nobody moved the simulated arm" in showhand.error("record", "--seconds", "0", status=1)
    stored = showhand.json("record", "--lesson", EXAMPLES / "stacking.yaml")["demonstrations"]
    assert [each["name"] for each in stored] == ["tower", "tidy"]

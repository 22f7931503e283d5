from dataclasses import astuple, replace

import numpy as np
import pytest

from showhand.model.errors import InvalidInput
from showhand.model.labels import Mark
from showhand.skills.coach import coach
from showhand.views.advice import advice
from tests.factories import PANDA, block, scene
from tests.skills.showings import BENCH, PANTRY, cut_up, pour, put, scoop, shown, take

TWO_AND_ONE = shown(PANTRY, *[*scoop("bag"), *pour()] * 2, *scoop("tin"), *pour())


def marked(*seconds):
    return [replace(TWO_AND_ONE, marks=tuple(map(Mark, seconds)))]


@pytest.mark.parametrize(
    ("teaching", "scores"),
    [
        ([TWO_AND_ONE], (1, 0, 0)),
        ([shown(PANTRY, *scoop(name), *pour()) for name in ("bag", "tin")], (3, 1, 0)),
        (marked(5.5, 11.5), (3, 1, 0)),
        (marked(0.2, 5.3, 5.7, 11.5), (3, 1, 0)),
        (marked(11.5), (3, 1, 0)),
        (cut_up(TWO_AND_ONE, 2.5, 5.5, 8.5, 11.5, 14.5), (7, 1, 1)),
        (cut_up(TWO_AND_ONE, 1.0, 5.5, 7.0, 11.5, 13.0), (7, 1, 0)),
    ],
    ids=["whole", "by material", "marks", "needless marks", "two at once", "fine", "in mid-gesture"],
)
def test_two_of_one_material_and_one_of_another_score_as_in_the_study(teaching, scores):
    found = coach(teaching)
    assert (astuple(found.scores), astuple(found.repaired_scores)) == (scores, (7, 1, 1))


@pytest.mark.parametrize("setting", [BENCH, None], ids=["with a scene", "with none"])
def test_the_rule_holds_for_a_gripper(setting):
    whole = shown(setting, *take(), *put())
    assert astuple(coach([whole]).scores) == (1, 0, 0)
    assert astuple(coach(cut_up(whole, 3.5)).scores) == (3, 1, 1)
    half = coach([shown(setting, *take())])
    assert astuple(half.scores) == (1, 1, 0) and "put it" in half.request.ask


def test_each_sub_task_is_told_what_it_cannot_do():
    idle = shown(PANTRY, *scoop("tin", lowest=0.1), name="idle")
    reviews = coach([*marked(0.2, 5.5, 12.45, 12.85), idle]).sub_tasks
    assert [review.valid for review in reviews] == [False, True, True, False, True, False]
    assert reviews[1].does == "scoops rice from bag and pours rice into pan"
    assert reviews[1].limits == ("It touches two objects, so it fails if bag or pan moves.",)
    assert [piece.does for piece in reviews[1].pieces] == ["scoops rice from bag", "pours rice into pan"]
    for number, words in ((0, "needless"), (3, "too short"), (5, "nothing is taken up")):
        assert words in reviews[number].limits[0]


def test_with_nothing_lacking_it_asks_for_the_skill_shown_least():
    request = coach([TWO_AND_ONE, shown(PANTRY, *scoop("tin"))]).request
    assert (request.ask, request.goals) == (
        "Move pan elsewhere, and show again how the robot pours beans into pan.",
        (),
    )


def test_repeats_with_no_scene_count_once_whatever_their_height():
    on_the_table = shown(None, *take(), *put())
    higher = replace(on_the_table.trajectory, positions=on_the_table.trajectory.positions + np.array([0, 0, 0.05]))
    found = coach([on_the_table, replace(on_the_table, trajectory=higher)])
    assert (astuple(found.scores), astuple(found.repaired_scores)) == ((1, 0, 0), (3, 1, 1))
    assert found.sub_tasks[0].does == "picks up object 1 and puts object 1 on place 2"
    assert found.request.why.startswith("With no scene recorded")


def test_a_move_across_the_table_is_not_said_to_leave_everything_as_it_was():
    (review,) = coach([shown(BENCH, *take(), *put(0.4, -0.1))]).sub_tasks
    assert review.limits == ("Each thing ends on or in what it began on, so no goal calls for it as a whole.",)


def test_a_recording_with_no_gripper_is_asked_for_with_one():
    whole = shown(None, *take(), *put())
    found = coach([replace(whole, trajectory=replace(whole.trajectory, gripper=None))])
    assert found.sub_tasks[0].does == "teaches nothing" and "record the gripper's opening" in found.request.ask


def test_among_several_scenes_a_goal_is_answered_from_its_own():
    mixed = [TWO_AND_ONE, shown(BENCH, *take(), *put())]
    request = coach(mixed, ["amount(pan, rice) = 5"]).request
    assert "scoops" in request.ask and request.why.startswith("What you asked for lacks no skill.")
    assert "no demonstration with this tool that gives on(pan, bag)" in coach(mixed, ["on(pan, bag)"]).request.why
    with pytest.raises(InvalidInput, match="known: a, b"):
        coach(mixed, ["on(b, crate)"])


def test_a_much_recorded_scene_hides_neither_what_another_lacks_nor_where_it_fails(monkeypatch):
    monkeypatch.setattr("showhand.skills.requests._MOST_SITUATIONS", 2)
    monkeypatch.setattr("showhand.skills.failures._SUB_TASKS", 1)
    fine = cut_up(TWO_AND_ONE, 2.5, 5.5, 8.5, 11.5, 14.5)
    tin = replace(block("tin", 0.5, 0.05), kind="tin")
    crate = replace(PANTRY["pan"], name="crate", pose_in_world=BENCH["a"].pose_in_world)
    late = shown(scene(BENCH["a"], BENCH["x"]), *take(), *put(), name="late")
    found = coach([TWO_AND_ONE, *fine, late, shown(scene(tin, crate), *take(0.5, 0.05))], profile=PANDA)
    assert found.request.goals and found.failure.sub_task == "late"


def test_a_large_teaching_is_reviewed_in_a_few_lines():
    found = coach([TWO_AND_ONE])
    (review,) = found.sub_tasks
    many = (*[review] * 60, *(replace(review, does=f"does {k}") for k in range(40)))
    lines = advice(replace(found, sub_tasks=many))["Sub-tasks"]
    assert len(lines) == 11 and lines[0].endswith("59 others.") and "31 sub-tasks" in lines[-1]


def test_a_sub_task_that_puts_one_thing_back_on_the_way_is_planned_for():
    whole = shown(BENCH, *take(0.5, 0.05), *put(0.38, -0.05), *take(), *put())
    assert coach([whole], profile=PANDA).failure.goal.endswith("on(a, x)")

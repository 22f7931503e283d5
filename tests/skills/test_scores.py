from dataclasses import astuple, replace

import pytest

from showhand.model.labels import Mark
from showhand.skills.coach import coach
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

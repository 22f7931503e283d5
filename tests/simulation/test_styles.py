from dataclasses import replace

import numpy as np
import pytest

from showhand.client import read_lesson
from showhand.model.errors import InvalidInput
from showhand.model.lesson import Act, Take
from showhand.model.teacher_style import TeacherStyle
from showhand.simulation.styles import Slip, sittings_of
from tests.factories import EXAMPLES

SOIL, STACKING = read_lesson("soil"), read_lesson(EXAMPLES / "stacking.yaml")


def targets(lesson, style):
    """Of each stretch of each sitting. Those off the record are in brackets."""
    return [
        [("{}" if s.recorded else "({})").format(" ".join(each.act.target for each in s.showings)) for s in sitting]
        for sitting in sittings_of(lesson, TeacherStyle(style), np.random.default_rng(0))
    ]


def stacking(*takes):
    acts = (tuple(Act(("take", "put")[k % 2], name) for k, name in enumerate(take.split())) for take in takes)
    return replace(STACKING, takes=tuple(Take("take", each) for each in acts))


def test_each_distinct_cycle_is_recorded_once_after_those_that_it_builds_on():
    assert targets(SOIL, "pick-and-pour") == [
        ["sand_pot bowl", "(sand_pot bowl)", "lime_pot bowl"],
        ["manure_pot bowl"],
    ]
    lesson = stacking("red green", "red green blue red")
    assert targets(lesson, "pick-and-pour") == [["red green"], ["(red green)", "blue red"]]


def test_once_orders_the_cycles_so_that_none_is_buried():
    assert targets(SOIL, "once") == [["sand_pot bowl lime_pot bowl manure_pot bowl"]]
    assert targets(stacking("red green", "green blue"), "once") == [["green blue red green"]]
    assert targets(stacking("red green", "blue green"), "once") == [["red green"]]


def test_a_sloppy_teacher_makes_every_slip_in_every_take():
    for (stretch,) in sittings_of(SOIL, TeacherStyle.SLOPPY, np.random.default_rng(0)):
        assert {slip for each in stretch.showings for slip in each.slips} == set(Slip)
        assert [each.act.gesture for each in stretch.showings if Slip.RETRY in each.slips] == ["scoop"]


def test_a_sloppy_take_is_repaired_and_its_skills_can_be_tried_again_without_teaching(lab):
    lesson = replace(STACKING, takes=STACKING.takes[1:], tasks=STACKING.tasks[1:2])
    result = lab.run_lesson(lesson, seed=0, teacher="sloppy")
    first, second = map(lab.demonstration, result.demonstration_ids)
    assert len(first.marks) == 1
    assert sum((np.diff(each.trajectory.gripper_closed() * 1) > 0).sum() for each in (first, second)) == 2
    assert [(skill.name, len(skill.sources)) for skill in result.skills] == [("pick", 1), ("place", 1)]
    again = lab.run_lesson(lesson, seed=1, skill_ids=[skill.id for skill in result.skills])
    assert [each.tasks[0].verdict.faults for each in (result, again)] == [(), ()]
    assert (again.demonstration_ids, len(lab.demonstrations())) == ((), 2)
    with pytest.raises(InvalidInput, match="stored skills take the place of teaching"):
        lab.run_lesson(lesson, teacher="fine", skill_ids=[result.skills[0].id])
    with pytest.raises(InvalidInput, match="unknown teacher 'slopy'; did you mean 'sloppy'"):
        lab.teach(lesson, teacher="slopy")

"""The coach's claims, held against the planner and the simulator's judge."""

from dataclasses import replace

import numpy as np
import pytest

from showhand.client import read_lesson
from showhand.model.errors import InvalidInput, NoPlan
from showhand.model.lesson import Act, Layout, Take
from tests.factories import EXAMPLES, carrying

SOIL, STACKING = read_lesson("soil"), read_lesson(EXAMPLES / "stacking.yaml")
TIDYING = replace(STACKING, takes=STACKING.takes[1:])


def plannable(lab, goals, scene, skills):
    def has_plan(goal):
        try:
            return bool(lab.plan(goal, scene=scene, skill_ids=[skill.id for skill in skills]).steps)
        except NoPlan:
            return False

    return [has_plan(goal) for goal in goals]


@pytest.fixture(scope="module")
def tidying(lab):
    return lab.teach(TIDYING, seed=0)[0].id


def test_as_taught_a_cycle_makes_new_mixtures_but_fails_where_the_coach_says(lab, tmp_path):
    tasks = (replace(SOIL.tasks[0], goal="amount(bowl, manure) = 2"), replace(SOIL.tasks[2], move=("bowl",)))
    lesson = replace(SOIL, takes=SOIL.takes[2:], tasks=tasks)
    result = lab.run_lesson(lesson, seed=0, teacher="pick-and-pour", as_taught=True)
    assert [task.verdict.solved for task in result.tasks] == [True, False]
    coaching = lab.coach(*result.demonstration_ids)
    assert (coaching.scores.abstraction, coaching.failure.goal) == (3, "amount(bowl, sand) = 1")
    assert lab.rehearse(coaching.failure.as_taught).verdict.solved
    as_taught, repaired = lab.write_failure(coaching.failure, tmp_path / "failure.html")
    assert "bowl holds nothing" in as_taught.verdict.faults and repaired.verdict.solved


def test_a_recording_with_no_scene_is_given_one_in_which_it_fails(lab):
    elsewhere = replace(carrying().trajectory, positions=carrying().trajectory.positions + np.array([-1, 2, 0.7]))
    failure = lab.coach(lab.add(replace(carrying(), trajectory=elsewhere))[0].id).failure
    verdicts = (lab.rehearse(plan, failure.scene).verdict for plan in (failure.as_taught, failure.repaired))
    assert [verdict.solved for verdict in verdicts] == [False, True]


def test_following_the_request_adds_what_it_promised(lab, tidying):
    request = lab.coach(tidying, skip_failure=True).request
    assert (request.ask, len(request.goals)) == ("Show the robot how to pick up red and put it on green.", 6)
    assert plannable(lab, request.goals, request.scene, lab.learn(tidying)) == [False] * 6
    asked = Take("asked for", (Act("take", "red"), Act("put", "green")))
    (more,) = lab.teach(replace(STACKING, scene=request.scene, layout=Layout(), takes=(asked,)))
    assert lab.judge(request.shows).solved
    assert plannable(lab, request.goals, request.scene, lab.learn(tidying, more.id)) == [True] * 6
    assert not set(lab.coach(tidying, more.id, skip_failure=True).request.goals) & set(request.goals)


def test_a_goal_steers_the_request(lab, tidying):
    goals = ["in(can, bin) and in(blue, bin)", "on(blue, 0.5, 0.1)"]
    request = lab.coach(tidying, goals=goals, skip_failure=True).request
    assert request.ask == "Show the robot how to pick up blue and put it in bin."
    assert request.goals == ("in(blue, bin)", "on(blue, (0.5, 0.1))")
    assert "lacks no skill" in lab.coach(tidying, goals=[f"as in {tidying}"], skip_failure=True).request.why
    with pytest.raises(InvalidInput, match="unknown object 'cna'"):
        lab.coach(tidying, goals=["in(cna, bin)"])


def test_what_was_put_in_a_container_is_asked_to_be_taken_out(lab):
    scene = replace(TIDYING.scene, objects=(TIDYING.scene["can"], TIDYING.scene["bin"]))
    (shown,) = lab.teach(replace(TIDYING, scene=scene, layout=Layout(), tasks=()))
    request = lab.coach(shown.id, skip_failure=True).request
    assert request.ask == "Show the robot how to take can out of bin and put it on the table."
    assert plannable(lab, request.goals, request.scene, lab.learn(shown.id)) == [False]

from dataclasses import replace

import numpy as np
import pytest

from showhand.model.errors import NoPlan
from showhand.model.plan import RunStatus
from showhand.model.scene import spot
from showhand.model.world import World
from showhand.planning.planner import make_plan
from showhand.skills import learn
from tests.factories import PANDA, block, carrying, jar, kitchen, mark, scene, scooping_twice

A, X = block("a", 0.45, -0.25, yaw=0.5), mark("x", 0.45, 0.25)


@pytest.fixture(scope="module")
def skills(lab):
    return lab.learn(lab.add(carrying())[0].id)


@pytest.mark.parametrize(
    ("things", "goal", "steps"),
    [
        ([X, block("wall", 0.5, 0, size=(0.4, 0.03, 0.3), fixed=True)], "on(a, x)", 2),
        ([block("shelf", 0.45, 0.25, size=(0.2, 0.2, 0.15), fixed=True)], "on(a, 0.45, 0.25, 0.15)", 2),
        ([X, block("lid", 0.45, -0.25, 0.04)], "on(a, x)", 4),
        ([X, block("squatter", 0.45, 0.25)], "on(a, x)", 4),
        ([block("b", 0.45, -0.25, 0.04), block("c", 0.45, -0.25, 0.08)], "on(a, b) and on(b, c)", 6),
        ([block("mat", 0.45, 0.25, size=(0.1, 0.1, 0.008))], "on(a, 0.45, 0.25, 0.008)", 2),
        ([block("b", 0.45, 0.25), mark("top", 0.45, 0.25, 0.04)], "on(a, b)", 2),
        ([block("b", 0.45, 0.25), block("c", 0.45, 0.25, 0.04), mark("top", 0.45, 0.25, 0.04)], "clear(b)", 2),
        ([spot("zone", np.array([0.5, -0.2, 0]), 0.1)], "on(a, 0.5, -0.2)", 2),
        ([mark("here", 0.45, -0.25)], "on(a, table)", 0),
    ],
    ids=["wall", "shelf", "covered", "occupied", "reversed tower", "mat", "marked", "clear", "zone", "done already"],
)
def test_one_shown_move_solves_other_tasks(lab, skills, things, goal, steps):
    lab.set_scene(scene(A, *things))
    run = lab.run(lab.plan(goal))
    assert (run.status, run.steps_done, lab.judge(goal).faults) == (RunStatus.SUCCEEDED, steps, ())
    assert lab.store.run(run.id) == run


@pytest.mark.parametrize(
    ("staged", "goal", "reason"),
    [
        (scene(A), "on(a, 1.2, 0)", r"\(1.2, 0\) is about \d\d cm out of reach"),
        (scene(A), "on(a, 0.5, 0, 0.3)", r"no surface at \(0.5, 0, 0.3\)"),
        (scene(replace(A, size=np.full(3, 0.1)), X), "on(a, x)", "a is 10.0 cm wide, too wide for the gripper"),
        (scene(replace(A, fixed=True), X), "on(a, x)", "a is fixed in place"),
        (scene(A, jar("pan", 0.4, 0.3)), "in(a, pan)", "no skill puts a in pan; show me that"),
        (scene(A, block("lid", 0.45, -0.25, 0.04), block("far", 1.3, 0)), "on(far, a)", r"cannot pick\(far, table\)"),
        (scene(block("a", 0.45, 0, size=(0.04, 0.04, 0.005)), X), "on(a, x)", "a is 5.0 mm high, too thin"),
        (scene(jar("pan", 0.4, 0.3), block("a", 0.4, 0.3, 0.005)), "on(a, table)", "no skill takes a out of pan"),
        (scene(A, block("b", 0.4, 0), block("c", 0.4, 0.3)), "on(a, c) and on(b, c)", "room for only one thing on c"),
        (scene(A, X, block("lamp", 0.41, 0, 0.5, fixed=True)), "on(a, x)", "touches lamp where it stands"),
        (kitchen(), "amount(pan, rice) = 1", "no skill has been learned with a scoop"),
    ],
)
def test_no_plan_says_why(lab, skills, staged, goal, reason):
    with pytest.raises(NoPlan, match=reason):
        lab.plan(goal, scene=staged)


def test_a_scoop_takes_a_mixture_in_turn_and_says_what_it_cannot_get():
    scooping = learn([scooping_twice()])

    def loads(goal, **contents):
        plan = make_plan(goal, World(kitchen().updated(jar("bag", 0.45, 0.2, **contents))), scooping, PANDA)
        return [step.arguments[0] for step in plan.steps[::2]]

    assert loads("amount(pan, oats) = 2 and amount(pan, rice) = 2", oats=22, rice=23) == ["rice", "oats"] * 2
    with pytest.raises(NoPlan, match="bag holds oats in a mixture"):
        loads("amount(pan, oats) = 1", oats=10, rice=35)
    with pytest.raises(NoPlan, match="cannot dip under the 8 scoopfuls that are left in bag"):
        loads("amount(pan, rice) = 1", rice=8)
    two = World(kitchen().updated(jar("bag", 0.45, 0.2, rice=26), jar("sack", 0.2, 0.45, rice=26)))
    sources = {step.arguments[1] for step in make_plan("amount(pan, rice) = 11", two, scooping, PANDA).steps[::2]}
    assert sources == {"bag", "sack"}
    assert loads("carries(rice) and amount(bag, rice) = 44", rice=45) == ["rice"]
    with pytest.raises(NoPlan, match="needs 50 scoopfuls of rice, and the scene holds 45"):
        loads("amount(pan, rice) = 50", rice=45)


def test_a_seed_repeats_its_plan(skills):
    world = World(scene(A, X, block("lid", 0.45, -0.25, 0.04)))
    plans = [make_plan("on(a, x)", world, skills, PANDA, seed) for seed in (1, 1, 2)]
    first, again, other = (np.vstack([m.joints for step in plan.steps for m in step.motions]) for plan in plans)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)

"""The exported problems, solved by pyperplan and validated by unified-planning."""

from dataclasses import replace

import pytest
from pyperplan.heuristics.relaxation import hFFHeuristic
from pyperplan.planner import search_plan
from pyperplan.search import greedy_best_first_search
from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
from unified_planning.io import PDDLReader

from showhand.model.errors import InvalidInput
from showhand.model.world import World
from showhand.planning.planner import make_plan, pddl_for
from showhand.skills import learn
from tests.factories import PANDA, block, carrying, jar, kitchen, mark, scene, scooping_twice

MOVING, SCOOPING = learn([carrying()]), learn([scooping_twice()])
TOWER = [block(name, 0.45, -0.25, 0.04 * level) for level, name in enumerate("abc")]
TRAY = block("tray", 0.45, 0.25, size=(0.2, 0.2, 0.01), fixed=True)


def solved(pddl, folder):
    """pyperplan's steps, each as its words, once unified-planning has found them valid."""
    (folder / "domain.pddl").write_text(pddl.domain)
    (folder / "problem.pddl").write_text(pddl.problem)
    found = search_plan(
        str(folder / "domain.pddl"), str(folder / "problem.pddl"), greedy_best_first_search, hFFHeuristic
    )
    if found is None:
        return None
    reader = PDDLReader()
    problem = reader.parse_problem_string(pddl.domain, pddl.problem)
    plan = reader.parse_plan_string(problem, "\n".join(step.name for step in found))
    assert SequentialPlanValidator().validate(problem, plan).status is ValidationResultStatus.VALID
    return [step.name.strip("()").split() for step in found]


@pytest.mark.parametrize(
    ("staged", "goal"),
    [
        (scene(*TOWER), "on(a, b) and on(b, c)"),
        (scene(*TOWER, TRAY), "on(a, tray) and on(b, tray) and on(c, tray)"),
        (scene(TOWER[0], mark("x", 0.5, 0.2), block("d", 0.5, 0.2)), "on(a, x)"),
        (scene(*TOWER), "clear(a) and empty()"),
    ],
    ids=["reversed tower", "roomy", "occupied spot", "clear"],
)
def test_another_planners_plan_reaches_the_goal_by_our_rules(tmp_path, staged, goal):
    steps = solved(pddl_for(goal, World(staged), MOVING), tmp_path)
    places = {"d": "x"} if "d" in staged.names else {"b": "a", "c": "b"}
    for verb, name, place, *_ in steps:
        if verb == "pick":
            assert name not in places.values()
            places.pop(name, None)
        else:
            assert place in ("table", "tray") or place not in places.values()
            places[name] = place
    ours = make_plan(goal, World(staged), MOVING, PANDA).steps
    ends = {step.arguments[0]: step.arguments[1] for step in ours if step.skill_name == "place"}
    assert len(steps) >= len(ours)
    assert all(places[name] == place for name, place in ends.items() if place != "table")


def test_amounts_are_counted(tmp_path):
    staged = kitchen().updated(jar("tin", 0.2, 0.45, oats=900))
    steps = solved(pddl_for("amount(pan, rice) = 3 and amount(pan, oats) = 1", World(staged), SCOOPING), tmp_path)
    assert sorted(step[1] for step in steps if step[0] == "pour" and step[2] == "pan") == ["oats"] + ["rice"] * 3


def test_what_cannot_be_done_is_not_solved(tmp_path):
    assert solved(pddl_for("on(a, c) and on(b, c)", World(scene(*TOWER)), MOVING), tmp_path) is None


def test_a_spot_is_taken_by_what_stands_on_it_and_so_is_what_it_marks(tmp_path):
    staged = World(scene(TRAY, mark("x", 0.45, 0.25, 0.01), block("a", 0.45, 0.25, 0.01), block("b", 0.45, 0)))
    for goal in ("clear(tray)", "on(a, tray) and on(b, x)"):
        assert ["pick", "a", "x"] in [step[:3] for step in solved(pddl_for(goal, staged, MOVING), tmp_path)]
    assert len(solved(pddl_for("carries(rice) and amount(pan, rice) = 1", World(kitchen()), SCOOPING), tmp_path)) == 3


def test_any_names_stay_apart(tmp_path):
    names = ["Über", "ÜBER", "and", "n1", "pick"]
    staged = scene(
        *(replace(TOWER[0], name=name).at(block(name, 0.45, 0.1 * k).pose_in_world) for k, name in enumerate(names))
    )
    steps = solved(pddl_for("on(Über, ÜBER) and on(and, n1) and on(pick, 0.5, -0.2)", World(staged), MOVING), tmp_path)
    assert len({step[1] for step in steps}) >= 3


def test_a_count_past_the_limit_is_refused():
    with pytest.raises(InvalidInput, match="counts of up to 500"):
        pddl_for("amount(bag, rice) = 899", World(kitchen().updated(jar("bag", 0.45, 0.2, rice=900))), SCOOPING)

"""Plans whose first idea does not fit, each run and judged in simulation."""

from dataclasses import replace

import numpy as np
import pytest

from showhand.model.errors import NoPlan
from showhand.model.facts import Fact
from showhand.model.plan import RunStatus
from showhand.model.pose import Pose
from showhand.model.scene import SceneObject, Shape
from showhand.model.world import World
from showhand.planning.planner import make_plan
from showhand.predicates import state_of
from tests.factories import PANDA, block, carrying, jar, mark, scene

A, X = block("a", 0.45, -0.25), mark("x", 0.45, 0.25)
POST = block("post", 0.495, -0.25, size=(0.02, 0.02, 0.05), fixed=True)
"""It keeps the fingers from taking `a` along x."""
PLATE = SceneObject("plate", "plate", Shape.CYLINDER, np.array([0.2, 0.2, 0.01]), Pose.upright([0.5, 0.2, 0]), True)


@pytest.fixture(scope="module", autouse=True)
def skills(lab):
    return lab.learn(lab.add(carrying())[0].id)


def done(lab, goal, *things):
    """The steps that reach the goal, by the judge and without a second plan."""
    lab.set_scene(scene(*things))
    run = lab.run(plan := lab.plan(goal))
    assert (run.status, run.steps_done, lab.judge(goal).faults) == (RunStatus.SUCCEEDED, len(plan.steps), ())
    return [str(step) for step in plan.steps]


def test_a_neighbour_is_left_alone_if_another_grasp_fits(lab):
    assert done(lab, "on(a, x)", A, X, block("b", 0.45, -0.2)) == ["pick(a, table)", "place(a, x)"]


def test_a_blocker_is_moved_and_first_what_stands_on_it(lab):
    steps = done(lab, "on(a, x)", A, X, POST, block("b", 0.45, -0.2), block("c", 0.45, -0.2, 0.04))
    assert steps[::2] == ["pick(c, b)", "pick(b, table)", "pick(a, table)"]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_short_thing_goes_in_before_a_tall_one_that_would_bar_the_hand(lab, names):
    short, tall = block(names[0], 0.45, -0.25), block(names[1], 0.45, -0.05, size=(0.04, 0.04, 0.12))
    fence = [block(f"post{k}", x, 0.25, size=(0.02, 0.02, 0.03), fixed=True) for k, x in enumerate((0.403, 0.497))]
    goal = f"on({tall.name}, 0.45, 0.335) and on({short.name}, x)"
    steps = done(lab, goal, *sorted([short, tall], key=lambda thing: thing.name), X, *fence)
    assert steps[::2] == [f"pick({short.name}, table)", f"pick({tall.name}, table)"]


def test_a_grasp_is_chosen_for_the_place_that_follows(lab):
    """Taken by its long sides, the bar would go into the slot with the fingers against the rails."""
    rails = [block(f"rail{k}", x, 0.25, size=(0.02, 0.2, 0.035), fixed=True) for k, x in enumerate((0.42, 0.48))]
    for yaw in (0, np.pi / 2):
        assert len(done(lab, "on(a, x)", block("a", 0.45, -0.25, size=(0.03, 0.06, 0.04), yaw=yaw), X, *rails)) == 2


def test_several_things_share_a_plate_with_one_that_is_there(lab):
    blocks = [block(f"b{k}", 0.45, -0.1 - 0.1 * k, yaw=k) for k in range(3)]
    goal = " and ".join(f"on({thing.name}, plate)" for thing in blocks)
    assert len(done(lab, goal, PLATE, block("there", 0.5, 0.14, 0.01), *blocks)) == 6


def test_two_things_share_a_narrow_plank(lab):
    plank = block("plank", 0.45, 0.25, size=(0.05, 0.3, 0.02), fixed=True)
    assert len(done(lab, "on(a, plank) and on(b, plank)", A, block("b", 0.45, -0.1), plank)) == 4


def test_a_loose_plank_is_loaded_only_over_what_bears_it(lab):
    seesaw = block("post", 0.45, 0.25, fixed=True), block("plank", 0.45, 0.25, 0.04, size=(0.05, 0.3, 0.02))
    with pytest.raises(NoPlan, match="no room left at plank"):
        lab.plan("on(a, plank) and on(b, plank)", scene=scene(A, block("b", 0.45, -0.1), *seesaw))


def test_a_grasp_that_was_shown_high_still_takes_a_thin_thing(lab, skills):
    high = replace(skills[0], key_in_anchor=Pose.upright([0.015, 0, 0.011]))
    world = World(scene(block("a", 0.45, -0.25, size=(0.02, 0.02, 0.012)), X))
    assert lab.rehearse(make_plan("on(a, x)", world, [high, skills[1]], PANDA)).verdict.faults == ()


def test_a_skill_that_was_shown_at_a_spot_serves_for_what_the_spot_marks(skills):
    pick, place = skills
    parameters = tuple(
        replace(each, kinds=("spot",) * (each.name == place.anchor)) for each in place.operator.parameters
    )
    narrow = [pick, replace(place, operator=replace(place.operator, parameters=parameters))]
    world = World(scene(A, PLATE, mark("x", 0.5, 0.25, 0.01), jar("pan", 0.2, 0.5), mark("y", 0.2, 0.5, 0.005)))
    for goal, where in (("on(a, plate)", "plate"), ("on(a, plate) and on(a, x)", "x")):
        assert make_plan(goal, world, narrow, PANDA).steps[-1].arguments == ("a", where)
    assert Fact("on", ("pan", "y")) not in state_of(world).facts


@pytest.mark.parametrize(
    ("blocker", "reason"),
    [
        (block("b", 0.45, -0.2, fixed=True), r"no room to work at a without touching \w+$"),
        (
            block("b", 0.45, -0.177, size=(0.09, 0.09, 0.04)),
            r"touching b; and cannot pick\(b, table\): b is 9.0 cm wide",
        ),
    ],
)
def test_a_blocker_that_cannot_be_moved_is_named(lab, blocker, reason):
    with pytest.raises(NoPlan, match=reason):
        lab.plan("on(a, x)", scene=scene(A, X, POST, blocker))


def test_a_full_plate_is_said_to_be_full(lab):
    small = replace(PLATE, size=np.array([0.11, 0.11, 0.01]))
    blocks = [block(f"b{k}", 0.45, -0.1 * k) for k in range(3)]
    with pytest.raises(NoPlan, match="there is no room left at plate"):
        lab.plan(" and ".join(f"on({thing.name}, plate)" for thing in blocks), scene=scene(small, *blocks))

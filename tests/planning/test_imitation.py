from dataclasses import replace

import pytest

from showhand.model.errors import InvalidInput, NotFound
from showhand.model.world import World
from showhand.planning.imitation import goal_shown
from tests.factories import block, carrying, mark, scene, scooping_twice

CUBE = block("cube", 0.5, -0.25)


def shown_in(*things):
    return replace(carrying(), name="tidying up", start=World(scene(CUBE, *things)))


@pytest.mark.parametrize(
    ("shown", "goal"),
    [
        (shown_in(mark("home", 0.45, 0.3), block("bystander", 0.3, 0)), "on(cube, home)"),
        (shown_in(), "on(cube, 0.450, 0.300)"),
        (scooping_twice(), "amount(pan, rice) = 2"),
    ],
)
def test_a_demonstration_shows_its_goal(shown, goal):
    assert goal_shown(shown) == goal


def test_one_with_no_scene_or_no_change_shows_none():
    with pytest.raises(InvalidInput, match="carrying was recorded with no scene"):
        goal_shown(carrying())
    with pytest.raises(InvalidInput, match="leaves the scene as it was"):
        goal_shown(replace(carrying(), start=World(scene(block("far", 0.3, 0)))))


def test_the_goal_is_reached_again_in_another_layout(lab):
    lab.learn(lab.add(shown_in(mark("home", 0.45, 0.3)))[0].id)
    lab.set_scene(scene(block("cube", 0.4, 0.2), mark("home", 0.55, -0.1)))
    lab.run(plan := lab.plan(" As in tidying up"))
    assert (plan.goal, lab.judge("on(cube, home)").faults) == ("on(cube, home)", ())
    with pytest.raises(NotFound):
        lab.plan("as in nothing")

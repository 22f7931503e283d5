import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showhand.model.errors import InvalidInput
from showhand.model.facts import Amount, Fact
from showhand.model.goal import parse_goal
from showhand.model.scene import spot
from tests.factories import block, jar, mark, scene

SCENE = scene(block("cube", 0.4, 0), jar("pan", 0.4, 0.3, rice=3), mark("here", 0.5, -0.2))


@pytest.mark.parametrize("joint", [" and ", " AND ", ", ", " && "])
def test_clauses_join_in_the_ways_that_people_type(joint):
    goal = parse_goal(f" on( cube,here ){joint}amount(pan, rice)==2 ", SCENE)
    assert (goal.facts, goal.amounts) == ((Fact("on", ("cube", "here")),), (Amount("pan", "rice", 2),))


def test_coordinates_become_a_place_unless_one_is_marked_there():
    (place,) = parse_goal("on(cube, .3, -1e-1)", SCENE).places
    assert place.pose_in_world.position.tolist() == [0.3, -0.1, 0]
    assert parse_goal("on(cube, 0.5, -0.2)", SCENE).facts == (Fact("on", ("cube", "here")),)


def test_an_object_can_be_at_a_spot_and_on_what_is_under_it():
    assert len(parse_goal("on(cube, here) and on(cube, table)", SCENE).facts) == 2
    with pytest.raises(InvalidInput, match="contradicts"):
        parse_goal("on(cube, here) and in(cube, pan)", SCENE)


def test_a_wide_spot_does_not_loosen_a_goal_at_its_centre():
    (place,) = parse_goal("on(cube, 0.5, 0)", SCENE.updated(spot("zone", np.array([0.5, 0, 0]), 0.1))).places
    assert place.radius == 0.01


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "column 1: expected a clause"),
        ("held(cube) and on(cub, table)", "column 16: unknown object 'cub'; did you mean 'cube'?"),
        ("held(cube) or empty()", "column 12: expected 'and' or the end"),
        ("in(pan, cube)", "'cube' is a box, not a container"),
        ("amount(pan, rice) = 1.5", "a whole number of scoopfuls, got 1.5"),
        ("amount(pan, oats) = 1", "unknown material 'oats'"),
        ("amount(pan, rice) = 9999", "over 200 scoopfuls"),
        ("on(cube, here) and held(cube)", "held(cube) contradicts on(cube, here)"),
        ("held(cube) and empty()", "empty() contradicts held(cube)"),
        ("clear(here) and on(cube, here)", "on(cube, here) contradicts clear(here)"),
        ("on(cube, cube)", "cannot be on itself"),
        ("in(cube, pan) and on(pan, cube)", "column 19: with on(pan, cube), pan would rest on itself"),
        ("as in breakfast", "only the planner takes 'as in'"),
        ("on(cube, nan, 0)", "expected a place as x, y"),
        ("on(cube, 500, 200)", "positions are in metres"),
        ("empty() and " * 1000, "longer than 10,000"),
    ],
)
def test_a_bad_goal_names_its_cause_and_place(text, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        parse_goal(text, SCENE)


@given(st.lists(st.sampled_from(["on(", "in(", "amount(", "cube", "pan", "rice", ",", ")", "=", "2", " and "])))
def test_any_text_is_refused_or_names_only_what_is_there(words):
    with suppress(InvalidInput):
        goal = parse_goal("".join(words), SCENE)
        assert {name for fact in goal.facts for name in fact.arguments} <= {*SCENE.updated(*goal.places).names}

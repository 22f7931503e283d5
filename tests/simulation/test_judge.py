from dataclasses import replace

import numpy as np
import pytest

from showhand.model.goal import parse_goal
from showhand.model.pose import Pose
from showhand.model.truth import Truth
from showhand.model.world import World
from showhand.simulation.judge import judge
from tests.factories import block, jar, mark, scene

STAGED = scene(jar("bag", 0, 0.5, rice=9, oats=9), jar("pan", 0, -0.5), block("a", 0.4, 0), mark("x", 0.5, 0.2))
TOPPLED = block("a", 0, 0).at(Pose(np.array([0.5, 0.2, 0]), np.array([1, 0, 0, 1]) / np.sqrt(2)))


@pytest.mark.parametrize(
    ("goal", "thing", "faults"),
    [
        ("amount(pan, rice) = 2", jar("pan", 0, -0.5, rice=2), ()),
        ("amount(pan, rice) = 2", jar("pan", 0, -0.5, rice=3), ("pan holds 3 rice",)),
        ("amount(pan, rice) = 2", jar("pan", 0, -0.5, rice=2, oats=1), ("pan holds 1 oats, 2 rice",)),
        ("on(a, x)", block("a", 0.509, 0.2), ()),
        ("on(a, x)", block("a", 0.511, 0.2), ("a is 11.0 mm from the centre of x",)),
        ("on(a, x)", block("a", 0.5, 0.2, 0.04), ("a is 40.0 mm from the centre of x",)),
        ("on(a, x)", TOPPLED, ("a is not upright",)),
        ("in(a, pan)", block("a", 0, -0.5, 0.005), ()),
        ("in(a, pan)", block("a", 0, -0.3), ("a is not in pan",)),
        ("clear(x)", block("a", 0.5, 0.2), ("a is on x",)),
        ("held(a)", block("a", 0.4, 0), ("the tool holds nothing",)),
    ],
)
def test_it_measures_each_clause(goal, thing, faults):
    assert judge(parse_goal(goal, STAGED), Truth(STAGED, World(STAGED.updated(thing)))).faults == faults


def test_a_spill_a_hit_or_a_grip_spoils_a_met_goal():
    goal, clean = parse_goal("on(a, table)", STAGED), Truth(STAGED, World(STAGED))
    assert judge(goal, clean).solved
    assert judge(goal, replace(clean, spilled=1)).faults == ("1 spilled",)
    assert judge(goal, replace(clean, hits=("the tool hit pan",))).faults == ("the tool hit pan",)
    assert judge(goal, replace(clean, world=World(STAGED, held="a"))).faults == ("a is still in the gripper",)

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showhand.model import quaternions
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.facts import LEVEL
from showhand.model.world import World
from showhand.skills import learn
from showhand.views.words import describe, signature
from tests.factories import block, carrying, scene, scooping_twice


def altered(**channels):
    return Demonstration("altered", replace(carrying().trajectory, **channels))


def test_a_bare_recording_gives_a_pick_and_a_place():
    pick, place = learn([carrying()])
    assert (signature(pick), signature(place)) == ("pick(object, support)", "place(object, place)")
    assert set(map(str, pick.operator.preconditions)) == {"empty()", "clear(?object)", "on(?object, ?support)"}
    assert describe(place)["Result"] == "The object is on the place, and the object is no longer in the gripper."


@pytest.mark.parametrize(("pitch", "constraints"), [(0, (LEVEL,)), (60, ())])
def test_staying_level_is_learned_only_if_every_repeat_shows_it(pitch, constraints):
    pick, place = learn([carrying(), carrying(pitch)])
    assert (pick.operator.constraints, place.operator.constraints) == ((), constraints)
    assert len(place.sources) == 2


def test_a_scoop_and_a_pour_are_learned_with_their_counts_from_any_material():
    scoop, pour = learn([scooping_twice()])
    assert describe(scoop)["Result"] == "The material is in the scoop, and the jar loses 1 scoopful of the material."
    assert set(map(str, scoop.operator.preconditions)) >= {"empty()", "contains(?jar, ?material)"}
    assert [str(gain) for gain in pour.operator.effects.gains] == ["amount(?jar, ?material) = 1"]
    assert (len(scoop.sources), len(pour.sources), pour.operator.constraints) == (2, 2, (LEVEL,))


@pytest.mark.parametrize(
    "channels",
    [
        {"quats_xyzw": None},
        {"quats_xyzw": np.tile(quaternions.IDENTITY, (271, 1))},
        {"positions": carrying().trajectory.positions + np.array([-1.0, 2.0, 0.7])},
        {"gripper": np.where(np.arange(271) > 262, 0, carrying().trajectory.gripper)},
        {"gripper": 1000 * carrying().trajectory.gripper},
    ],
    ids=["no orientation", "z into the wrist", "another origin", "shut when done", "millimetres of gap"],
)
def test_a_labs_conventions_do_not_change_the_motion(channels):
    for expected, found in zip(learn([carrying()]), learn([altered(**channels)]), strict=True):
        for a, b in zip(expected.phases, found.phases, strict=True):
            assert_allclose(a.primitive.start, b.primitive.start, atol=0.01)
            assert quaternions.angle_between(a.primitive.goal_quat_xyzw, b.primitive.goal_quat_xyzw) < 1e-6


@pytest.mark.parametrize(
    ("shown", "message"),
    [
        (altered(positions=None), "cannot learn from altered: it has no tool positions"),
        (altered(gripper=None), "it has no gripper readings"),
        (altered(gripper=np.ones(271)), "nothing is taken up or put down"),
        (
            replace(carrying(), start=World(scene(block("a", 0.3, 0.3)))),
            r"the gripper closes at 2\.\d s, at \(0.500, -0.250, 0.020\), where the scene has nothing to take",
        ),
    ],
)
def test_a_recording_that_shows_no_skill_says_why(shown, message):
    with pytest.raises(InvalidInput, match=message):
        learn([shown])

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showhand.model import quaternions
from showhand.model.pose import Pose
from showhand.model.world import World
from showhand.predicates import Tracker, state_of, tool_facts
from tests.factories import block, carrying, jar, kitchen, mark, scene, strokes


def facts(world):
    return {str(fact) for fact in state_of(world).facts}


def after(start, samples):
    tracker = Tracker(World(start))
    tracker.update(samples)
    return tracker.world


def test_what_lies_on_and_in_what_follows_from_geometry():
    things = block("a", 0.4, 0), block("b", 0.41, 0, 0.04), mark("x", 0.4, 0), jar("pan", 0, 0.5)
    world = World(scene(*things, block("c", 0.02, 0.5, 0.005), block("aloft", 0.6, 0, 0.2)))
    assert facts(world) == {"on(a, x)", "on(a, table)", "on(b, a)", "on(pan, table)", "in(c, pan)"}


def test_a_spot_counts_only_at_the_level_that_it_marks():
    mat, marks = block("mat", 0.4, 0, size=(0.1, 0.1, 0.006)), (mark("under", 0.4, 0), mark("upon", 0.4, 0, 0.006))
    found = facts(World(scene(mat, block("a", 0.4, 0, 0.006), *marks)))
    assert found == {"on(mat, table)", "on(mat, under)", "on(a, mat)", "on(a, upon)"}


@pytest.mark.parametrize(
    ("height", "pitch", "expected"), [(0.2, 0, {"over(a)", "level()"}), (0.03, 40, {"touching(a)"})]
)
def test_the_tool_is_level_over_or_touching(height, pitch, expected):
    world = after(scene(block("a", 0.4, 0)), strokes(*[(0.4, 0, height, pitch, 0.08)] * 2))
    assert {str(fact) for fact in tool_facts(world)} == expected


def test_an_unseen_object_goes_with_the_gripper_and_stays_where_it_is_left():
    start, samples = scene(block("a", 0.5, -0.25), mark("x", 0.45, 0.3)), carrying().trajectory
    assert facts(after(start, samples[:150])) == {"held(a)"}
    assert facts(after(start, samples)) == {"on(a, x)", "on(a, table)"}


def test_fingers_that_close_beside_an_object_hold_nothing():
    assert after(scene(block("a", 0.5, -0.15)), carrying().trajectory[:150]).held == ""


@pytest.mark.parametrize(
    ("depth", "tipped_at", "in_bag", "in_pan"), [(0.03, -0.2, 44, 1), (0.03, 0, 44, 0), (0.07, -0.2, 45, 0)]
)
def test_a_scoop_fills_under_the_surface_and_empties_into_what_is_beneath(depth, tipped_at, in_bag, in_pan):
    above, across = (0.45, 0.2, 0.2, 0, 0), (0.45, tipped_at, 0.15)
    world = after(kitchen(), strokes(above, (0.45, 0.2, depth, 0, 0), above, (*across, 0, 0), (*across, 65, 0)))
    state = state_of(world)
    assert (state.scoops("bag", "rice"), state.scoops("pan", "rice"), world.load) == (in_bag, in_pan, "")


def test_noise_averages_out_dropouts_are_skipped_and_a_move_is_followed():
    idle, random = strokes(*[(0.3, 0, 0.4, 0, 0.08)] * 5), np.random.default_rng(0)
    seen = random.normal([0.5, 0.1, 0], 0.002, (len(idle), 3))
    seen[60:] += [0, 0.1, 0]
    seen[::7], seen[::11] = np.nan, 1e6
    samples = replace(idle, objects={"a": Pose(seen, np.tile(quaternions.IDENTITY, (len(idle), 1)))})
    for count, y in ((60, 0.1), (len(idle), 0.2)):
        world = after(scene(block("a", 0.3, 0.3)), samples[:count])
        assert_allclose(world.scene["a"].pose_in_world.position, [0.5, y, 0], atol=0.001)

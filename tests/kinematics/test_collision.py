from dataclasses import replace
from functools import partial

import numpy as np

from showhand.kinematics.arm import arm_with
from showhand.kinematics.collision import ITSELF, Obstacles, densely
from showhand.kinematics.transit import find_path
from showhand.model import quaternions
from showhand.model.pose import Pose
from showhand.model.scene import TABLE, Tool
from showhand.model.world import World
from showhand.predicates.geometry import stays_level
from tests.factories import PANDA, block, scene

ARM = arm_with(PANDA, Tool())


def at(x, y, z):
    return ARM.solve(Pose(np.array([x, y, z]), quaternions.POINTING_DOWN))


def test_the_table_and_the_arm_itself_are_obstacles():
    obstacles = Obstacles(ARM, scene(), 0.002)
    assert obstacles.clear(at(0.5, 0, 0.02)[None])
    assert not obstacles.clear(at(0.5, 0, 0.005)[None])
    assert not obstacles.clear(np.array([[0, -0.5, 0, -3.05, 0, 0.3, 0]]))


def test_a_thin_wall_between_two_free_postures_is_found():
    obstacles = Obstacles(ARM, scene(block("wall", 0.5, 0, size=(0.3, 0.002, 0.15), fixed=True)), 0)
    left, right = at(0.5, 0.25, 0.1), at(0.5, -0.25, 0.1)
    assert obstacles.clear(left[None]) and obstacles.clear(right[None])
    assert not obstacles.clear(np.array([left, right]))


def test_a_held_object_collides_where_it_hangs():
    joints, rod = at(0.5, 0, 0.3), block("rod", 0.5, 0, 0.12, size=(0.02, 0.02, 0.2))
    world = World(scene(rod), joints, ARM.tool_in_world(joints), 0.02, held="rod")
    obstacles = Obstacles(ARM, world.scene, 0.002, ["rod"])
    obstacles.arrange(world)
    assert obstacles.clear(at(0.5, 0.2, 0.19)[None])
    assert not obstacles.clear(at(0.5, 0.2, 0.17)[None])
    obstacles.arrange(replace(world, held=""))
    assert obstacles.clear(at(0.5, 0.2, 0.17)[None])


def test_a_path_round_a_tall_post_is_free_level_and_repeatable():
    world = World(scene(block("post", 0.55, 0, size=(0.06, 0.06, 0.9), fixed=True)))
    obstacles, level = Obstacles(ARM, world.scene, 0.015), partial(stays_level, world)
    ends = at(0.45, 0.35, 0.1), at(0.45, -0.35, 0.1)
    path = find_path(obstacles, *ends, level, seed=1)
    assert len(path) > 2
    assert np.array_equal(path, find_path(obstacles, *ends, level, seed=1))
    fine, bare = densely(path, 0.0005), Obstacles(ARM, world.scene, 0)
    assert level(ARM.tool_in_world(fine))
    assert all(bare.clear(row[None]) for row in fine)


def test_all_that_a_path_touches_is_named():
    joints, rod = at(0.5, 0.3, 0.3), block("rod", 0.5, 0.3, 0.12, size=(0.02, 0.02, 0.2))
    posts = [block(name, 0.56, y, size=(0.2, 0.01, 0.16)) for name, y in (("first", 0.1), ("second", -0.1))]
    world = World(scene(rod, *posts, block("low", 0.56, 0)), joints, ARM.tool_in_world(joints), 0.02, held="rod")
    obstacles, across = Obstacles(ARM, world.scene, 0.002, ["rod"]), np.array([joints, at(0.5, -0.3, 0.3)])
    obstacles.arrange(world)
    assert obstacles.touched(across) == {"first", "second"}
    assert obstacles.touched(at(0.5, -0.3, 0.15)[None]) == {TABLE}
    assert obstacles.touched(np.array([[0, -0.5, 0, -3.05, 0, 0.3, 0]])) == {ITSELF}
    assert obstacles.touched(joints[None]) == set()
    assert not obstacles.clear(across)

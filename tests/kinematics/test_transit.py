from functools import partial

import numpy as np
import pytest

from benchmarks import motion_problems
from showhand.kinematics.arm import arm_with
from showhand.kinematics.collision import Obstacles, densely
from showhand.kinematics.transit import find_path
from showhand.model import quaternions
from showhand.model.pose import Pose
from showhand.model.scene import Tool
from showhand.model.world import World
from showhand.predicates.geometry import stays_level
from tests.arms import every_arm, profile_of
from tests.factories import PANDA, block, needs_public_data, scene

ARM = arm_with(PANDA, Tool())
POST = block("post", 0.65, 0, size=(0.06, 0.06, 1.2), fixed=True)


def either_side(arm, reach=0.6, bearing=0.8):
    ahead = Pose(np.array([reach, 0, 0.15]), quaternions.POINTING_DOWN)
    return np.array([arm.solve(Pose.upright(yaw=yaw) @ ahead) for yaw in (-bearing, bearing)])


@every_arm
@pytest.mark.parametrize("within", [0.05, 0.26])
def test_a_load_that_is_held_askew_stays_level_round_a_post(name, within):
    arm = arm_with(profile_of(name), Tool())
    askew = Pose(np.zeros(3), quaternions.from_rotvec([0, 0.3, 0]))
    ends = np.array([arm.solve(arm.tool_in_world(end) @ askew, end) for end in either_side(arm)])
    tool = arm.tool_in_world(ends[0])
    world = World(scene(POST, block("cup", *(tool.position - [0, 0, 0.03]))), ends[0], tool, 0.06, held="cup")
    obstacles, level = Obstacles(arm, world.scene, 0.015, ["cup"]), partial(stays_level, world, within=within)
    obstacles.arrange(world)
    path = find_path(obstacles, *ends, level, seed=3)
    assert len(path) > 2 and np.array_equal(path[[0, -1]], ends)
    assert obstacles.clear(path) and level(arm.tool_in_world(densely(path, 0.002)))
    assert ((arm.profile.lower <= path) & (path <= arm.profile.upper)).all()


def test_a_search_stays_under_a_low_ceiling():
    def inside(tool):
        return bool((tool.position[..., 2] < 0.2).all())

    obstacles, ends = Obstacles(ARM, scene(POST), 0.015), either_side(ARM)
    unfenced = [find_path(obstacles, *ends, None, seed) for seed in range(5)]
    assert not all(inside(ARM.tool_in_world(densely(path, 0.002))) for path in unfenced)
    for seed in range(5):
        assert inside(ARM.tool_in_world(densely(find_path(obstacles, *ends, None, seed, inside), 0.002)))


def test_a_low_wall_is_crossed_by_going_up_and_over():
    obstacles, ends = Obstacles(ARM, scene(block("wall", 0.6, 0, size=(0.5, 0.02, 0.22))), 0.015), either_side(ARM)
    tools = ARM.tool_in_world(find_path(obstacles, *ends, None, seed=0))
    np.testing.assert_allclose(tools.position[1:-1, :2], tools.position[[0, -1], :2], atol=1e-4)
    assert (tools.position[1:-1, 2] > 0.22).all()


def test_a_seed_repeats_its_path_whatever_was_asked_before():
    obstacles, ends = Obstacles(ARM, scene(POST), 0.015), either_side(ARM)
    first, other, again = (find_path(obstacles, *ends, None, seed) for seed in (1, 2, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_there_is_no_way_through_a_wall_with_a_hatch_for_the_base():
    sides = [block(name, x, 0, size=(1.9, 0.02, 2)) for name, x in (("front", 1.13), ("back", -1.13))]
    obstacles = Obstacles(ARM, scene(*sides, block("lintel", 0, 0, 0.5, size=(0.4, 0.02, 2))), 0.002)
    ends = either_side(ARM, 0.7, 1.5)
    assert all(obstacles.clear(end[None]) for end in ends)
    assert find_path(obstacles, *ends, None, seed=0) is None


@needs_public_data
def test_one_public_problem_of_each_kind_is_solved():
    for problem in motion_problems.problems(every=30):
        assert problem.oracle.clear(motion_problems.ours(problem)(), 0.005)

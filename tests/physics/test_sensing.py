from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showhand.kinematics import timing
from showhand.kinematics.arm import arm_with
from showhand.model import quaternions
from showhand.model.pose import Pose
from showhand.model.scene import Tool
from showhand.physics.simulator import RATE_HZ, Simulator
from tests.arms import every_arm, profile_of
from tests.factories import PANDA, SCOOP, block, scene


def move(simulator, profile, goal):
    """Goes there and rests. Gives the worst error of any joint on the way."""
    motion = timing.through(np.array([simulator.sense()[0], goal]), profile)
    spline, worst = timing.spline_of(motion), 0.0
    for time in np.minimum(np.arange(0, motion.duration + 0.8, 1 / RATE_HZ), motion.duration):
        simulator.command(spline(time), spline(time, 1))
        simulator.step()
        worst = max(worst, np.abs(simulator.sense()[0] - spline(time)).max())
    return worst


@every_arm
@pytest.mark.parametrize("tool", [Tool(), SCOOP], ids=["gripper", "scoop"])
def test_an_arm_follows_closely_and_feels_nothing_at_rest_however_its_tool_is_turned(name, tool):
    profile = profile_of(name)
    with closing(Simulator(profile, scene(tool=tool))) as simulator:
        assert not simulator.sense()[2].any()
        for turn in np.random.default_rng(0).uniform(-0.5, 0.5, (2, len(profile.home))):
            goal = profile.home + turn * np.linspace(0.5, 1.5, len(turn))
            assert move(simulator, profile, goal) < 0.002
            assert (np.abs(simulator.sense()[2]) < np.repeat([0.5, 0.02], 3)).all()
        truth, planned = simulator.truth(), arm_with(profile, tool).tool_in_world(goal)
    assert truth.hits == ()
    assert_allclose(truth.world.tool_in_world.matrix(), planned.matrix(), atol=2e-4)


def test_the_wrench_is_the_weight_of_what_is_held_about_the_tool():
    arm = arm_with(PANDA, Tool())
    above, down = (arm.solve(Pose(np.array([0.5, 0, z]), quaternions.POINTING_DOWN)) for z in (0.15, 0.02))
    with closing(Simulator(PANDA, scene(block("a", 0.51, 0, mass=1.0)))) as simulator:
        for goal, closed in [(above, False), (down, False), (down, True), (above, True)]:
            simulator.grip(closed)
            move(simulator, PANDA, goal)
        weight = 9.81
        assert_allclose(simulator.sense()[2][:3], [0, 0, weight], atol=0.2)
        assert_allclose(simulator.sense()[2][3:], [0, -0.01 * weight, 0], atol=0.025)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from showhand.kinematics import timing
from showhand.kinematics.arm import OutOfReach, arm_with
from showhand.model import quaternions
from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.scene import Tool
from tests.factories import PANDA, SCOOP

ARM = arm_with(PANDA, Tool())
PROFILE = ARM.profile
seeds = st.integers(0, 2**32 - 1)
# Franka's modified Denavit-Hartenberg parameters: a, d, and alpha in quarter turns.
DH = [(0, 0.333, 0), (0, 0, -1), (0, 0.316, 1), (0.0825, 0, 1), (-0.0825, 0.384, -1), (0, 0, 1), (0.088, 0, 1)]


@given(seeds)
def test_forward_kinematics_agree_with_the_makers_parameters(seed):
    joints, pose = np.random.default_rng(seed).uniform(PROFILE.lower, PROFILE.upper), Pose.upright()
    for (a, d, alpha), angle in zip(DH, joints, strict=True):
        pose @= Pose(np.array([a, 0, 0]), quaternions.from_rotvec([alpha * np.pi / 2, 0, 0]))
        pose @= Pose.upright([0, 0, d], angle)
    hand = pose @ Pose.upright([0, 0, 0.107 + 0.1034], -np.pi / 4)
    assert_allclose(ARM.tool_in_world(joints).matrix(), hand.matrix(), atol=1e-8)


@given(st.sampled_from([Tool(), SCOOP]), st.floats(0.4, 0.6), st.floats(-2, 2), st.floats(0.02, 0.3))
def test_inverse_kinematics_reach_a_level_pose_within_the_limits(tool, reach, bearing, height):
    arm = arm_with(PANDA, tool)
    target = Pose.upright(yaw=bearing) @ Pose(np.array([reach, 0, height]), quaternions.POINTING_DOWN)
    joints = arm.solve(target)
    assert_allclose(arm.tool_in_world(joints).matrix(), target.matrix(), atol=1e-4)
    assert ((joints > PROFILE.lower) & (joints < PROFILE.upper)).all()


def test_a_far_pose_is_out_of_reach_by_about_its_excess():
    with pytest.raises(OutOfReach) as failure:
        ARM.solve(Pose(np.array([1.5, 0, 0.1]), quaternions.POINTING_DOWN))
    assert 0.5 < failure.value.short_by < 0.8


@given(seeds)
def test_timed_paths_stay_within_the_limits_by_finite_differences(seed):
    waypoints = np.random.default_rng(seed).uniform(PROFILE.lower, PROFILE.upper, (4, 7))
    hasty = np.linspace(0, 0.5, 4)
    for motion in (timing.through(waypoints, PROFILE), timing.eased(hasty, waypoints, PROFILE)):
        assert_allclose(motion.joints[[0, -1]], waypoints[[0, -1]], atol=1e-9)
        ticks = timing.spline_of(motion)(np.arange(0, motion.duration, 0.001))
        for order, limit in enumerate((PROFILE.velocity, PROFILE.acceleration, PROFILE.jerk), 1):
            assert (np.abs(np.diff(ticks, order, axis=0)) / 0.001**order <= 0.51 * limit).all()


def test_a_slow_motion_keeps_its_pace():
    motion = Motion(np.array([0.0, 5.0]), np.array([PROFILE.home, PROFILE.home + 0.1]))
    assert timing.slowed(motion, PROFILE).duration == 5


def test_other_postures_follow_the_usual_one_and_reach_the_same_pose():
    target = Pose(np.array([0.5, 0.1, 0.1]), quaternions.POINTING_DOWN)
    postures = np.array(list(ARM.postures(target)))
    assert np.array_equal(postures[0], ARM.solve(target)) and np.array_equal(postures, list(ARM.postures(target)))
    assert_allclose(ARM.tool_in_world(postures).matrix(), [target.matrix()] * len(postures), atol=2e-4)
    assert len(postures) > 2 and pdist(postures, "chebyshev").min() > 0.5
    assert ((postures > PROFILE.lower) & (postures < PROFILE.upper)).all()


def test_another_posture_reaches_near_the_base_and_none_reaches_far():
    near = Pose.upright(yaw=0.3) @ Pose(np.array([0.2, 0, 0.03]), quaternions.POINTING_DOWN)
    with pytest.raises(OutOfReach):
        ARM.solve(near)
    assert_allclose(ARM.tool_in_world(next(ARM.postures(near))).matrix(), near.matrix(), atol=2e-4)
    with pytest.raises(OutOfReach) as failure:
        next(ARM.postures(Pose(np.array([1.5, 0, 0.1]), quaternions.POINTING_DOWN)))
    assert 0.5 < failure.value.short_by < 0.8

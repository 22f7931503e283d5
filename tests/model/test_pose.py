import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from showhand.model import quaternions
from showhand.model.pose import Pose

seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_quaternions_agree_with_scipy(seed):
    a, b = Rotation.random(5, rng=seed), Rotation.random(5, rng=seed + 1)
    qa, qb = a.as_quat(canonical=True), b.as_quat()
    assert_allclose(quaternions.to_matrix(quaternions.multiply(qa, qb)), (a * b).as_matrix(), atol=1e-12)
    assert_allclose(quaternions.to_rotvec(qa), a.as_rotvec(), atol=1e-12)
    assert_allclose(quaternions.from_rotvec(a.as_rotvec()), qa, atol=1e-12)
    assert_allclose(quaternions.angle_between(qa, qb), (a.inv() * b).magnitude(), atol=1e-7)
    assert_allclose(quaternions.angle_between(quaternions.from_matrix(a.as_matrix()), qa), 0, atol=1e-7)
    assert_allclose(quaternions.to_roll_pitch_yaw(qa[0]), a[0].as_euler("xyz"), atol=1e-9)


@given(seeds, st.sampled_from([None, 1, -1]))
def test_turning_takes_one_direction_to_another_even_its_opposite(seed, sign):
    start, end = quaternions.normalized(np.random.default_rng(seed).normal(size=(2, 3)))
    end = end if sign is None else sign * start
    assert_allclose(quaternions.rotate(quaternions.turning(2 * start, end), start), end, atol=1e-9)


@given(seeds)
def test_poses_compose_and_invert_as_matrices_do(seed):
    random = np.random.default_rng(seed)
    a, b = (Pose(random.normal(size=3), Rotation.random(rng=random).as_quat()) for _ in range(2))
    assert_allclose((a @ b.inverse()).matrix(), a.matrix() @ np.linalg.inv(b.matrix()), atol=1e-12)

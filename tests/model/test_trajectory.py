import numpy as np
import pytest

from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory, concatenate
from tests.factories import carrying


@pytest.mark.parametrize("scale", [1, 1000, 255 / 0.08])
def test_the_gripper_closes_on_wide_and_thin_things_at_any_scale(scale):
    gaps = np.array([0.08, 0.079, 0.06, 0.06, 0.08, 0.01, 0.01, 0.078]) * scale
    assert Trajectory(np.arange(8), gripper=gaps).gripper_closed().tolist() == [0, 0, 1, 1, 0, 1, 1, 0]


def test_noise_on_an_open_gripper_is_no_grasp():
    gaps = 0.08 + np.random.default_rng(0).normal(0, 2e-4, 500)
    assert not Trajectory(np.arange(500), gripper=gaps).gripper_closed().any()


def test_chunks_join_into_the_whole_and_only_in_order():
    whole = carrying().trajectory
    chunks = list(whole.chunks(50))
    assert np.array_equal(concatenate(chunks).positions, whole.positions)
    with pytest.raises(InvalidInput, match="expected them to rise"):
        concatenate(chunks[::-1])

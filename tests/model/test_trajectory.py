import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory, concatenate
from tests.factories import carrying


@pytest.mark.parametrize(
    ("millimetres", "closed"),
    [
        ([80, 60, 80, 10, 78], [0, 1, 0, 1, 0]),
        ([0, 80, 66, 80, 0], [1, 0, 1, 0, 1]),
        ([80, 60, 40, 80], [0, 0, 1, 0]),
        ([80, 40, 60, 80], [0, 1, 0, 0]),
        ([80, 70, 40, 70], [0, 0, 1, 0]),
        ([80, 40], [0, 1]),
    ],
    ids=["wide and thin", "shut at both ends", "narrows first", "opens in stages", "opens less", "still holding"],
)
@given(st.integers(0, 2**32 - 1), st.sampled_from([15, 100, 1000]), st.sampled_from([0.001, 1, 3.2]))
def test_a_grasp_is_found_at_any_rate_and_scale_through_noise_and_glitches(millimetres, closed, seed, rate, scale):
    random, times = np.random.default_rng(seed), np.arange(0, 2 * len(closed), 1 / rate)
    gaps = np.interp(times, np.add.outer(2 * np.arange(len(closed)), [0.3, 1.7]).ravel(), np.repeat(millimetres, 2))
    gaps += random.normal(0, 0.7, len(times))
    gaps[random.integers(3, len(times) - 3)] = 0
    assert Trajectory(times, gripper=scale * gaps).gripper_closed()[rate :: 2 * rate].tolist() == closed


def test_a_slow_squeeze_of_something_soft_is_one_grasp():
    times = np.arange(0, 10, 0.02)
    closed = Trajectory(times, gripper=np.interp(times, [1, 2, 8, 9], [80, 42, 32, 80])).gripper_closed()
    assert times[np.flatnonzero(np.diff(closed))] == pytest.approx([2, 8], abs=0.15)


def test_noise_on_an_open_gripper_is_no_grasp():
    gaps = 0.08 + np.random.default_rng(0).normal(0, 2e-4, 500)
    assert not Trajectory(np.arange(500) / 30, gripper=gaps).gripper_closed().any()


def test_chunks_join_into_the_whole_and_only_in_order():
    whole = carrying().trajectory
    chunks = list(whole.chunks(50))
    assert np.array_equal(concatenate(chunks).positions, whole.positions)
    with pytest.raises(InvalidInput, match="expected them to rise"):
        concatenate(chunks[::-1])

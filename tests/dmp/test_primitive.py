import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from showhand.dmp import fit
from showhand.model import quaternions
from showhand.model.errors import InvalidInput

seeds = st.integers(0, 2**32 - 1)


def motion(seed):
    """Uneven times, smooth positions and orientations, and quaternion signs that flip at random."""
    random = np.random.default_rng(seed)
    times = np.cumsum(random.uniform(0.005, 0.015, 300))
    waves = np.sin(np.outer(times, random.uniform(0.5, 3, 6)) + random.uniform(0, 6, 6))
    return times, 0.3 * waves[:, :3], quaternions.from_rotvec(waves[:, 3:]) * random.choice([-1, 1], (300, 1))


@given(seeds)
def test_a_rollout_reproduces_what_was_shown(seed):
    times, positions, quats = motion(seed)
    rollout = fit(times, positions, quats).rollout(times)
    assert_allclose(rollout.positions, positions, atol=5e-4)
    assert quaternions.angle_between(rollout.quats_xyzw, quats).max() < 2e-3


@given(seeds)
def test_a_rollout_starts_and_ends_where_it_is_told(seed):
    (times, positions, quats), (_, ends, turns) = motion(seed), motion(seed + 1)
    rollout = fit(times, positions, quats).rollout(
        [0, 1, 7], start=ends[0], goal=ends[-1], start_quat_xyzw=turns[0], goal_quat_xyzw=turns[-1]
    )
    assert_allclose(rollout.positions[[0, -1]], ends[[0, -1]], atol=1e-9)
    assert quaternions.angle_between(rollout.quats_xyzw[[0, -1]], turns[[0, -1]]).max() < 1e-6


def test_a_loop_keeps_its_size_when_its_goal_moves():
    times = np.linspace(0, 1, 200)
    moved = fit(times, 0.1 * np.sin(np.pi * times)[:, None] ** 2).rollout(times, goal=[0.01])
    assert moved.positions.max() == pytest.approx(0.105, abs=0.002)


def test_the_service_gives_the_same_motion(lab):
    times, positions, quats = motion(0)
    served = lab.dmp.rollout(lab.dmp.fit(times, positions, quats), times, goal=np.ones(3))
    local = fit(times, positions, quats).rollout(times, goal=np.ones(3))
    assert_allclose(np.hstack(served), np.hstack([local.positions, local.quats_xyzw]), atol=1e-12)


@pytest.mark.parametrize(
    ("times", "positions", "message"),
    [
        ([0], [[0]], "at least two samples"),
        ([0, 0], [[0], [1]], "expected them to rise"),
        ([0, 1], [[0], [np.nan]], "finite numbers, got nan at index 1"),
        ([0, 1], [[0], [1], [2]], "expected shape"),
    ],
)
def test_bad_input_is_refused_alike_in_process_and_over_grpc(lab, times, positions, message):
    for fitter in (fit, lab.dmp.fit):
        with pytest.raises(InvalidInput, match=message):
            fitter(np.array(times, dtype=float), np.array(positions, dtype=float))

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.interpolate import BSpline, make_lsq_spline

from showhand.dmp import Dmp, Example, Obstacle, fit, fit_rhythm, fit_several
from showhand.model import quaternions
from showhand.model.arrays import minimum_jerk
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from tests.dmp.motions import SEEDS, TIMES, assert_same_turn, reach, stirring, wandering


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rollout_reproduces_what_was_shown_at_uneven_epoch_times(seed):
    shown = wandering(seed)
    motion = fit(shown.times + 1.8e9, shown.positions, shown.quats_xyzw).rollout(shown.times + 1.8e9)
    assert_allclose(motion.positions, shown.positions, atol=1e-5)
    assert_same_turn(motion.quats_xyzw, shown.quats_xyzw, 1e-4)


def test_the_weights_are_scipys_least_squares_spline():
    shown, knots = wandering(0, TIMES), np.clip(np.arange(-3, 23) / 19, 0, 1) * 2
    dmp = fit(TIMES, shown.positions, n_weights=20)
    assert_allclose(dmp.weights, make_lsq_spline(TIMES, shown.positions, knots).c[1:-1], atol=1e-5)
    spline, motion = BSpline(knots, np.vstack([dmp.start, dmp.weights, dmp.goal]), 3), dmp.rollout(TIMES)
    assert_allclose(motion.positions, spline(TIMES), atol=1e-12)
    assert_allclose(motion.velocities, spline(TIMES, 1), atol=1e-10)


@pytest.mark.parametrize(("samples", "n_weights", "share"), [(60, 300, 0.7), (400, 300, 0.4), (200_000, 50, 0.2)])
def test_noise_is_left_out_however_many_weights_there_are(samples, n_weights, share):
    times = np.linspace(0, 2, samples)
    clean = reach(times / 2, 0.2)[0]
    noisy = clean + np.random.default_rng(0).normal(0, 0.005, clean.shape)
    assert np.std(fit(times, noisy, n_weights=n_weights).rollout(times).positions - clean) < share * 0.005


def test_a_gap_is_bridged_smoothly():
    clean, kept = reach(bow=0.2)[0], (TIMES < 0.8) | (TIMES > 1.2)
    noisy = clean + np.random.default_rng(0).normal(0, 0.001, clean.shape)
    assert_allclose(fit(TIMES[kept], noisy[kept]).rollout(TIMES).positions, clean, atol=0.015)


@pytest.mark.parametrize("samples", [2, 3, 7])
def test_very_few_samples_are_all_passed(samples):
    shown = wandering(1, np.linspace(0, 3, samples))
    motion = fit(**vars(shown)).rollout(shown.times)
    assert_allclose(motion.positions, shown.positions, atol=1e-5)
    assert_same_turn(motion.quats_xyzw, shown.quats_xyzw, 1e-4)


def test_two_noisy_samples_that_all_but_coincide_start_no_swing():
    times = np.array([0, 0.5, 1, 1.001, 1.5, 2])
    motion = fit(times, (times + np.array([0, 0, 0.005, -0.005, 0, 0]))[:, None]).rollout(TIMES)
    assert_allclose(motion.positions[:, 0], TIMES, atol=0.005)


@pytest.mark.parametrize("degrees", [179, 200, 360, 900])
def test_a_long_turn_goes_the_way_that_was_shown(degrees):
    angles = np.radians(degrees) * minimum_jerk(TIMES / 2)
    dmp = fit(TIMES, np.zeros((401, 3)), quaternions.about_z(quaternions.wrapped(angles)))
    assert_same_turn(dmp.rollout(TIMES).quats_xyzw, quaternions.about_z(angles), 1e-3)
    further = dmp.rollout(TIMES, goal_quat_xyzw=quaternions.about_z(quaternions.wrapped(angles[-1] + 0.3)))
    assert np.trapezoid(further.angular_velocities[:, 2], TIMES) == pytest.approx(angles[-1] + 0.3, abs=1e-3)


def test_too_few_weights_for_a_turn_are_refused():
    with pytest.raises(InvalidInput, match="turns too fast for 2 weights"):
        fit(TIMES, np.zeros((401, 3)), quaternions.about_z(15 * TIMES), n_weights=2)


def hopping(phases, height=0.2):
    """Along x, with one narrow hop that a mean without alignment would flatten."""
    return np.column_stack([phases, 0 * phases, height * np.exp(-(((phases - 0.5) / 0.06) ** 2))])


def test_several_examples_are_aligned_before_they_are_averaged():
    pause = np.interp(TIMES, [0, 0.3, 1.3, 2], [0, 0.3, 0.3, 1])
    timings = [(TIMES / 2) ** 0.6, (TIMES / 2) ** 1.7, pause]
    dmp = fit_several([Example(TIMES * k, hopping(phases)) for k, phases in enumerate(timings, 1)], 100)
    motion = dmp.rollout(TIMES)
    assert (dmp.duration, dmp.averaged) == (pytest.approx(4), (0, 1, 2))
    assert_allclose(motion.positions, hopping(motion.positions[:, 0]), atol=0.005)
    assert np.sqrt(motion.variances).max() < 0.01


def test_the_variance_is_that_of_the_examples_where_they_differ():
    bows, tilts, examples = np.array([-0.02, 0, 0.01, 0.03]), np.array([0.1, -0.1, 0.05, 0]), []
    for k, (bow, tilt) in enumerate(zip(bows, tilts, strict=True)):
        points, quats = reach((TIMES / 2) ** (0.8 + 0.15 * k), bow)
        tilted = quaternions.multiply(quaternions.from_rotvec([tilt, 0, 0]), quats)
        examples.append(Example(TIMES, points, tilted * (-1) ** k))
    motion = fit_several(examples).rollout(TIMES)
    bowed = np.sin(np.pi * motion.positions[:, 0])
    assert_allclose(motion.positions[:, 1], bows.mean() * bowed, atol=2e-4)
    assert_allclose(np.sqrt(motion.variances[:, 1]), bows.std(ddof=1) * bowed, atol=5e-4)
    assert_allclose(np.sqrt(motion.variances[:, 3]), tilts.std(ddof=1), rtol=0.02)


def test_examples_at_different_objects_agree_in_their_frames():
    shown, frames = Pose(*reach(bow=0.2)), [Pose.upright([k, -k, 0], 2.0 * k) for k in range(3)]
    dmp = fit_several([Example(TIMES, *vars(frame @ shown).values(), frame) for frame in frames])
    assert_allclose(dmp.rollout(TIMES).positions, shown.position, atol=1e-3)
    assert dmp.variances.max() < 1e-8


@pytest.mark.parametrize("told", [{"within": 0.05}, {"obstacles": [Obstacle.ball([0.5, 0, 0], 0.05)]}])
def test_examples_on_different_sides_of_something_are_not_averaged(told):
    examples = [Example(TIMES, *reach(bow=bow)) for bow in (0.1, -0.1, 0.11, -0.12, 0.12)]
    assert fit_several(examples).rollout(TIMES).positions[200, 1] < 0.05
    dmp = fit_several(examples, **told)
    assert (dmp.averaged, dmp.rollout(TIMES).positions[200, 1]) == ((0, 2, 4), pytest.approx(0.11, abs=1e-3))


def test_turns_in_opposite_directions_are_not_averaged():
    points = reach()[0]
    turning = [Example(TIMES, points, quaternions.about_z(way * np.pi * points[:, 0])) for way in (1, -1, 1)]
    assert fit_several(turning).averaged == (0, 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rhythm_is_found_in_noisy_uneven_samples_at_a_wandering_tempo(seed):
    random = np.random.default_rng(seed)
    period, cycles = random.uniform(0.3, 3), random.uniform(4, 12)
    times = np.sort(random.uniform(0, period * cycles, 800))
    phases = times / period + 0.15 * np.sin(2 * np.pi * times / period / 5)
    points, quats = stirring(phases)
    dmp = fit_rhythm(Example(times, points + random.normal(0, 0.002, points.shape), quats))
    assert dmp.duration == pytest.approx(np.polyfit(phases, times, 1)[0], rel=0.01)
    motion, (truth, turned) = dmp.rollout(np.linspace(0, 2 * dmp.duration, 50)), stirring(np.linspace(0, 1, 500))
    apart = np.linalg.norm(motion.positions[:, None] - truth, axis=2)
    assert apart.min(axis=1).max() < 0.002
    assert_same_turn(motion.quats_xyzw, turned[apart.argmin(axis=1)], 0.02)


@pytest.mark.parametrize(
    "shape",
    [
        lambda turn: [0.03 * np.sin(turn), 0.1 * np.sin(2 * turn)],
        lambda turn: [0.1 * np.sin(turn), 0.004 * turn],
        lambda turn: [np.sin(turn) ** 3],
    ],
    ids=["a figure of eight", "wiping along a table", "one joint"],
)
def test_a_rhythm_goes_on_beyond_what_was_shown(shape):
    times = np.arange(1000) / 100
    points = np.column_stack(shape(2 * np.pi * times / 0.77))
    dmp = fit_rhythm(Example(times[:400], points[:400]))
    assert dmp.duration == pytest.approx(0.77, rel=1e-3)
    assert_allclose(dmp.rollout(times).positions, points, atol=0.02 * np.ptp(points))


def test_a_hand_that_wanders_does_not_make_a_rhythm_creep():
    times = np.arange(600) / 100
    points = stirring(times)[0] + np.outer(times + np.sin(times), [0.001, 0, 0])
    assert np.ptp(fit_rhythm(Example(times, points)).rollout(99 * times).positions[:, 0]) < 0.102


@pytest.mark.parametrize("travel", [0, 0.1, 0.4])
def test_the_rest_and_the_travel_before_and_after_a_rhythm_are_left_out(travel):
    times = np.arange(1200) / 100
    points, quats = stirring(np.clip(times - 3, 0, 6))
    away = minimum_jerk(np.clip((np.abs(times - 6) - 3) / 1.5, 0, 1))
    dmp = fit_rhythm(Example(times, points + np.outer(away, [travel, 0, travel]), quats))
    assert dmp.duration == pytest.approx(1, rel=0.01)
    assert np.ptp(dmp.rollout(TIMES).positions[:, 0]) == pytest.approx(0.1, rel=0.02)


@pytest.mark.parametrize(
    "points",
    [reach(bow=0.2)[0], np.ones((401, 2)), np.random.default_rng(0).normal(size=(401, 3)), stirring(0.6 * TIMES)[0]],
    ids=["a reach", "stillness", "noise", "one cycle"],
)
def test_a_motion_with_no_rhythm_is_refused(points):
    with pytest.raises(InvalidInput, match="found no rhythm"):
        fit_rhythm(Example(TIMES, points))


def test_gaussian_weights_give_the_forced_spring_that_scipy_integrates():
    weights = np.random.default_rng(0).normal(0, 0.1, (13, 6))

    def rates(phase, state):
        bases = np.exp(-0.5 * ((phase * 11 - np.arange(12)) / 0.8) ** 2)
        return np.append(state[6:], 12.5**2 * (bases @ weights[1:] / bases.sum() - state[:6]) - 25 * state[6:])

    spring = solve_ivp(rates, (0, 1), np.append(np.zeros(6), weights[0]), t_eval=TIMES / 2, rtol=1e-7).y[:6].T
    spring -= minimum_jerk(TIMES / 2)[:, None] * spring[-1]
    points, quats = reach()
    motion = Dmp(2.0, points[0], points[-1], None, quats[0], quats[-1], gaussian_weights=weights).rollout(TIMES)
    assert_allclose(motion.positions, points + spring[:, :3], atol=1e-3)
    turns = quaternions.from_rotvec(spring[:, 3:] + np.outer(points[:, 0] - 1, [0, 0, 1]))
    assert_same_turn(motion.quats_xyzw, quaternions.multiply(turns, quats[-1]), 2e-3)


@pytest.mark.parametrize("gap", [0.3, 3, 10, 30, 600])
def test_a_gap_of_any_length_sends_the_motion_nowhere_that_it_did_not_go(gap):
    shown, times = reach(bow=0.2)[0], TIMES + gap * (TIMES > 1)
    path = fit(times, shown).rollout(np.linspace(0, times[-1], 3000)).positions
    assert ((path > shown.min(axis=0) - 0.04) & (path < shown.max(axis=0) + 0.04)).all()


def test_noise_does_not_become_a_velocity_at_the_ends():
    times = np.linspace(0, 2, 2000)
    noisy = reach(times / 2)[0] + np.random.default_rng(0).normal(0, 0.001, (10, 2000, 3))
    speeds = [np.linalg.norm(fit(times, each).rollout(times).velocities[[0, -1]], axis=1) for each in noisy]
    assert np.median(speeds) < 0.06

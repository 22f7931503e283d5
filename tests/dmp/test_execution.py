import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.interpolate import BSpline

from showhand.dmp import Example, Limits, Obstacle, Via, fit, fit_rhythm, step
from showhand.model import quaternions
from showhand.model.errors import NoPlan
from showhand.model.pose import Pose
from tests.dmp.motions import TIMES, assert_same_turn, column, executed, reach, reaching, stirring, wandering


def at(time, **change):
    return lambda run: change if abs(run.time - time) < 1e-9 else {}


def test_steps_give_the_rollout():
    dmp, course = fit(**vars(wandering(0))), {"goal": [1, 0, 0], "via": [Via([0, 0, 0.5])], "duration": 2}
    runs, motion = executed(dmp.begin(**course), 500, 0.005), dmp.rollout(np.arange(501) * 0.005, **course)
    assert_allclose(column(runs, "position"), motion.positions, atol=1e-9)
    assert_allclose(column(runs, "angular_velocity"), motion.angular_velocities, atol=1e-8)
    assert column(runs, "done").argmax() == 400


def test_a_pushed_motion_obeys_the_springs_equation_as_scipy_integrates_it():
    shown, rate = wandering(2, TIMES), 25 / 2
    dmp = fit(TIMES, shown.positions, n_weights=10)
    spline = BSpline(np.clip(np.arange(-3, 13) / 9, 0, 1) * 2, np.vstack([dmp.start, dmp.weights, dmp.goal]), 3)

    def acceleration(time, position, velocity, anchor):
        forcing = spline(time, 2) + 2 * rate * spline(time, 1) + rate**2 * (spline(time) - dmp.goal) if time <= 2 else 0
        return rate**2 * (anchor - position) - 2 * rate * velocity + forcing

    def rates(time, state):
        position, velocity, anchor = state.reshape(3, 3)
        return np.concatenate([velocity, acceleration(time, position, velocity, anchor), rate * (dmp.goal - anchor)])

    position, velocity = np.array([0.3, 0.2, 0.1]), np.array([1.0, 0, -1])
    anchor = (spline(0.5, 2) - acceleration(0.5, position, velocity, 0)) / rate**2
    solved = solve_ivp(
        rates, (0.5, 2), np.concatenate([position, velocity, anchor]), t_eval=TIMES[110::10], rtol=1e-9, atol=1e-11
    )
    runs = executed(dmp.begin(), 40, 0.05, at(0.5, position=position, velocity=velocity))[11:]
    assert_allclose(np.hstack([column(runs, "position"), column(runs, "velocity")]), solved.y[:6].T, atol=1e-6)


@pytest.mark.parametrize("when", [0, 1, 1.95, 2.5])
def test_a_goal_that_jumps_is_reached_without_a_jolt(when):
    goal, turned = [0.9, 0.2, 0], quaternions.from_rotvec([1, 0, 1])
    runs = executed(reaching().begin(), 2000, 0.002, at(when, goal=goal, goal_quat_xyzw=turned))
    arrived = next(run for run in runs if run.done and run.time > when + 1e-3)
    assert_allclose(arrived.position, goal, atol=1e-4)
    assert_same_turn(arrived.quat_xyzw, turned, 2e-4)
    assert arrived.time < max(2.01, when + 1.2)
    accelerations = np.diff(column(runs, "position"), 2, axis=0) / 0.002**2
    assert np.abs(np.diff(accelerations, axis=0)).max() < 1
    assert np.abs(np.diff(column(runs, "angular_velocity"), axis=0)).max() < 0.1


def test_the_size_of_a_step_does_not_change_the_motion():
    fine, coarse = (executed(reaching().begin(), n, 1.2 / n, at(0.8, goal=[0, 1, 0]))[-1] for n in (300, 3))
    assert_allclose(fine.position, coarse.position, atol=1e-9)


@pytest.mark.parametrize("told_always", [True, False])
def test_a_goal_on_a_conveyor_is_met_and_kept_up_with(told_always):
    belt = np.array([0, 0.1, 0])

    def sighting(run):
        return {"goal": [1, 0, 0] + belt * run.time, "goal_velocity": belt} if told_always or not run.time else {}

    runs = executed(reaching().begin(), 150, 0.02, sighting)[100:]
    runs += executed(runs[-1], 50, 0.02, at(3, goal_quat_xyzw=quaternions.IDENTITY))
    assert_allclose(column(runs, "position"), np.outer(column(runs, "time"), belt) + np.eye(3)[0], atol=1e-4)
    assert_allclose(runs[0].velocity, belt, atol=1e-3)


@pytest.mark.parametrize("course", [{}, {"goal": [1, 0, 0.2]}])
def test_the_goal_follows_an_object_that_turns_on_and_on(course):
    def turning(run):
        return {"frame": Pose.upright(yaw=4 * min(run.time, 1))}

    runs = executed(reaching().begin(**course), 150, 0.02, turning)
    assert_allclose(runs[-1].position, [np.cos(4), np.sin(4), course.get("goal", [0] * 3)[2]], atol=1e-4)
    assert np.trapezoid(column(runs, "angular_velocity")[:, 2], dx=0.02) == pytest.approx(5, abs=0.01)


def test_a_moved_goal_keeps_to_the_limits_obstacles_and_via_points():
    ball, via, limits = Obstacle.ball([0.75, 0.1, 0], 0.06), Via([0.5, 0, 0.05], 0.5), Limits(0.5, 0.6)
    run = reaching().begin(obstacles=[ball], via=[via], limits=limits)
    runs = executed(run, 2000, 0.01, at(1.2, goal=[1.3, 0.3, 0]))
    points = column(runs, "position")
    assert_allclose(points[-1], [1.3, 0.3, 0], atol=1e-4)
    assert np.linalg.norm(points - via.position, axis=1).min() < 0.5 * 0.005
    assert points[:, 0].max() < 1.34
    assert np.linalg.norm(points - [0.75, 0.1, 0], axis=1).min() >= 0.06
    assert np.abs(np.diff(points, axis=0)).max() <= 0.5 * 0.01
    assert np.abs(np.diff(points, 2, axis=0)).max() <= 0.6 * 0.01**2


@pytest.mark.parametrize(
    ("course", "message"),
    [
        ({"obstacles": [Obstacle.ball([1, 1, 0], 0.1)]}, "the goal lies within obstacle 0"),
        ({"limits": Limits(upper=[2, 0.5, 2])}, "dimension 1 would pass its upper limit"),
    ],
)
def test_a_goal_that_cannot_be_reached_is_refused_and_the_old_one_stands(course, message):
    run = step(reaching().begin(**course), 1)
    with pytest.raises(NoPlan, match=message):
        step(run, 0.01, goal=[1, 1, 0])
    assert_allclose(step(run, 1).position, [1, 0, 0], atol=1e-9)


def test_a_goal_that_moves_on_is_not_followed_past_a_limit():
    run = step(reaching().begin(limits=Limits(upper=2)), 9, goal=[1, 0, 0], goal_velocity=[0.1, 0, 0])
    with pytest.raises(NoPlan, match="cannot go on: dimension 0 would pass its upper limit"):
        step(run, 2)


def test_a_turned_tool_comes_back():
    run = step(step(reaching().begin(), 0.5), 1e-9, quat_xyzw=quaternions.POINTING_DOWN)
    assert_same_turn(run.quat_xyzw, quaternions.POINTING_DOWN)
    assert_same_turn(step(run, 1.5).quat_xyzw, reach()[1][-1], 1e-4)


def test_stirring_follows_a_pot_that_is_moved():
    dmp = fit_rhythm(Example(2 * TIMES, *stirring(2 * TIMES)))
    runs = executed(dmp.begin(duration=5), 500, 0.01, at(1.5, goal=[0.5, 0.2, 0.1]))
    assert_allclose(column(runs, "position")[400:], stirring(np.linspace(4, 5, 101))[0] + [0, 0.2, 0], atol=2e-4)
    assert np.abs(np.diff(column(runs, "velocity"), axis=0)).max() < 0.06
    assert column(runs, "done").argmax() == 500


def test_a_frames_quaternion_may_flip_its_sign():
    dmp, frame = fit_rhythm(Example(2 * TIMES, *stirring(2 * TIMES))), Pose.upright(yaw=3)
    run, flipped = dmp.begin(frame=frame), Pose(frame.position, -frame.quat_xyzw)
    assert_same_turn(step(run, 0.3, frame=flipped).quat_xyzw, step(run, 0.3).quat_xyzw)


def test_a_goal_that_a_noisy_sensor_gives_is_reached_in_the_end():
    noise = iter(np.random.default_rng(0).normal(0, 0.002, (200, 3)))
    runs = executed(reaching().begin(), 200, 0.02, lambda _: {"goal": next(noise) + np.eye(3)[0]})
    arrived = next(run for run in runs if run.done)
    assert 2 <= arrived.time < 3
    assert_allclose(arrived.position, [1, 0, 0], atol=0.003)

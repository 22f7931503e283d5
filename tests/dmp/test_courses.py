import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from showhand.dmp import Course, Example, Leg, Limits, Obstacle, Via, chain, fit, fit_rhythm
from showhand.model import quaternions
from showhand.model.arrays import minimum_jerk
from showhand.model.errors import InvalidInput, NoPlan
from showhand.model.pose import Pose
from tests.dmp.motions import SEEDS, TIMES, assert_same_turn, reach, reaching, spins_of, stirring, wandering
from tests.factories import block, jar

FINE = np.linspace(0, 2, 4001)


def room_from(obstacle, points):
    """Beyond its clearance, and negative inside it."""
    pose, half = obstacle.pose_in_world, obstacle.size / 2
    local = np.abs(Rotation.from_quat(pose.quat_xyzw).inv().apply(points - pose.position))
    beyond = np.column_stack([np.hypot(*local.T[:2]), local[:, 2]]) - half[1:] if obstacle.is_cylinder else local - half
    outside = np.linalg.norm(np.maximum(beyond, 0), axis=1)
    return (outside + np.minimum(beyond.max(axis=1), 0)).min() - obstacle.clearance


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rollout_starts_and_ends_where_and_as_fast_as_it_is_told(seed):
    other, (v0, v1, w0, w1) = wandering(seed + 100), np.random.default_rng(seed).normal(0, 0.5, (4, 3))
    ends, turns = other.positions[[0, -1]], other.quats_xyzw[[0, -1]]
    course = {"start": ends[0], "goal": ends[1], "start_quat_xyzw": turns[0], "goal_quat_xyzw": turns[1]}
    course |= {"start_velocity": v0, "final_velocity": v1, "start_angular_velocity": w0, "final_angular_velocity": w1}
    motion = fit(**vars(wandering(seed))).rollout(FINE, **course)
    assert_allclose(motion.positions[[0, -1]], ends, atol=1e-9)
    assert_same_turn(motion.quats_xyzw[[0, -1]], turns)
    assert_allclose([*motion.velocities[[0, -1]], *motion.angular_velocities[[0, -1]]], [v0, v1, w0, w1], atol=1e-8)
    assert_allclose(motion.velocities, np.gradient(motion.positions, FINE, axis=0, edge_order=2), atol=1e-3)
    between = (motion.angular_velocities[1:] + motion.angular_velocities[:-1]) / 2
    assert_allclose(between, spins_of(FINE, motion.quats_xyzw), atol=2e-3)


def test_a_goal_near_the_start_blows_nothing_up():
    loop = 0.1 * np.sin(np.pi * TIMES / 2) ** 2 + 1e-6 * TIMES
    for goal in (0.01, -0.01):
        assert np.abs(fit(TIMES, loop[:, None]).rollout(TIMES, goal=[goal]).positions[:, 0] - loop).max() < 0.0101


@pytest.mark.parametrize("share", [0.9, 0.3, 0.01, 0, -0.5, 3])
def test_a_goal_that_comes_closer_is_not_overshot(share):
    early, late = minimum_jerk(np.minimum(TIMES / 0.8, 1)), minimum_jerk(np.maximum(TIMES - 1, 0))
    dmp = fit(TIMES, np.column_stack([early, -late]), quaternions.about_z(early))
    motion = dmp.rollout(TIMES, goal=[share, -share], goal_quat_xyzw=quaternions.about_z(share))
    for values in (*(motion.positions * [1, -1]).T, quaternions.yaw(motion.quats_xyzw)):
        assert min(0, share) - 1e-3 < values.min() <= values.max() < max(0, share) + 1e-3


@pytest.mark.parametrize("seconds", [0.01, 2, 500])
def test_position_and_orientation_stay_in_step(seconds):
    motion = reaching().rollout(TIMES * seconds, goal=[2, 0, 0], goal_quat_xyzw=quaternions.about_z(0.5))
    assert_allclose(quaternions.yaw(motion.quats_xyzw) / 0.5, motion.positions[:, 0] / 2, atol=1e-3)


def test_after_its_duration_a_motion_comes_to_rest_at_its_goal():
    motion = reaching().rollout(FINE, duration=1, final_velocity=[0, 0.2, 0])
    assert_allclose(motion.positions[[2000, -1]], [[1, 0, 0]] * 2, atol=1e-8)
    assert_allclose(motion.velocities[[2000, 2001, -1], 1], [0.2, 0.2, 0], atol=1e-3)


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_a_motion_turns_with_its_object(seed):
    shown, other = wandering(seed), wandering(seed + 100)
    was, now = (Pose(other.positions[k], other.quats_xyzw[k]) for k in (0, -1))
    carry, goal = now @ was.inverse(), Pose(other.positions[99], other.quats_xyzw[99])
    dmp, moved = fit(shown.times, shown.positions, shown.quats_xyzw, frame=was), carry @ goal
    expected = carry @ Pose(shown.positions, shown.quats_xyzw)
    assert_allclose(dmp.rollout(shown.times, frame=now).positions, expected.position, atol=1e-5)
    before = dmp.rollout(TIMES, frame=was, goal=goal.position, goal_quat_xyzw=goal.quat_xyzw)
    after = dmp.rollout(TIMES, frame=now, goal=moved.position, goal_quat_xyzw=moved.quat_xyzw)
    expected = carry @ Pose(before.positions, before.quats_xyzw)
    assert_allclose(after.positions, expected.position, atol=1e-9)
    assert_same_turn(after.quats_xyzw, expected.quat_xyzw)


@pytest.mark.parametrize("n_weights", [2, 50, 300])
def test_via_points_are_passed_and_the_ends_are_left_alone(n_weights):
    dmp, tilted = fit(TIMES, *reach(), n_weights), quaternions.from_rotvec([0.5, 0, 0])
    plain = dmp.rollout(FINE)
    motion = dmp.rollout(FINE, via=[Via([0.1, 0.1, 0], 0.25, tilted), Via([0.8, 0, 0.1])])
    assert_allclose(motion.positions[1000], [0.1, 0.1, 0], atol=1e-9)
    assert_same_turn(motion.quats_xyzw[1000], tilted)
    assert np.linalg.norm(motion.positions - [0.8, 0, 0.1], axis=1).min() < 1e-9
    assert np.abs(motion.positions - plain.positions).max() < 0.11
    for name in ("positions", "velocities", "quats_xyzw", "angular_velocities"):
        assert_allclose(getattr(motion, name)[[0, -1]], getattr(plain, name)[[0, -1]], atol=1e-8)


def test_via_points_out_of_order_are_refused():
    with pytest.raises(InvalidInput, match="via: expected phases in order"):
        reaching().rollout(TIMES, via=[Via([0, 0, 0], 0.6), Via([0, 0, 0], 0.4)])


@pytest.mark.parametrize(("metres", "seconds"), [(1, 1), (0.01, 100), (1000, 0.01)])
def test_a_ball_dead_ahead_is_passed_closely_at_any_scale_with_no_gains(metres, seconds):
    ball = Obstacle.ball([0.5 * metres, 0], 0.1 * metres)
    points = fit(TIMES, reach()[0][:, :2] * metres).rollout(FINE * seconds, obstacles=[ball]).positions / metres
    assert 0.1 <= np.linalg.norm(points - [0.5, 0], axis=1).min() < 0.102
    assert np.abs(points[:, 1]).max() < 0.105
    assert_allclose(points[[0, -1]], [[0, 0], [1, 0]], atol=1e-9)


@pytest.mark.parametrize(
    "obstacles",
    [
        [Obstacle(Pose.upright([0.5, 0, 0], 0.7), [1e-5, 0.4, 0.4])],
        [Obstacle.ball([0.5, y, z], 0.08) for y in (-0.1, 0, 0.1) for z in (-0.1, 0, 0.1)],
        [Obstacle.around(jar("pot", 0.5, 0), 0.01), Obstacle.around(block("table", 0.5, 0, -1.001, (4, 4, 1)))],
        [Obstacle.ball([0.9, 0, 0], 0.09), Obstacle.ball([0.1, 0, 0], 0.09)],
    ],
    ids=["a thin slanted wall", "a wall of balls", "a pot on a table", "close to both ends"],
)
def test_obstacles_that_trap_a_force_field_are_passed(obstacles):
    points = reaching().rollout(FINE, obstacles=obstacles).positions
    assert min(room_from(each, points) for each in obstacles) >= 0
    assert np.abs(points[:, 1:]).max() < 0.3


@pytest.mark.parametrize("seed", SEEDS)
def test_clutter_is_passed_on_the_way_through_a_via_point(seed):
    random, dmp, via = np.random.default_rng(seed), reaching(), Via([0.5, 0.05, 0], 0.5)
    places = zip(random.choice([0.22, 0.3, 0.7, 0.78], 6), *random.normal(0, 0.05, (2, 6)), strict=True)
    poses = [Pose(np.array(place), quaternions.normalized(random.normal(size=4))) for place in places]
    clutter = [
        Obstacle(pose, np.repeat(random.uniform(0.02, 0.12, 2), [2, 1]), 0.01, k % 2 == 0)
        for k, pose in enumerate(poses)
    ]
    points = dmp.rollout(FINE, obstacles=clutter, via=[via]).positions
    assert min(room_from(each, points) for each in clutter) >= 0
    assert_allclose(points[[0, 2000, -1]], [[0, 0, 0], via.position, [1, 0, 0]], atol=1e-8)


def test_a_motion_may_slide_on_a_table_and_end_against_a_box():
    table, box = Obstacle(Pose.upright([0, 0, -0.5]), [9, 9, 1]), Obstacle(Pose.upright([1.1, 0, 0]), [0.2, 1, 1])
    obstacles = [table, box, Obstacle(Pose.upright([0.5, 0, 0]), [0.1, 0.1, 1], is_cylinder=True)]
    points = reaching().rollout(FINE, obstacles=obstacles).positions
    assert min(room_from(each, points) for each in obstacles) > -1e-5
    assert (np.abs(points[:, 1:]).max(axis=0) < [0.052, 1e-3]).all()


def test_an_obstacle_off_the_path_changes_nothing():
    motion = reaching().rollout(TIMES, obstacles=[Obstacle.ball([0.5, 0.11, 0], 0.1)])
    assert_allclose(motion.positions, reaching().rollout(TIMES).positions, atol=1e-12)


CAGE = [Obstacle(Pose.upright(np.eye(3)[0] + side * 0.1 * x), 0.25 - 0.2 * x) for x in np.eye(3) for side in (1, -1)]


@pytest.mark.parametrize(
    ("course", "message"),
    [
        ({"obstacles": [Obstacle.ball([0, 1, 0], 0.1), Obstacle.ball([1, 0, 0], 0.1)]}, "goal lies within obstacle 1"),
        ({"obstacles": [Obstacle.around(block("a", 0, 0, -0.02))]}, "the start lies within obstacle 0"),
        ({"obstacles": CAGE}, "found no way round"),
        ({"limits": Limits(upper=[0.9, 1, 1])}, "dimension 0 would pass its upper limit by 0.1"),
        ({"limits": Limits(velocity=1), "final_velocity": [2, 0, 0]}, "final_velocity is at or beyond the limit"),
    ],
)
def test_a_course_that_cannot_be_met_says_why(course, message):
    with pytest.raises(NoPlan, match=message):
        reaching().rollout(TIMES, **course)


@pytest.mark.parametrize("seed", SEEDS[:3])
@pytest.mark.parametrize(("order", "name"), [(1, "velocity"), (2, "acceleration"), (3, "jerk")])
def test_a_motion_is_slowed_just_enough_for_each_limit(seed, order, name):
    dmp, bounds = fit(**vars(wandering(seed))), np.array([0.1, 0.05, 0.2])
    motion = dmp.rollout(FINE + 7, limits=Limits(**{name: bounds}))
    rates = np.diff(motion.positions, order, axis=0) / np.diff(motion.times)[0] ** order
    assert 0.99 < (np.abs(rates) / bounds).max() <= 1
    assert motion.times[0] == 7
    assert_allclose(motion.positions, dmp.rollout(FINE).positions, atol=1e-12)


def test_slowing_keeps_the_velocities_that_were_asked_for():
    limits = Limits(0.3, 0.2)
    motion = reaching().rollout(FINE, limits=limits, start_velocity=[0, 0.25, 0], final_velocity=[0.2, 0, 0])
    assert_allclose(motion.velocities[[0, -1]], [[0, 0.25, 0], [0.2, 0, 0]], atol=1e-9)
    accelerations = np.gradient(motion.velocities, motion.times, axis=0)
    assert 0.97 < np.abs([motion.velocities / 0.3, accelerations / 0.2]).max() <= 1


def test_turning_has_a_limit_of_its_own():
    assert 0.199 < reaching().rollout(TIMES, limits=Limits(angular_speed=0.2)).angular_velocities.max() <= 0.2


def test_a_motion_within_its_limits_is_not_hastened():
    assert_allclose(reaching().rollout(TIMES, limits=Limits(9, 9, 99, -1, np.inf)).times, TIMES)


def test_a_rhythm_takes_a_new_centre_size_and_period_and_is_joined_from_anywhere():
    dmp, times = fit_rhythm(Example(2 * TIMES, *stirring(2 * TIMES))), 3 * TIMES
    start = {"start": [0, 0, 0], "start_velocity": [0, 0, 0], "start_quat_xyzw": quaternions.about_z(1)}
    motion = dmp.rollout(times, goal=[0, 0, 0.3], amplitude=2, period=1.5, **start)
    points, quats = stirring(times / 1.5)
    assert_allclose([motion.positions[0], motion.velocities[0]], 0, atol=1e-12)
    assert_same_turn(motion.quats_xyzw[0], start["start_quat_xyzw"])
    assert_allclose(motion.positions[200:], 2 * (points[200:] - [0.5, 0, 0.1]) + [0, 0, 0.3], atol=5e-4)
    assert_same_turn(motion.quats_xyzw[200:], quats[200:], 1e-3)
    assert 0.095 < np.abs(dmp.rollout(times, limits=Limits(0.1)).velocities).max() <= 0.1


def test_a_chain_has_no_jolt():
    rhythm = Leg(fit_rhythm(Example(2 * TIMES, *stirring(2 * TIMES))), Course(duration=1.3))
    first, last = (Leg(fit(**vars(wandering(seed))), Course(duration=2.0005)) for seed in (0, 1))
    motion = chain([first, rhythm, Leg(reaching(), Course(final_velocity=[0.3, 0, 0])), last], 1e-4)
    assert motion.times[-1] == pytest.approx(7.301)
    assert_allclose(
        motion.positions[[20_005, 53_005, -1]], [first.primitive.goal, [1, 0, 0], last.primitive.goal], atol=1e-9
    )
    assert_allclose(motion.velocities[53_005], [0.3, 0, 0], atol=1e-9)
    velocities = np.diff(motion.positions, axis=0) / np.diff(motion.times)[:, None]
    for rates in (velocities, spins_of(motion.times, motion.quats_xyzw)):
        assert np.abs(np.diff(rates, axis=0)).max() < 0.01


def hop(phases):
    along = minimum_jerk(np.clip(phases, 0, 1))
    return np.column_stack([0.5 * along, 0 * along, 0.1 * np.sin(np.pi * along)])


@pytest.mark.parametrize("waits", [0.0, 0.6])
def test_a_new_goal_does_not_drag_the_tool_where_it_rested(waits):
    motion = fit(TIMES, shown := hop((TIMES / 2 - waits) / 0.4)).rollout(TIMES, goal=[0.5, 0.2, 0])
    resting = motion.positions[shown[:, 2] < 1e-9]
    assert np.minimum(np.abs(resting[:, 1]), np.abs(resting[:, 1] - 0.2)).max() < 1e-3


def test_a_descent_stays_upright_over_a_new_goal():
    moves = [(0, 0, 0.15), (0.4, 0, 0), (0, 0, -0.15)]
    shown = sum(np.outer(minimum_jerk(np.clip(1.5 * TIMES - k, 0, 1)), move) for k, move in enumerate(moves))
    descent = fit(TIMES, shown).rollout(TIMES, goal=[0, 0.4, 0]).positions[TIMES > 4 / 3]
    assert np.linalg.norm(descent[:, :2] - [0, 0.4], axis=1).max() < 0.01


@pytest.mark.parametrize(
    "points",
    [
        [(0.25, 0.1, 0.1), (0.25, -0.1, 0.1)],
        [(0.5, 0, 0.05), (0.5, 0, 0.15)],
        [(0.4, 0.1, 0.1), (0.1, 0.1, 0.1)],
        [(0.6, 0, 0)],
    ],
)
def test_via_points_with_no_phase_are_passed_without_loops(points):
    path = fit(TIMES, shown := hop(TIMES / 2)).rollout(FINE, via=[Via(point) for point in points]).positions
    assert max(np.linalg.norm(path - point, axis=1).min() for point in points) < 1e-3
    given = np.vstack([shown, points])
    assert ((path > given.min(axis=0) - 0.05) & (path < given.max(axis=0) + 0.05)).all()


def test_with_no_frame_a_motion_is_where_it_was_shown():
    dmp = fit(TIMES, shown := hop(TIMES / 2), frame=Pose.upright([0.5, 0.3, 0], 1.57))
    assert_allclose(dmp.rollout(TIMES).positions, shown, atol=1e-4)
    assert_allclose(dmp.begin().position, shown[0], atol=1e-9)


def test_a_detour_keeps_within_the_bounds():
    course = {"obstacles": [Obstacle.ball([0.5, 0, 0.01], 0.05)], "limits": Limits(lower=[-1, -1, -0.001])}
    path = reaching().rollout(FINE, **course).positions
    assert path[:, 2].min() >= -0.001
    assert room_from(course["obstacles"][0], path) > 0


def test_a_start_velocity_carries_a_slow_motion_no_further_than_a_brisk_one():
    brisk, slow = (reaching().rollout(k * FINE, start_velocity=[0, 0, -0.2]).positions[:, 2].min() for k in (1, 4))
    assert slow == pytest.approx(brisk, rel=0.1)


@pytest.mark.parametrize(("shown", "goal", "turned"), [(170, -20, -20), (170, -170, 190), (200, 0, 0), (720, 30, 750)])
def test_a_new_orientation_is_reached_without_a_needless_full_turn(shown, goal, turned):
    dmp = fit(TIMES, reach()[0], quaternions.about_z(np.radians(shown) * minimum_jerk(TIMES / 2)))
    spins = dmp.rollout(FINE, goal_quat_xyzw=quaternions.about_z(np.radians(goal))).angular_velocities
    assert np.degrees(np.trapezoid(spins[:, 2], FINE)) == pytest.approx(turned, abs=0.5)


@pytest.mark.parametrize("far", [0.1, 1e5])
def test_a_primitive_that_stood_still_goes_smoothly_to_any_goal(far):
    motion = fit(TIMES, np.zeros((len(TIMES), 1))).rollout(TIMES, goal=[far])
    assert_allclose(motion.positions[:, 0] / far, minimum_jerk(TIMES / 2), atol=2e-3)

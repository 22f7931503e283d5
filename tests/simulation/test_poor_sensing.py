"""The simulated camera's flaws, and what the tracker and the scoop make of them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from showhand.client import read_lesson
from showhand.driver.simulated_camera import SimulatedCamera
from showhand.kinematics.arm import arm_with
from showhand.kinematics.collision import Obstacles
from showhand.model import quaternions
from showhand.model.plan import RunStatus
from showhand.model.pose import Pose
from showhand.model.sensing import POOR, USUAL, Sensing
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.planning.planner import make_plan
from showhand.predicates import Tracker, state_of
from showhand.skills import learn
from tests.factories import PANDA, SCOOP, block, jar, kitchen, mark, scene, scooping_twice, strokes

PILE = scene(block("a", 0.4, 0), block("b", 0.4, 0, 0.04, yaw=3.1), jar("pan", 0, 0.5))


def idle(seconds):
    times = np.arange(30 * seconds) / 30
    return Trajectory(times, np.tile([0.3, 0, 0.4], (len(times), 1)))


def filmed(staged, sensing, seed, samples, shift_at=lambda time: 0.0):
    """The scene as described, and the samples with sightings of it."""
    camera, poses = SimulatedCamera(staged, sensing, seed), [thing.pose_in_world for thing in staged.objects]
    places, quats = np.array([pose.position for pose in poses]), np.array([pose.quat_xyzw for pose in poses])
    frames = [camera.look(time, Pose(places + shift_at(time), quats)) for time in samples.times]
    rows = {name: np.array([frame[name] for frame in frames]) for name in staged.names}
    return camera.described, replace(samples, objects={name: Pose(r[:, :3], r[:, 3:]) for name, r in rows.items()})


def worlds(described, samples, batch=15):
    tracker = Tracker(World(described))
    for part in samples.chunks(batch):
        tracker.update(part)
        yield part.times[-1], tracker.world


def test_the_camera_has_the_noise_bias_and_bursts_that_it_is_given():
    seen = filmed(scene(block("a", 0.4, 0)), POOR, 0, idle(200))[1].objects["a"]
    hidden = np.isnan(seen.position[:, 0])
    assert hidden.mean() == pytest.approx(0.2, abs=0.05)
    assert hidden.sum() / np.count_nonzero(hidden[1:] > hidden[:-1]) > 6
    assert_allclose(seen.position[~hidden].std(axis=0), 0.005, rtol=0.05)
    assert_allclose(quaternions.to_rotvec(seen.quat_xyzw[~hidden]).std(axis=0), np.radians(3), rtol=0.05)
    assert np.linalg.norm(seen.position[~hidden].mean(axis=0) - [0.4, 0, 0]) == pytest.approx(0.005, abs=3e-4)


def test_a_sighting_is_late_by_the_lag():
    late = Sensing(0, 0, 0, 0, 0.1, 0).scaled(2)
    samples = filmed(scene(block("a", 0.4, 0)), late, 0, idle(1), lambda time: time)[1]
    assert_allclose(samples.objects["a"].position[:, 1], np.maximum(samples.times - 0.2, 0), atol=1e-9)


def test_the_gateway_is_told_wrong_sizes_drawn_from_the_seed_and_the_truth_keeps_the_right_ones(lab):
    staged, ratios = PILE.updated(mark("x", 0.5, 0.2)), []
    with lab.gateway.lease("a test") as lease:
        for seed in (1, 1, 2):
            lab.simulated_arm.reset(lease, staged, seed, POOR)
            told, true = lab.gateway.observe().scene, lab.simulated_arm.truth().world.scene
            ratios.append(np.array([told[name].size / true[name].size for name in PILE.names]))
    assert_allclose(abs(np.array(ratios) - 1), 0.1)
    assert_array_equal(ratios[0], ratios[1])
    assert not np.array_equal(ratios[0], ratios[2])
    assert_array_equal(true["pan"].size, staged["pan"].size)
    assert (told["pan"].size[0], told["x"].radius) == (told["pan"].size[1], staged["x"].radius)


@pytest.mark.parametrize("seed", range(4))
def test_things_at_rest_keep_their_facts_and_places_and_stand_on_the_table(seed):
    first, *rest = (world for time, world in worlds(*filmed(PILE, POOR, seed, idle(30))) if time > 4)
    for world in rest:
        assert state_of(world) == state_of(World(PILE))
        for before, now in ((first.scene[name].pose_in_world, world.scene[name].pose_in_world) for name in PILE.names):
            assert np.linalg.norm(now.position - before.position) < 0.003
            assert quaternions.angle_between(now.quat_xyzw, before.quat_xyzw) < np.radians(2)
    pan = rest[-1].scene["pan"].pose_in_world
    assert (pan.position[2], *pan.quat_xyzw[:2]) == (0, 0, 0)


@pytest.mark.parametrize(("sensing", "metres", "within"), [(USUAL, 0.008, 0.5), (POOR, 0.02, 1), (POOR, 0.2, 1)])
@pytest.mark.parametrize("batch", [2, 15])
def test_a_real_move_is_followed_quickly(sensing, metres, within, batch):
    step = np.array([0, metres, 0])
    seen = filmed(scene(block("a", 0.4, 0)), sensing, 3, idle(7), lambda time: step * (time >= 5))
    places = [(time, world.scene["a"].pose_in_world.position) for time, world in worlds(*seen, batch)]
    before = [place for time, place in places if time < 5][-1]
    after = np.array([place for time, place in places if time > 5 + within - 0.04])
    assert np.linalg.norm(after - before - step, axis=1).max() < sensing.position_noise


def test_a_camera_that_repeats_its_frames_is_not_taken_for_a_sharp_one():
    described, samples = filmed(scene(block("a", 0.4, 0)), replace(POOR, dropouts=0), 0, idle(30))
    slow = replace(samples, objects={"a": samples.objects["a"][np.arange(len(samples)) // 3 * 3]})
    places = [world.scene["a"].pose_in_world.position for time, world in worlds(described, slow) if time > 6]
    assert np.ptp(places, axis=0).max() < 0.004


@pytest.mark.parametrize(("radius", "height", "load"), [(1.1, 0.06, "rice"), (0.9, 0.06, "rice"), (1.1, 0.078, "")])
def test_a_shallow_dip_is_seen_in_a_pot_of_another_size_and_a_look_inside_is_no_dip(radius, height, load):
    true, above = jar("bag", 0.45, 0.2, rice=45), (0.45, 0.2, 0.2, 0, 0)  # its surface is at 0.066
    path = strokes(above, above, above, (0.45, 0.2, height, 0, 0), above)
    samples = filmed(scene(true), POOR, 0, path)[1]
    *_, (_, world) = worlds(scene(replace(true, size=true.size * [radius, radius, 1]), tool=SCOOP), samples)
    assert world.load == load


@pytest.mark.parametrize("height", [0.8, 1.2])
def test_a_dip_keeps_off_the_floor_and_under_the_surface_wherever_the_rim_is_said_to_be(lab, height):
    skills, true = learn([scooping_twice()]), kitchen().updated(jar("bag", 0.45, 0.2, rice=26))
    told = true.updated(replace(true["bag"], size=true["bag"].size * [0.9, 0.9, height]))
    plan = make_plan("amount(pan, rice) = 3", World(told), skills, PANDA)
    lab.set_scene(true)
    with lab.gateway.lease("a test") as lease, lab.gateway.runs.loaded(lease, "r", plan) as run:
        list(map(run.step, range(len(plan.steps))))
    assert lab.judge(plan.goal).faults == ()


def test_a_dip_is_turned_to_give_a_tall_neighbour_more_room_than_the_pot_itself_leaves():
    skills, post = learn([scooping_twice()]), block("post", 0.3, 0.3, size=(0.05, 0.05, 0.35), fixed=True)
    wide_of_it = Obstacles(arm_with(PANDA, SCOOP), scene(post, tool=SCOOP), 0.035, table=False)
    plans = [
        make_plan("amount(pan, rice) = 1", World(kitchen().updated(*more)), skills, PANDA) for more in ([], [post])
    ]
    assert [wide_of_it.clear(plan.steps[0].motions[-1].joints) for plan in plans] == [False, True]


def test_a_lesson_is_taught_and_solved_with_poor_sensing_and_no_false_alarm(lab):
    soil = read_lesson("soil")
    (task,) = lab.run_lesson(replace(soil, takes=soil.takes[1:2], tasks=soil.tasks[-1:], sensing=POOR), seed=1000).tasks
    assert (task.verdict.faults, task.run.status, task.run.replans) == ((), RunStatus.SUCCEEDED, ())

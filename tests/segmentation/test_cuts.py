from dataclasses import replace

import numpy as np
import pytest

from benchmarks.figures import SHARED_DATA
from benchmarks.labelled import grating, hand_pick_place, matches, mean_f1, peeling
from showhand.model import quaternions
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory
from showhand.segmentation import segment
from tests.segmentation.strokes import TIMES, cut_times, mistakes, scooping, stroke

needs_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="the public data in ../shared/data is absent")


def three_strokes(times=TIMES):
    return sum(stroke(2 * i, 2 * i + 2, move, times) for i, move in enumerate(0.3 * np.eye(3)))


def tremor(seed=0):
    return np.random.default_rng(seed).normal(0, 0.0005, (len(TIMES), 3))


@pytest.mark.parametrize("seed", range(10))
def test_scooping_is_cut_wherever_strokes_meet_and_seldom_elsewhere(seed):
    recording, meetings = scooping(seed)
    missed, stray = mistakes(cut_times(recording), meetings)
    assert missed == 0
    assert stray <= 2


@pytest.mark.parametrize("scale", [1e-3, 39.37, 1e3])
def test_units_frame_clock_and_quaternion_signs_do_not_move_the_cuts(scale):
    recording, _ = scooping(0)
    turn = quaternions.from_rotvec([0.3, -1.0, 2.0])
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(recording), 1))
    other = Trajectory(
        recording.times + 1.7e9,
        scale * (quaternions.rotate(turn, recording.positions) + 5),
        signs * quaternions.multiply(turn, recording.quats_xyzw),
    )
    assert cut_times(other) == pytest.approx(cut_times(recording), abs=1e-3)


@pytest.mark.parametrize("rate", [10, 15, 25, 50, 240, 1000])
def test_the_sample_rate_does_not_move_the_cuts(rate):
    cuts, expected = cut_times(scooping(1, rate, tremor=0)[0]), cut_times(scooping(1, tremor=0)[0])
    assert cuts == pytest.approx(expected, abs=0.07)


def test_a_long_pause_is_cut_at_both_ends():
    positions = stroke(0, 2, [0.3, 0, 0]) + stroke(4, 6, [0.3, 0, 0]) + tremor()
    assert cut_times(Trajectory(TIMES, positions)) == pytest.approx([2, 4], abs=0.25)


def test_waiting_before_and_after_is_cut_off():
    assert cut_times(Trajectory(TIMES, stroke(2, 4, [0.3, 0, 0]) + tremor())) == pytest.approx([2, 4], abs=0.25)


def test_a_slow_down_is_a_cut_only_if_the_direction_changes():
    straight, corner = (stroke(0, 3.6, [0.5, 0, 0]) + stroke(2.2, 6, move) for move in 0.5 * np.eye(3)[:2])
    assert cut_times(Trajectory(TIMES, straight)) == ()
    assert cut_times(Trajectory(TIMES, corner)) == pytest.approx([2.9], abs=0.15)


@pytest.mark.parametrize("leg", [0.7, 3.0, 10.0])
@pytest.mark.parametrize("onward", [(0, 1, 0), (0.7, 0.7, 0), (-1, 0, 0)])
def test_a_corner_taken_at_full_speed_is_a_cut(leg, onward):
    times = np.arange(0, 2 * leg, 0.01)
    positions = np.outer(np.minimum(times, leg), [0.1, 0, 0]) + 0.1 * np.outer(np.maximum(times - leg, 0), onward)
    assert cut_times(Trajectory(times, positions)) == pytest.approx([leg], abs=0.1)


@pytest.mark.parametrize("slower", [2, 4])
def test_a_slow_teacher_is_cut_like_a_brisk_one(slower):
    assert cut_times(Trajectory(slower * TIMES, three_strokes())) == pytest.approx([2 * slower, 4 * slower], rel=0.04)


def test_marks_are_kept_to_the_instant_and_stand_for_the_cuts_beside_them():
    recording = Trajectory(TIMES + 50, three_strokes(), gripper=np.where(TIMES > 5, 0.0, 0.08))
    cuts = segment(recording, [4.95, 0.0, 1.0, 1.001, 1.0, 2.15, 6.0, 6.1])
    assert [cut.cue for cut in cuts] == ["mark", "mark", "mark", "slow-down", "mark"]
    assert [(cut.time, cut.confidence) for cut in cuts if cut.cue == "mark"] == [
        (1, 1),
        (1.001, 1),
        (2.15, 1),
        (4.95, 1),
    ]
    assert cut_times(Trajectory(TIMES), [3.0]) == (3.0,)
    with pytest.raises(InvalidInput, match="marks: expected finite"):
        segment(recording, [np.nan])
    with pytest.raises(InvalidInput, match="marks: expected seconds from 0 to 6, got 2150"):
        segment(recording, [2150])


@pytest.mark.parametrize("seconds", np.arange(0.6, 1.5, 0.1))
def test_a_reach_of_any_length_is_cut_at_its_ends_and_not_on_the_way(seconds):
    cuts = cut_times(Trajectory(TIMES, stroke(2, 2 + seconds, [0.3, 0, 0])))
    assert cuts == pytest.approx([2, 2 + seconds], abs=0.1)


@pytest.mark.parametrize("lost", [slice(0, 1), slice(93, 94), slice(85, 90)])
def test_a_tracker_that_drops_out_moves_no_cut(lost):
    positions = three_strokes() + 0.5
    positions[lost] = 0
    assert cut_times(Trajectory(TIMES, positions)) == pytest.approx([2, 4], abs=0.1)


def test_an_angle_that_wraps_moves_no_cut():
    joints = (3 * three_strokes() + 2.7 + np.pi) % (2 * np.pi) - np.pi
    assert cut_times(Trajectory(TIMES, joints=joints, joint_names=tuple("abc"))) == pytest.approx([2, 4], abs=0.1)


def test_fine_work_between_transfers_is_cut_but_a_wobble_in_a_rest_is_not():
    times = np.arange(390) / 30
    transfers = stroke(0, 1.5, [0.4, 0.2, 0], times) + stroke(11.5, 13, [-0.4, -0.2, 0], times)
    insertion = stroke(2.5, 5.5, [0, 0, -0.04], times) + stroke(7.5, 10.5, [0, 0, 0.04], times)
    expected = [1.5, 2.5, 5.5, 7.5, 10.5, 11.5]
    assert cut_times(Trajectory(times, transfers + insertion)) == pytest.approx(expected, abs=0.25)
    wobble = stroke(3, 3.3, [0.01, 0, 0], times)
    assert cut_times(Trajectory(times, transfers + wobble)) == pytest.approx([1.5, 11.5], abs=0.15)


def test_a_full_stop_is_surer_than_a_slow_down():
    def confidence(overlap):
        positions = stroke(0, 3 + overlap, [0.5, 0, 0]) + stroke(3 - overlap, 6, [0, 0.5, 0])
        (cut,) = segment(Trajectory(TIMES, positions))
        return cut.confidence

    assert 0.5 <= confidence(0.7) < confidence(0.5) < confidence(0.1) <= 1


@pytest.mark.parametrize("period", [0.5, 1.0, 2.0])
@pytest.mark.parametrize("across", [0.0, 1.0], ids=["wiping", "stirring"])
def test_a_repeating_motion_is_one_segment(period, across):
    times = np.arange(0, 4 + 8 * period, 0.02)
    angle = 2 * np.pi * np.clip((times - 2) / period, 0, 8)
    round_and_round = 0.05 * np.column_stack([1 - np.cos(angle), across * np.sin(angle), 0 * angle])
    ends = 2 + 8 * period
    positions = stroke(0, 2, [0, 0, -0.3], times) + round_and_round + stroke(ends, ends + 2, [0, 0, 0.3], times)
    cuts = segment(Trajectory(times, positions))
    assert [cut.cue for cut in cuts] == ["rhythm", "rhythm"]
    assert [cut.time for cut in cuts] == pytest.approx([2, ends], abs=0.3)


def test_going_there_and_back_three_times_is_no_rhythm():
    there_and_back = np.outer(1 - np.cos(np.pi * TIMES), [0.1, 0, 0])
    assert cut_times(Trajectory(TIMES, there_and_back)) == pytest.approx([1, 2, 3, 4, 5], abs=0.05)


@pytest.mark.parametrize("positions", [None, np.ones((181, 3)), tremor()], ids=["none", "still", "trembling"])
def test_turning_in_place_is_motion(positions):
    quats = quaternions.from_rotvec(stroke(0, 2, [0, 1.5, 0]) - stroke(2, 4, [0, 1.5, 0]) + stroke(4, 6, [1, 0, 0]))
    assert cut_times(Trajectory(TIMES, positions, quats)) == pytest.approx([2, 4], abs=0.1)


@pytest.mark.parametrize("count", [3, 7, 42])
def test_joints_alone_are_enough(count):
    joints = three_strokes() @ np.random.default_rng(0).normal(size=(3, count))
    recording = Trajectory(TIMES, joints=joints, joint_names=tuple(map(str, range(count))))
    assert cut_times(recording) == pytest.approx([2, 4], abs=0.1)


def test_the_gripper_cuts_at_its_own_sample_alone_or_in_motion():
    alone = Trajectory(TIMES + 7, gripper=np.where((np.arange(181) >= 30) & (np.arange(181) < 123), 0.02, 0.08))
    assert cut_times(alone) == pytest.approx([1, 4.1])
    assert cut_times(replace(alone, positions=three_strokes())) == pytest.approx([1, 2, 4.1], abs=0.04)


def test_uneven_times_and_a_gap_do_not_move_the_cuts():
    times = np.append(0, np.sort(np.random.default_rng(0).uniform(0, 6, 250)))
    times = times[(times < 2.7) | (times > 3.3)]
    assert cut_times(Trajectory(times, three_strokes(times))) == pytest.approx([2, 4], abs=0.1)


def test_a_gap_of_years_costs_nothing():
    cuts = cut_times(Trajectory(TIMES + 1e8 * (TIMES > 4), three_strokes()))
    assert cuts == pytest.approx([2, 4, 1e8 + 4], abs=0.25)


@pytest.mark.parametrize("seed", range(3))
def test_a_motionless_recording_has_no_cuts(seed):
    assert cut_times(Trajectory(TIMES)) == ()
    assert cut_times(Trajectory(TIMES, np.full((181, 3), 0.1 * seed), gripper=np.full(181, 0.08))) == ()
    assert cut_times(Trajectory(TIMES, tremor(seed), quaternions.from_rotvec(8 * tremor(seed + 9)))) == ()


@pytest.mark.parametrize("n", [1, 2, 3, 4, 10, 100])
@pytest.mark.parametrize("interval", [1e-6, 1 / 30, 1e3])
def test_cuts_are_interior_and_rising_on_any_recording(n, interval):
    rng = np.random.default_rng(n)
    times = np.cumsum(rng.exponential(interval, n))
    recording = Trajectory(
        times, rng.normal(size=(n, 3)).cumsum(axis=0), gripper=rng.random(n), wrench=rng.normal(size=(n, 6)) ** 5
    )
    cuts = cut_times(recording, seed=3)
    assert cuts == cut_times(recording, seed=3)
    assert cuts == () if n < 3 else (np.diff([0, *cuts, recording.duration]) > 0).all()


@needs_data
@pytest.mark.parametrize(("side", "carry_begins"), [("left", 10.4), ("right", 8.2)])
def test_real_picks_and_places_are_cut_at_the_gripper_and_few_other_places(side, carry_begins):
    arrays = np.load(SHARED_DATA / "franka_pick_place" / f"a_panda_{side}_last.npz")
    times = np.arange(arrays["recorded_traj"].shape[1]) / 30
    quats_xyzw = np.roll(arrays["recorded_ori"].T, -1, axis=1)
    recording = Trajectory(times, arrays["recorded_traj"].T, quats_xyzw, arrays["recorded_gripper"].ravel())
    closes, opens = times[1:][np.diff(recording.gripper_closed())]
    cuts = cut_times(recording)
    assert {closes, opens} <= set(cuts)
    assert matches(cuts, [carry_begins], 0.2) == 1
    assert len(cuts) <= 10
    assert all(cut_times(recording, seed=seed) == pytest.approx(cuts, abs=0.07) for seed in range(1, 4))


@needs_data
def test_cuts_agree_with_those_that_people_labelled():
    assert mean_f1(cut_times, hand_pick_place()) >= 0.85
    assert mean_f1(cut_times, peeling()) >= 0.75


@needs_data
def test_grating_is_one_segment_however_many_strokes_it_takes():
    for each in grating():
        begins, ends = each.boundaries
        assert not [cut for cut in cut_times(each.trajectory) if begins + 2 < cut < ends - 1]


def test_scoring_uses_each_cut_and_each_boundary_once():
    assert matches([0.9, 1.0, 1.1, 5.0], [1.0, 3.0, 4.9, 5.1], 0.2) == 2

from dataclasses import replace

import numpy as np
import pytest

from showhand.model import quaternions
from showhand.model.trajectory import Trajectory
from showhand.segmentation import segment
from tests.segmentation.strokes import cut_times, scooping, stroke

TIMES = np.arange(800) / 100
TOUCHING = (TIMES > 3) & (TIMES < 5)
SWEEP = stroke(0, 8, [0.8, 0, 0], TIMES)


def with_force(recording, force, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.1, force.shape)
    return replace(recording, wrench=np.hstack([force + noise, 0 * force]))


def contact_times(recording):
    return [cut.time for cut in segment(recording) if cut.cue == "contact"]


@pytest.mark.parametrize("bias", [(0, 0, 0), (3, -20, 1), (0, 0, -8)])
@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_a_contact_is_cut_at_both_ends_whatever_the_unit_and_the_bias(bias, unit):
    pressing = np.outer(TOUCHING * (8 + np.sin(5 * TIMES)), [0.2, 0, 1])
    recording = with_force(Trajectory(TIMES, SWEEP), pressing + bias)
    assert cut_times(replace(recording, wrench=unit * recording.wrench)) == pytest.approx([3, 5], abs=0.3)


def test_a_force_alone_is_enough():
    assert contact_times(with_force(Trajectory(TIMES), np.outer(TOUCHING, [0, 0, 8]))) == pytest.approx([3, 5], abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_noise_the_guiding_hand_inertia_and_the_tools_weight_are_no_contact(seed):
    recording, _ = scooping(seed)
    velocity = np.gradient(recording.positions, recording.times, axis=0)
    weight = quaternions.rotate(quaternions.inverse(recording.quats_xyzw), [0, 0, -15])
    for force in (0 * velocity, 60 * velocity, np.gradient(velocity, recording.times, axis=0), weight):
        assert cut_times(with_force(recording, force, seed)) == cut_times(recording)


def test_a_contact_shows_through_the_weight_of_a_tool_that_tilts():
    quats = quaternions.from_rotvec(np.outer(np.sin(1.5 * TIMES), [0, 0.8, 0]))
    force = quaternions.rotate(quaternions.inverse(quats), [0, 0, -15]) + np.outer(TOUCHING * (TIMES < 4), [0, 6, 0])
    assert contact_times(with_force(Trajectory(TIMES, SWEEP, quats), force)) == pytest.approx([3, 4], abs=0.3)


def test_a_carried_load_is_no_contact_and_hides_no_cut():
    moves = [(0, 0, -0.2), (0, 0, 0.2), (0.4, 0, 0), (0, 0, -0.2), (0, 0, 0.2)]
    holding = (TIMES >= 1.6) & (TIMES < 6.4)
    positions = sum(stroke(1.6 * k, 1.6 * k + 1.6, move, TIMES) for k, move in enumerate(moves))
    recording = Trajectory(TIMES, positions, gripper=np.where(holding, 0.03, 0.08))
    loaded = with_force(recording, np.outer(holding, [0, 0, 20]))
    assert cut_times(loaded) == pytest.approx([1.6, 3.2, 4.8, 6.4], abs=0.1)


@pytest.mark.parametrize("pressing", [(4.3, 4.9), (0.5, 99)], ids=["a button", "a sensor that is zeroed"])
def test_one_change_of_force_hides_none_of_the_cuts_around_it(pressing):
    moves = [(0.3, 0, 0), (0, 0.3, 0), (0, 0, -0.2), (0, 0, 0.2), (0, -0.3, 0)]
    recording = Trajectory(TIMES, sum(stroke(1.7 * k, 1.7 * k + 0.9, move, TIMES) for k, move in enumerate(moves)))
    pressed = with_force(recording, np.outer((pressing[0] < TIMES) & (pressing[1] > TIMES), [0, 0, 10]))
    assert contact_times(pressed)[0] == pytest.approx(pressing[0], abs=0.1)
    assert all(np.abs(np.array(cut_times(pressed)) - cut).min() < 0.45 for cut in cut_times(recording))

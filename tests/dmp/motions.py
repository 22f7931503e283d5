"""Motions whose truth is known."""

import numpy as np

from showhand.dmp import Example, fit, step
from showhand.model import quaternions
from showhand.model.arrays import minimum_jerk

TIMES = np.linspace(0, 2, 401)
SEEDS = range(8)


def wandering(seed, times=None):
    """Uneven times unless they are given, a smooth pose, and quaternion signs that flip at random."""
    random = np.random.default_rng(seed)
    rates, angles, uneven = random.uniform(0.5, 3, 6), random.uniform(0, 6, 6), random.uniform(0.005, 0.015, 300)
    times = np.cumsum(uneven) if times is None else times
    waves = np.sin(np.outer(times, rates) + angles)
    return Example(
        times, 0.3 * waves[:, :3], quaternions.from_rotvec(waves[:, 3:]) * random.choice([-1, 1], (len(times), 1))
    )


def reach(phases=TIMES / 2, bow=0.0):
    """A metre along x from rest to rest, bowed along y, while turning a radian about z."""
    along = minimum_jerk(phases)
    return np.column_stack([along, bow * np.sin(np.pi * along), 0 * along]), quaternions.about_z(along)


def reaching():
    return fit(TIMES, *reach())


def stirring(phases):
    turn = 2 * np.pi * phases
    points = np.column_stack([0.5 + 0.05 * np.cos(turn), 0.03 * np.sin(turn), 0.1 + 0.01 * np.sin(2 * turn)])
    return points, quaternions.from_rotvec(0.2 * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]))


def executed(run, steps, interval, change=lambda run: {}):
    runs = [run]
    for _ in range(steps):
        runs.append(step(runs[-1], interval, **change(runs[-1])))
    return runs


def column(runs, name):
    return np.array([getattr(run, name) for run in runs])


def spins_of(times, quats):
    """Angular velocities between samples."""
    quats = quaternions.continuous(quats)
    return (
        quaternions.to_rotvec(quaternions.multiply(quats[1:], quaternions.inverse(quats[:-1])))
        / np.diff(times)[:, None]
    )


def assert_same_turn(found, expected, within=1e-6):
    assert quaternions.angle_between(found, expected).max() < within

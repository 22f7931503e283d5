"""Made-up hand guiding, with the times at which its strokes meet."""

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import minimum_jerk
from showhand.model.demonstration import Demonstration
from showhand.model.pose import Pose
from showhand.model.trajectory import Trajectory
from showhand.segmentation import segment

TIMES = np.arange(181) / 30


def stroke(begin, end, move, times=TIMES):
    return np.outer(minimum_jerk(np.clip((times - begin) / (end - begin), 0, 1)), move)


def cut_times(*arguments, **options):
    return tuple(cut.time for cut in segment(*arguments, **options))


def scooping(seed, rate=30.0, tremor=0.0005, rounds=3, hesitation=0.5):
    """A recording, and the (end, beginning) in seconds between each stroke and the next.

    Strokes overlap, touch or have a pause between them. A third of them lose `hesitation` of their speed midway.
    """
    rng = np.random.default_rng(seed)
    moves = []  # x, y, z, tilt
    for _ in range(rounds):
        x, y, depth = rng.uniform(-0.15, 0.15), rng.uniform(0.2, 0.5), rng.uniform(0.08, 0.18)
        sweep, tilt = rng.uniform(0.05, 0.1), rng.uniform(1.0, 1.8)
        moves += [(x, y, 0, 0), (0, 0, -depth, 0), (sweep, 0, 0, 0), (0, 0, depth, 0), (-x - sweep, -y, 0, 0)]
        moves += [(0, 0, 0, tilt), (0, 0, 0, -tilt)]
    sizes = np.linalg.norm(np.array(moves) * [1, 1, 1, 0.2], axis=1)
    durations = np.clip((0.7 + 3 * sizes) * rng.uniform(0.8, 1.3, len(moves)), 0.7, 2.5)
    rests = rng.uniform(-0.2, 0.4, len(moves))
    ends = np.cumsum(durations + rests) - rests
    begins = ends - durations
    times = np.arange(0, ends[-1], 1 / rate)
    state = np.zeros((len(times), 4))
    fine = np.linspace(0, 1, 200)
    for move, begin, duration in zip(moves, begins, durations, strict=True):
        pace = 1 + 0.2 * np.sin(2 * np.pi * (fine * rng.uniform(0.5, 1.5) + rng.random()))
        pace *= 1 - hesitation * (rng.random() < 1 / 3) * np.exp(-0.5 * ((fine - rng.uniform(0.3, 0.7)) / 0.08) ** 2)
        phase = np.cumsum(pace) - pace[0]
        done = minimum_jerk(np.interp((times - begin) / duration, fine, phase / phase[-1]))
        bow = np.append(rng.normal(0, 0.06 * np.linalg.norm(move[:3]), 3), 0)
        state += np.outer(done, move) + np.outer(np.sin(np.pi * done), bow)
    hertz, offsets = rng.uniform(1, 10, (6, 8)), rng.uniform(0, 2 * np.pi, (6, 8))
    shake = tremor * np.sin(2 * np.pi * hertz * times[:, None, None] + offsets).sum(axis=2) / 2
    turned = quaternions.from_rotvec(np.outer(state[:, 3], [0, 1, 0]) + 8 * shake[:, 3:])
    quats = quaternions.multiply(turned, quaternions.POINTING_DOWN)
    return Trajectory(times, state[:, :3] + shake[:, :3], quats), list(zip(ends[:-1], begins[1:], strict=True))


def mistakes(cuts, meetings, tolerance=0.25):
    """How many meetings of strokes have no cut, and how many cuts are at none."""
    spans = np.sort(meetings, axis=1)
    cuts = np.array(cuts)[:, None]
    near = (cuts >= spans[:, 0] - tolerance) & (cuts <= spans[:, 1] + tolerance)
    return int((~near.any(axis=0)).sum()), int((~near.any(axis=1)).sum())


def visits(order, seed=0, rate=30):
    """Three objects stand anywhere. The tool goes over each of `order` in turn, down to it and up again."""
    rng = np.random.default_rng(seed)
    angles = rng.permutation(3) * 2.1 + rng.uniform(0, 0.8, 3)
    places = dict(zip("abc", np.column_stack([0.3 * np.cos(angles), 0.3 * np.sin(angles), np.zeros(3)]), strict=True))
    stops = [(0, 0, 0.3), *(places[name] + [0, 0, height] for name in order for height in (0.17, 0.02, 0.17))]
    moves = np.diff(stops + rng.normal(0, 0.002, (len(stops), 3)), axis=0)
    times = np.arange(0, 1.3 * len(moves), 1 / rate)
    positions = stops[0] + sum(stroke(1.3 * k, 1.3 * k + 1.3, move, times) for k, move in enumerate(moves))
    still = np.ones((len(times), 1))
    objects = {name: Pose(still * at, still * quaternions.about_z(rng.uniform(-3, 3))) for name, at in places.items()}
    return Demonstration(order, Trajectory(times, positions, objects=objects))

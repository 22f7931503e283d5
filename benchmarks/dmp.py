"""Movement primitives beside movement_primitives, in one run: speed, error, and error on new starts and goals."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import permutations
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import dmp_peer as peer
from benchmarks.figures import SHARED_DATA, Figure
from benchmarks.labs import Served
from showhand.client import connect
from showhand.dmp import Course, Example, Obstacle, fit, step
from showhand.model import quaternions
from showhand.model.arrays import minimum_jerk

SAMPLES, BATCH = 1000, 100
TIMES_FASTER = {"pose fit": 100, "pose rollout": 100, "joint fit": 4, "joint rollout": 40}
Call = Callable[[], object]


def robot_tasks() -> Iterator[list[Example]]:
    """The demonstrations of each task. The set has no times, so each is given a second."""
    for path in sorted((SHARED_DATA / "robot_tasks").glob("*.npy")):
        times = np.linspace(0, 1, SAMPLES)
        yield [Example(times, rows[:, :3] / 100, np.roll(rows[:, 3:], -1, axis=1)) for rows in np.load(path)]


def invented(random: np.random.Generator, samples: int, turns: bool) -> Example:
    """A new noisy motion at 1 kHz, of a pose or of seven joints."""
    phases = np.linspace(0, 1, samples)
    waves = 0.3 * np.sin(np.outer(minimum_jerk(phases), random.uniform(2, 8, 7)) + random.uniform(0, 6, 7))
    waves += random.normal(0, 1e-4, waves.shape)
    times = np.arange(samples) / 1000
    return Example(times, waves[:, :3], quaternions.from_rotvec(waves[:, 3:6])) if turns else Example(times, waves)


def ends_of(example: Example) -> dict[str, Any]:
    ends = {"start": example.positions[0], "goal": example.positions[-1]}
    if example.quats_xyzw is not None:
        ends |= {"start_quat_xyzw": example.quats_xyzw[0], "goal_quat_xyzw": example.quats_xyzw[-1]}
    return ends


def best(calls: Sequence[Call]) -> float:
    """The least seconds that one of them takes. Each runs once, so nothing is timed on an input that it has seen."""
    seconds = []
    for call in calls:
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def speeds(random: np.random.Generator, samples: int, tries: int) -> Iterator[Figure]:
    for kind, turns in (("pose", True), ("joint", False)):
        calls: dict[str, tuple[list[Call], list[Call]]] = {"fit": ([], []), "rollout": ([], [])}
        for _ in range(tries):
            earlier, shown, other = (invented(random, samples, turns) for _ in range(3))
            calls["fit"][0].append(partial(fit, shown.times, shown.positions, shown.quats_xyzw))
            calls["fit"][1].append(partial(peer.fit, shown.times, peer.rows_of(shown), turns))
            ours, theirs = fit(**vars(earlier)), peer.fit(earlier.times, peer.rows_of(earlier), turns)
            calls["rollout"][0].append(partial(ours.rollout, other.times, **ends_of(other)))
            calls["rollout"][1].append(partial(peer.open_loop, theirs, *peer.rows_of(other)[[0, -1]]))
        for job, both in calls.items():
            name, (own, peers) = f"{kind} {job}, {samples:,} samples", map(best, both)
            yield Figure(name, 1000 * own, "ms")
            target = TIMES_FASTER[f"{kind} {job}"] if samples == SAMPLES else None
            yield Figure(f"  times faster than the peer's {1000 * peers:.3g} ms", peers / own, at_least=target)


def errors(name: str, pairs: Sequence[tuple[Example, Example]], position_share: float) -> Iterator[Figure]:
    """Fits the first of each pair and rolls it out between the second's ends. The peer gets its better setting."""
    misses = []
    for shown, other in pairs:
        assert other.quats_xyzw is not None
        motion = fit(**vars(shown)).rollout(other.times, **ends_of(other))
        found: list[Any] = [(motion.positions, motion.quats_xyzw)]
        for smooth in (False, True):
            found.append(peer.stepped(peer.fit(shown.times, peer.rows_of(shown), True, smooth_scaling=smooth), other))
        millimetres = [1000 * np.linalg.norm(positions - other.positions, axis=1) for positions, _ in found]
        degrees = [np.degrees(quaternions.angle_between(quats, other.quats_xyzw)) for _, quats in found]
        misses.append(np.sqrt(np.mean(np.square([millimetres, degrees]), axis=2)))
    kinds = ("position", "mm", position_share), ("orientation", "deg", 1)
    for (kind, unit, share), (own, *peers) in zip(kinds, np.mean(misses, axis=0), strict=True):
        yield Figure(f"{name}: the peer's {kind} error", min(peers), unit)
        yield Figure(f"{name}: {kind} error", own, unit, at_most=share * min(peers))


def served(random: np.random.Generator, tries: int) -> Iterator[Figure]:
    """The service runs in a process of its own."""
    shown = invented(random, SAMPLES, True)
    batches = [[invented(random, SAMPLES, True) for _ in range(BATCH)] for _ in range(tries)]
    with TemporaryDirectory() as home:
        service = Served(Path(home), "serve", "dmp")
        try:
            with connect(service.address) as lab:
                primitive = lab.dmp.fit(**vars(shown))

                def batch(others: list[Example]) -> object:
                    return lab.dmp.rollouts(primitive, shown.times, [Course(**ends_of(each)) for each in others])

                own, run = best([partial(batch, others) for others in batches]), lab.dmp.begin(primitive)
                one = best([partial(lab.dmp.step, run, 0.001, goal=each.positions[-1]) for each in batches[0]])
        finally:
            service.close()
    theirs = peer.fit(shown.times, peer.rows_of(shown), True)
    peers = BATCH * best([partial(peer.open_loop, theirs, *peer.rows_of(each)[[0, -1]]) for each in batches[0][:20]])
    yield Figure(f"{BATCH} pose rollouts over gRPC", 1000 * own, "ms")
    yield Figure(f"  times faster than the peer's {1000 * peers:.0f} ms in process", peers / own, at_least=10)
    yield Figure("a step with a new goal, over gRPC", 1000 * one, "ms")


def extras(random: np.random.Generator, tries: int) -> Iterator[Figure]:
    shown = [invented(random, SAMPLES, True) for _ in range(tries)]
    runs, goals = [fit(**vars(each)).begin() for each in shown], random.uniform(-0.3, 0.3, (tries, 3))
    yield Figure("a step", 1000 * best([partial(step, run, 0.001) for run in runs]), "ms")
    moves = [partial(step, run, 0.001, goal=goal) for run, goal in zip(runs, goals, strict=True)]
    yield Figure("a step with a new goal", 1000 * best(moves), "ms")
    seconds = []
    for each in (each for task in robot_tasks() for each in task):
        ball = each.positions[
            np.linalg.norm(each.positions - each.positions[[0, -1], None], axis=2).min(axis=0).argmax()
        ]
        seconds.append(best([partial(fit(**vars(each)).rollout, each.times, obstacles=[Obstacle.ball(ball, 0.05)])]))
    yield Figure("robot_tasks: a rollout round a ball on its path, median", 1000 * float(np.median(seconds)), "ms")


def run(quick: bool) -> Iterator[Figure]:
    """In a process whose BLAS has one thread. With more, the peer's fits are many times slower on a busy computer."""
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"), ProcessPoolExecutor(1, get_context("spawn")) as worker:
        figures = worker.submit(_listed, quick)
    yield from figures.result()


def _listed(quick: bool) -> list[Figure]:
    return list(_figures(quick))


def _figures(quick: bool) -> Iterator[Figure]:
    random, tries = np.random.default_rng(0), 8 if quick else 20
    yield from speeds(random, SAMPLES, tries)
    yield from speeds(random, 100, tries)
    yield from speeds(random, 10_000 if quick else 30_000, 3)
    yield from served(random, tries // 2)
    tasks = list(robot_tasks())
    yield from errors("robot_tasks", [(each, each) for task in tasks for each in task], 1 / 3)
    pairs = [pair for task in tasks for pair in permutations(task, 2)]
    yield from errors("other starts and goals", pairs, 1)
    yield from extras(random, tries)

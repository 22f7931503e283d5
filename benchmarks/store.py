"""The store in a process of its own, over gRPC: throughput, lists, memory and faults. Then files."""

import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks import files
from benchmarks.faults import fault_runs
from benchmarks.figures import Figure
from benchmarks.labs import Served
from benchmarks.postgres import PG_CTL, running_postgres
from showhand.client import Lab, connect
from showhand.model import quaternions
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.labels import Labels
from showhand.model.trajectory import Trajectory

SEARCHES: dict[str, dict[str, Any]] = {
    "newest": {},
    "a common task": {"labels": Labels(task="task 1")},
    "a rare tag": {"labels": Labels(tags=("day 3",))},
    "task, robot and teacher": {"labels": Labels("task 1", "robot 2", "teacher 3")},
    "the oldest day": {"until": "2020-01-02"},
    "two large sets that never meet": {"labels": Labels(tags=("odd", "even"))},
}


@contextmanager
def _store(database: str) -> Iterator[tuple[Lab, Served]]:
    with (
        TemporaryDirectory() as home,
        closing(Served(Path(home), "serve", "store", database=database)) as store,
        connect(store.address, home=home) as lab,
    ):
        yield lab, store


def _at_1_khz(seconds: int) -> DemonstrationStream:
    """Time, seven joints, pose, gripper and wrench: 176 bytes a sample."""
    rows = np.random.default_rng(0).normal(size=(10_000, 21))
    pose = rows[:, :3].copy(), quaternions.normalized(rows[:, 3:7])
    first = Trajectory(
        np.arange(10_000) / 1000, *pose, rows[:, 7].copy(), rows[:, 8:15].copy(), tuple("abcdefg"), rows[:, 15:].copy()
    )
    return DemonstrationStream(
        Demonstration("long", first), lambda: (replace(first, times=first.times + at) for at in range(10, seconds, 10))
    )


def throughput(name: str, database: str, seconds: int) -> Iterator[Figure]:
    held = not database  # the targets are for SQLite
    with _store(database) as (lab, store):
        started = time.perf_counter()
        (stored,) = lab.add(_at_1_khz(seconds))
        uploaded = time.perf_counter()
        megabytes = sum(8e-6 * part.size for part in lab.stream(stored.id).parts())
        up, down = megabytes / (uploaded - started), megabytes / (time.perf_counter() - uploaded)
        yield Figure(f"{name}: up, {megabytes:.0f} MB", up, "MB/s", at_least=50 if held else None)
        yield Figure(f"{name}: down", down, "MB/s", at_least=100 if held else None)
        yield Figure(f"{name}: the store's peak memory", store.peak_megabytes(), "MB", at_most=300)


def lists(name: str, database: str, count: int) -> Iterator[Figure]:
    samples = _at_1_khz(0).head.trajectory[:2]

    def labelled(k: int) -> Demonstration:
        labels = Labels(
            f"task {k % 20}", f"robot {k % 7}", f"teacher {k % 11}", (f"day {k // 200}", ("even", "odd")[k % 2])
        )
        return Demonstration(f"take {k}", samples, labels=labels, recorded=str(np.datetime64("2020-01-01") + k // 200))

    with _store(database) as (lab, _):
        started = time.perf_counter()
        for first in range(0, count, 10_000):
            lab.add(*map(labelled, range(first, first + 10_000)))
        yield Figure(f"{name}: small demonstrations stored", count / (time.perf_counter() - started), "/s")
        for search, keywords in SEARCHES.items():
            seconds = timeit.repeat(partial(lab.demonstrations, limit=100, **keywords), number=1, repeat=21)
            title = f"{name}: page of 100 in {count:,}, {search}"
            yield Figure(title, 1000 * float(np.median(seconds)), "ms", at_most=None if database else 20)


def faults(name: str, database: str, runs: int) -> Iterator[Figure]:
    counts = fault_runs(range(runs), database)
    yield Figure(f"{name}: of {runs} faults, those that fell mid-upload", counts["mid-upload"], at_least=runs / 2)
    for harm in ("lost", "duplicated"):
        yield Figure(f"{name}: of {counts['sent']} demonstrations, {harm}", counts[harm], at_most=0)


def run(quick: bool) -> Iterator[Figure]:
    with ExitStack() as servers:
        databases: dict[str, tuple[Callable[[], str], int]] = {"SQLite": (str, 200)}
        if PG_CTL:
            databases["PostgreSQL"] = servers.enter_context(running_postgres()).new_database, 40
        for name, (new_database, runs) in databases.items():
            yield from throughput(name, new_database(), 600 if quick else 3600)
            yield from lists(name, new_database(), 10_000 if quick else 100_000)
            yield from faults(name, new_database(), 8 if quick else runs)
    yield from files.run(quick)

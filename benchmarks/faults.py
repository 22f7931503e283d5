"""Kills real stores and gateways while they upload, and counts what is lost or stored twice."""

import signal
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np

from benchmarks.labs import Served
from showhand.client import Lab, connect
from showhand.gateway.take_file import TakeWriter
from showhand.kinematics import timing
from showhand.kinematics.profiles import arm_profile
from showhand.model.demonstration import Demonstration
from showhand.model.errors import Unavailable
from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import pack
from showhand.v1.spool_pb2 import SpoolEntry, TakeHead

FAULTS = ("store down", "store killed", "store restarted", "gateway killed")


def fault_runs(seeds: Iterable[int], database: str = "") -> Counter[str]:
    """How many demonstrations were "sent", "lost" and "duplicated", and how many faults fell "mid-upload"."""
    with (
        TemporaryDirectory() as folder,
        closing(store := Served(Path(folder, "backend"), "serve", "store", database=database)),
        closing(gateway := Served(Path(folder, "arm"), "gateway", address=store.address)),
        connect(store.address, gateway=gateway.address, home=folder) as lab,
    ):
        lab.demonstrations()  # a client waits only for a store that has answered it before
        return sum((_run(seed, lab, store, gateway) for seed in seeds), Counter())


def _run(seed: int, lab: Lab, store: Served, gateway: Served) -> Counter[str]:
    """A client uploads, and the gateway has a long take in its spool and records another, as one fault strikes."""
    random, fault, take_id = np.random.default_rng(seed), FAULTS[seed % len(FAULTS)], uuid4().hex
    sent, spooled = _noise(random), _noise(random)
    staged, victim = write_take(gateway.home / "staged", [spooled]), gateway if fault == "gateway killed" else store
    waiting, recorded = gateway.home / "spool" / f"000000-{take_id}.take", list[Trajectory]()
    if fault == "store down":
        store.close()
    with ThreadPoolExecutor() as pool:
        uploading = []

        def meanwhile() -> None:
            staged.rename(waiting)
            uploading.append(pool.submit(lab.add, Demonstration("sent", sent)))

        recording = pool.submit(_record, lab, random.uniform(-1, 1), recorded, meanwhile)
        if fault == "store down":
            recording.result()
        else:
            parts = int(random.integers(1, len(spooled) // spooled.samples_per_chunk))
            _until(lambda: recording.done() or lab.store.uploaded_parts(take_id) >= parts)
            time.sleep(random.uniform(0, 0.02))
            victim.close(signal.SIGTERM if fault == "store restarted" else signal.SIGKILL)
        counts = Counter({"sent": 3, "mid-upload": fault != "store down" and waiting.exists()})
        victim.start()
        recording.result()
        uploading[0].result()
    _until(lambda: not lab.gateway.spool().backlog)
    checks: dict[str, Callable[[Trajectory], bool]] = {
        "sent": lambda found: _same(found, sent),
        "spooled": lambda found: _same(found, spooled),
        "live": lambda found: _spans(found, *recorded),
    }
    stored = lab.demonstrations()
    whole = {each.name for each in stored if checks[each.name](lab.demonstration(each.id).trajectory)}
    counts.update(lost=len(checks) - len(whole), duplicated=len(stored) - len({each.name for each in stored}))
    lab.store.delete(*(ids := [each.id for each in stored]))
    lab.store.purge(*ids)
    return counts


def _record(lab: Lab, turn: float, ends: list[Trajectory], before_stopping: Callable[[], None]) -> None:
    """Turns the first joint in a take, and notes the arm's samples just before and after."""
    profile = arm_profile("panda")
    with suppress(Unavailable), lab.gateway.lease("a benchmark") as lease, lab.gateway.recording(lease, "live"):
        ends.append(lab.gateway.state().sample)
        assert ends[0].joints is not None
        way = np.array([ends[0].joints[0], profile.home + turn * np.eye(7)[0]])
        lab.gateway.move(lease, [timing.through(way, profile)])
        ends.append(lab.gateway.state().sample)
        before_stopping()


def _noise(random: np.random.Generator) -> Trajectory:
    """15 to 30 MB."""
    joints = random.normal(size=(random.integers(240_000, 480_000), 7))
    return Trajectory(np.arange(len(joints)) / 1000, joints=joints, joint_names=tuple("abcdefg"))


def write_take(path: Path, batches: Iterable[Trajectory]) -> Path:
    """As a gateway would have spooled it."""
    with closing(TakeWriter(path, TakeHead(demonstration={"name": "spooled"}))) as writer:
        for batch in batches:
            writer.append(pack(SpoolEntry, samples=part) for part in batch.chunks(2000))
        writer.append([SpoolEntry(whole=True)])
    return path


def _same(found: Trajectory, expected: Trajectory) -> bool:
    assert found.joints is not None and expected.joints is not None
    return np.array_equal(found.times, expected.times) and np.array_equal(found.joints, expected.joints)


def _spans(found: Trajectory, before: Trajectory, after: Trajectory) -> bool:
    """Whether it has every sample, 30 to a second, that came after one and up to another."""
    steps = np.diff(found.times, prepend=before.times)
    return bool(np.allclose(steps, 1 / 30)) and _same(found[-1:], replace(after, objects={}))


def _until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(Unavailable):
            if condition():
                return
        time.sleep(0.003)
    raise TimeoutError("the uploads never ended")

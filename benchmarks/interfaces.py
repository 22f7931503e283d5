"""Each step of the main job as a user times it: by a command that starts its own stack, and by the SDK."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.figures import Figure
from benchmarks.labs import fresh_lab, timed_command
from benchmarks.pick_place import FOLDER, GOAL, MAPPING
from showhand.client import Demonstration, FieldMap, read_recording, read_scene
from showhand.formats.recordings import write_table
from showhand.model import quaternions
from showhand.model.arrays import resample
from showhand.model.trajectory import Trajectory

SCENE = Path(__file__).parents[1] / "clients" / "examples" / "bench.yaml"


def to_and_fro(shown: Trajectory, seconds: int) -> Trajectory:
    """A recording played forward and backward in turn, at 1 kHz."""
    assert shown.gripper is not None
    times, path = np.arange(1000 * seconds) / 1000, shown.tool_in_world
    at = shown.times[-1] - np.abs(times % (2 * shown.duration) - shown.duration)
    rows = resample(at, shown.times, np.column_stack([path.position, path.quat_xyzw, shown.gripper]))
    return Trajectory(times, rows[:, :3], quaternions.normalized(rows[:, 3:7]), rows[:, 7])


def by_command(home: str, path: Path) -> Iterator[tuple[str, float]]:
    task = (GOAL, "--scene", str(SCENE))
    steps = [("import", str(path)), ("segment", path.stem), ("learn", path.stem), ("plan", *task), ("run", *task)]
    for arguments in steps:
        yield arguments[0], timed_command(home, *arguments)[1]


def by_sdk(path: Path) -> Iterator[tuple[str, float]]:
    with fresh_lab() as lab:
        steps: dict[str, Callable[[], object]] = {
            "import": lambda: lab.add(Demonstration(path.stem, read_recording(path).trajectory)),
            "segment": lambda: lab.segment(path.stem),
            "learn": lambda: lab.learn(path.stem),
            "plan": lambda: lab.plan(GOAL),
            "run": lambda: lab.run(lab.plan(GOAL)),
        }
        for name, step in steps.items():
            for _ in range(2):  # the first time loads the service
                lab.set_scene(read_scene(SCENE))
                started = time.perf_counter()
                step()
            yield name, time.perf_counter() - started


def run(quick: bool) -> Iterator[Figure]:
    shown = read_recording(min(FOLDER.glob("*.npz")), FieldMap.parse([MAPPING])).trajectory
    for trajectory in (shown, to_and_fro(shown, 100 if quick else 600)):
        with TemporaryDirectory() as home:
            write_table(path := Path(home, "take.csv"), trajectory)
            for interface, timings in (("SDK", by_sdk(path)), ("command", by_command(home, path))):
                for step, seconds in timings:
                    yield Figure(f"{step}, {len(trajectory):,} samples, {interface}", seconds, "s")

"""Lessons over many seeds, two at a time. Outcomes are kept for as long as the source stays, so a sweep resumes."""

import json
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, astuple, dataclass, replace
from functools import cache
from hashlib import sha256
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.labs import lab_in
from showhand.client import read_lesson
from showhand.model.errors import ShowhandError
from showhand.model.sensing import POOR

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Trial:
    lesson: str
    """A built-in lesson, or a file from the project's root."""
    seed: int
    arm: str = "panda"
    """It runs the tasks. The teaching is always on the Panda."""
    teacher: str = "whole"
    as_taught: bool = False
    poor: float = 0.0
    """If above 0, the sensing is this many times as bad as `POOR`."""


@dataclass(frozen=True)
class Outcome:
    faults: dict[str, list[str]]
    """The judge's, for each task. If the lesson itself fails, every task has that fault."""
    replans: int = 0
    scores: tuple[int, ...] = ()
    """Abstraction, binary and perfect, where the teaching is kept as taught."""

    @property
    def solved(self) -> int:
        return sum(not faults for faults in self.faults.values())

    @property
    def collisions(self) -> int:
        return sum(any(" hit " in fault for fault in faults) for faults in self.faults.values())


def outcomes(trials: Iterable[Trial]) -> list[Outcome]:
    with ProcessPoolExecutor(2, get_context("spawn")) as workers:
        return list(workers.map(_kept, trials))


def _kept(trial: Trial) -> Outcome:
    path = ROOT / ".sweeps" / _source_digest() / ("-".join(Path(str(part)).name for part in astuple(trial)) + ".json")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        (unfinished := path.with_suffix(".part")).write_text(json.dumps(asdict(_tried(trial))))
        unfinished.rename(path)
    return Outcome(**json.loads(path.read_text()))


def _tried(trial: Trial) -> Outcome:
    lesson = read_lesson(ROOT / trial.lesson if "." in trial.lesson else trial.lesson)
    lesson, seed = replace(lesson, sensing=POOR.scaled(trial.poor)) if trial.poor else lesson, trial.seed
    try:
        with TemporaryDirectory() as home:
            skills = []
            if trial.arm != "panda":
                with lab_in(home) as lab:
                    skills = lab.learn(*(shown.id for shown in lab.teach(lesson, seed=seed)), seed=seed)
            with lab_in(home, arm=trial.arm) as lab:
                ids = [skill.id for skill in skills]
                result = lab.run_lesson(
                    lesson, seed=seed, teacher=trial.teacher, as_taught=trial.as_taught, skill_ids=ids
                )
                scores = (
                    astuple(lab.coach(*result.demonstration_ids, skip_failure=True).scores) if trial.as_taught else ()
                )
    except ShowhandError as error:
        return Outcome({task.name: [str(error)] for task in lesson.tasks})
    replans = sum(len(task.run.replans) for task in result.tasks if task.run)
    return Outcome({task.name: list(task.verdict.faults) for task in result.tasks}, replans, scores)


@cache
def _source_digest() -> str:
    files = (path for root in ("libs", "services", "clients") for path in sorted((ROOT / root).rglob("*")))
    return sha256(b"".join(path.read_bytes() for path in files if path.suffix in (".py", ".yaml"))).hexdigest()[:12]

"""Plans, and what came of running them."""

from dataclasses import dataclass
from enum import StrEnum

from showhand.model.arrays import Array, checked, checked_times
from showhand.model.errors import InvalidInput
from showhand.model.facts import Effects
from showhand.model.skill import Grip
from showhand.model.world import World

MAX_MOTION_SECONDS = 600.0


@dataclass(frozen=True, eq=False)
class Motion:
    """Joint angles through which a cubic spline runs, from rest to rest. One sample means staying put."""

    times: Array
    joints: Array
    then: Grip = Grip.KEEP

    def __post_init__(self) -> None:
        checked("joints", self.joints, (len(checked_times(self.times)), None))
        if self.duration > MAX_MOTION_SECONDS:
            raise InvalidInput(f"one motion may last {MAX_MOTION_SECONDS:.0f} s, got {self.duration:.0f} s")

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])


@dataclass(frozen=True, eq=False)
class Step:
    skill_id: str
    skill_name: str
    arguments: tuple[str, ...]
    effects: Effects
    motions: tuple[Motion, ...]
    """The way to the skill's object, then the skill's own phases."""
    skill_version: int = 0

    def __str__(self) -> str:
        return f"{self.skill_name}({', '.join(self.arguments)})"


@dataclass(frozen=True, eq=False)
class Plan:
    goal: str
    arm: str
    start: World
    steps: tuple[Step, ...] = ()
    id: str = ""

    @property
    def duration(self) -> float:
        return sum(motion.duration for step in self.steps for motion in step.motions)


class RunStatus(StrEnum):
    SUCCEEDED = "succeeded"
    """The goal was observed to hold."""
    ASSUMED = "assumed"
    """Every motion was made, but nothing saw the objects."""
    FAILED = "failed"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Run:
    plan_id: str
    status: RunStatus
    steps_done: int = 0
    reason: str = ""
    recording_id: str = ""
    """The recording of what the arm did."""
    id: str = ""
    goal: str = ""
    skills: tuple[str, ...] = ()
    """The plan's, each as ID@VERSION."""
    created: str = ""

"""Plans, and what came of running them."""

from dataclasses import dataclass
from enum import StrEnum

from showhand.model.arrays import Array, checked, checked_times
from showhand.model.errors import InvalidInput
from showhand.model.facts import Effects, Fact
from showhand.model.skill import Grip
from showhand.model.world import World

MAX_MOTION_SECONDS, MAX_MOTION_SAMPLES = 600.0, 600_001


@dataclass(frozen=True, eq=False)
class Motion:
    """Joint angles through which a cubic spline runs, from rest to rest. One sample means staying put."""

    times: Array
    joints: Array
    then: Grip = Grip.KEEP

    def __post_init__(self) -> None:
        object.__setattr__(self, "times", checked_times(self.times))
        object.__setattr__(self, "joints", checked("joints", self.joints, (len(self.times), None)))
        if self.duration > MAX_MOTION_SECONDS:
            raise InvalidInput(f"one motion may last {MAX_MOTION_SECONDS:.0f} s, got {self.duration:.0f} s")
        if len(self.times) > MAX_MOTION_SAMPLES:
            raise InvalidInput(f"one motion may have {MAX_MOTION_SAMPLES:,} samples, got {len(self.times):,}")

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
    constraints: tuple[Fact, ...] = ()
    """Facts that hold all the way to the skill's object."""

    def __str__(self) -> str:
        return f"{self.skill_name}({', '.join(self.arguments)})"


@dataclass(frozen=True, eq=False)
class Plan:
    goal: str
    arm: str
    start: World
    steps: tuple[Step, ...] = ()
    id: str = ""
    offered: tuple[str, ...] = ()
    """Every skill that the planner could choose from, as ID@VERSION. A run may need them to recover."""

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
    UNFINISHED = "unfinished"
    """It is under way, or its outcome never reached the store."""


@dataclass(frozen=True)
class Run:
    plan_id: str
    """The plan with which it began."""
    status: RunStatus
    steps_done: int = 0
    """In all its plans."""
    reason: str = ""
    recording_id: str = ""
    """The recording of what the arm did."""
    id: str = ""
    goal: str = ""
    skills: tuple[str, ...] = ()
    """The plan's, each as ID@VERSION."""
    created: str = ""
    resumes: str = ""
    """The interrupted run that this one continues."""
    replans: tuple[str, ...] = ()
    """Why it went on with a new plan, each time that it did."""
    new_plan_ids: tuple[str, ...] = ()
    """Those plans."""
    proposed_plan_id: str = ""
    """A new plan that was stored but not run, because a person must confirm it."""

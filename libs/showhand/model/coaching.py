"""What the coach makes of a person's teaching."""

from dataclasses import dataclass

from showhand.model.plan import Plan
from showhand.model.scene import Scene
from showhand.model.skill import Skill, Source


@dataclass(frozen=True)
class Scores:
    """After Gopalan, Moorman, Natarajan and Gombolay (RSS 2022)."""

    abstraction: int
    """A point for each valid sub-task, and for each coarser one that those compose into."""
    binary: int
    """1 if the teaching is divided at all."""
    perfect: int
    """1 if its sub-tasks suffice wherever the objects stand."""


@dataclass(frozen=True)
class Piece:
    """One change of the world, as repair cuts it."""

    source: Source
    does: str


@dataclass(frozen=True)
class Review:
    """Of one of the person's sub-tasks: a recording, or a stretch between its marks."""

    name: str
    source: Source
    does: str
    valid: bool
    """Whether it counts towards the scores."""
    limits: tuple[str, ...] = ()
    """What it cannot do, a sentence each."""
    pieces: tuple[Piece, ...] = ()


@dataclass(frozen=True, eq=False)
class Failure:
    """A scene in which the teaching, kept as taught, has no plan, and the repaired teaching has one."""

    sub_task: str
    goal: str
    scene: Scene
    difference: str
    """How the scene differs from the one that was taught in."""
    reason: str
    """The planner's, for finding no plan."""
    as_taught: Plan
    """For the scene that was taught in. Rehearsed in `scene`, it shows the failure."""
    repaired: Plan
    """For `scene`."""


@dataclass(frozen=True, eq=False)
class Request:
    """The one further demonstration that would add the most."""

    ask: str
    why: str
    goals: tuple[str, ...] = ()
    """The one-clause goals that it gives the skills for. There are none if it asks for a repeat."""
    scene: Scene | None = None
    """In which to show it, and of which `goals` speak."""
    shows: str = ""
    """What holds after it, as a goal."""


@dataclass(frozen=True, eq=False)
class Coaching:
    scores: Scores
    repaired_scores: Scores
    sub_tasks: tuple[Review, ...]
    skills: tuple[Skill, ...]
    """What repair learns. One has an id only if it has been learned and stored before."""
    request: Request
    failure: Failure | None = None

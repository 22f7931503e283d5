"""Recordings, with what is known about them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from showhand.model.dates import checked_stamp
from showhand.model.errors import InvalidInput
from showhand.model.labels import Labels, Mark, check_text
from showhand.model.trajectory import Trajectory, concatenate
from showhand.model.world import World

MAX_MARKS = 10_000


@dataclass(frozen=True, eq=False)
class Demonstration:
    name: str
    trajectory: Trajectory
    start: World | None = None
    """The scene as the recording began, where that is known."""
    arm: str = ""
    by_robot: bool = False
    """Whether this is the record of a run and not a person's teaching."""
    labels: Labels = field(default_factory=Labels)
    marks: tuple[Mark, ...] = ()
    recorded: str = ""
    """When the first sample was taken, in ISO 8601. If it is empty, the store gives the time of storing."""
    id: str = ""
    version: int = 0

    def __post_init__(self) -> None:
        check_text("name", self.name)
        check_text("arm", self.arm)
        if len(self.marks) > MAX_MARKS:
            raise InvalidInput(f"a recording may hold {MAX_MARKS:,} marks, got {len(self.marks):,}")
        object.__setattr__(self, "marks", tuple(sorted(self.marks, key=lambda mark: mark.time)))
        object.__setattr__(self, "recorded", checked_stamp("recorded", self.recorded))

    def streamed(self) -> "DemonstrationStream":
        chunks = self.trajectory.chunks
        return DemonstrationStream(replace(self, trajectory=next(chunks())), lambda: islice(chunks(), 1, None))


Part = Demonstration | Trajectory
"""What demonstrations travel as: one that begins, with its first samples, or more samples of the latest."""


@dataclass(frozen=True, eq=False)
class DemonstrationStream:
    """A demonstration that is read a part at a time, so that one of any length takes little memory."""

    head: Demonstration
    """All that is known of it. Its trajectory is the first part."""
    rest: Callable[[], Iterator[Trajectory]]
    """Reads the other parts, anew at each call."""

    def parts(self) -> Iterator[Trajectory]:
        yield self.head.trajectory
        yield from self.rest()

    def whole(self) -> Demonstration:
        return replace(self.head, trajectory=concatenate(self.parts()))


@dataclass(frozen=True)
class DemonstrationSummary:
    """One version of a demonstration. Its dates are UTC, in ISO 8601."""

    id: str
    name: str
    samples: int
    duration: float
    channels: tuple[str, ...]
    created: str
    """When this version was stored."""
    version: int = 1
    labels: Labels = field(default_factory=Labels)
    recorded: str = ""
    change: str = ""
    """How this version was made, in words. Empty for an original."""
    made_from: tuple[str, ...] = ()
    """Each as ID@VERSION."""
    deleted: str = ""
    """When it went to the bin, if it is there."""

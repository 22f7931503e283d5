"""Recordings, with what is known about them."""

from dataclasses import dataclass

from showhand.model.trajectory import Trajectory
from showhand.model.world import World


@dataclass(frozen=True, eq=False)
class Demonstration:
    name: str
    trajectory: Trajectory
    start: World | None = None
    """The scene as the recording began, where that is known."""
    arm: str = ""
    by_robot: bool = False
    """Whether this is the record of a run and not a person's teaching."""
    id: str = ""


@dataclass(frozen=True)
class DemonstrationSummary:
    id: str
    name: str
    samples: int
    duration: float
    channels: tuple[str, ...]
    created: str
    """UTC, in ISO 8601."""

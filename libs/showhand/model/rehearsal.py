"""What came of trying a plan in a simulator of its own."""

from dataclasses import dataclass

from showhand.model.demonstration import Demonstration
from showhand.model.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Rehearsal:
    verdict: Verdict
    motion: Demonstration
    """The arm and the movable objects, without noise, and with a mark at each step. It is not stored."""

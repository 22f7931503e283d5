"""Why one way of doing an action fails."""

from collections.abc import Iterable
from enum import IntEnum

from showhand.model.errors import NoPlan


class Stage(IntEnum):
    """How far a way got. Of several that fail, the one that got furthest is reported."""

    REACH = 0
    EFFECT = 1
    ROOM = 2
    ROUTE = 3
    OUTCOME = 4


class Misfit(NoPlan):
    def __init__(self, stage: Stage, reason: str, blockers: Iterable[str] = ()) -> None:
        super().__init__(reason)
        self.stage, self.blockers = stage, frozenset(blockers)
        """The movable objects without which it might work."""

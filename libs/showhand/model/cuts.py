"""Where one segment of a recording ends and the next begins."""

from dataclasses import dataclass
from enum import StrEnum


class Cue(StrEnum):
    """What shows a cut. Where several do, the first of these is given."""

    MARK = "mark"
    GRIPPER = "gripper"
    CONTACT = "contact"
    RHYTHM = "rhythm"
    PAUSE = "pause"
    SLOW_DOWN = "slow-down"
    TURN = "turn"


@dataclass(frozen=True)
class Cut:
    time: float
    """Seconds from the first sample."""
    confidence: float
    """From 0.5 to 1."""
    cue: Cue


@dataclass(frozen=True)
class Revision:
    """News of a recording under way. Its times are seconds from the first sample."""

    since: float
    cuts: tuple[Cut, ...]
    """They replace all that were given for after `since`."""
    until: float
    """The time of the latest sample."""

    def applied_to(self, cuts: tuple[Cut, ...]) -> tuple[Cut, ...]:
        return (*(cut for cut in cuts if cut.time <= self.since), *self.cuts)

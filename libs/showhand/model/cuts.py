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

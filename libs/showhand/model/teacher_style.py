"""The ways in which a simulated teacher may divide a lesson. No learner is told which it was."""

from enum import StrEnum

from showhand.model.errors import unknown


class TeacherStyle(StrEnum):
    """A cycle runs from an empty tool to an empty tool."""

    WHOLE = "whole"
    """A recording of each take."""
    PICK_AND_POUR = "pick-and-pour"
    """A recording of each distinct cycle."""
    FINE = "fine"
    """A recording of each act."""
    SLOPPY = "sloppy"
    """Each take with a false start, a retry, a long pause, and cuts in wrong places."""
    ONCE = "once"
    """A single recording, with each distinct cycle once."""

    @classmethod
    def named(cls, name: str) -> "TeacherStyle":
        if name not in list(cls):
            raise unknown("teacher", str(name), map(str, cls))
        return cls(name)

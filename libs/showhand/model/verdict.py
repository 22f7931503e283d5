"""The simulator's judgement of a task."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    faults: tuple[str, ...] = ()
    """Each unmet clause, spill and collision."""
    findings: tuple[str, ...] = ()
    """What it measured for each clause of the goal, met or not."""

    @property
    def solved(self) -> bool:
        return not self.faults

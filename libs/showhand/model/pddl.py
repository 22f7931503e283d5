"""A planning problem in the language of other planners."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pddl:
    domain: str
    problem: str

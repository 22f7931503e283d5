"""What CST takes and gives: traces and abstractions in, a graph of skills out."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from showhand.model.arrays import Array, checked
from showhand.model.errors import InvalidInput
from showhand.model.labels import check_text

MAX_TERMS = 300


@dataclass(frozen=True)
class Abstraction:
    """The features that a skill may depend on."""

    name: str
    features: tuple[str, ...]
    order: int = 3
    """The most that the frequencies of one Fourier term add up to."""

    def __post_init__(self) -> None:
        check_text("an abstraction's name", self.name)
        if isinstance(self.features, str) or not 0 < len(set(self.features)) == len(self.features):
            raise InvalidInput(f"abstraction {self.name!r}: expected a list of features, each named once")
        object.__setattr__(self, "features", tuple(self.features))
        if not 0 < self.order < MAX_TERMS or self.terms > MAX_TERMS:
            raise InvalidInput(
                f"abstraction {self.name!r}: expected an order from 1 that gives at most {MAX_TERMS} Fourier terms, got"
                f" {self.order} on {len(self.features)} features"
            )

    @property
    def terms(self) -> int:
        return math.comb(len(self.features) + self.order, self.order)


@dataclass(frozen=True, eq=False)
class Trace:
    """One run through any state space, in even steps."""

    features: tuple[str, ...]
    states: Array
    """(n, len(features))."""
    rewards: Array | None = None
    """(n,) for the step that leaves each state. With none, each step costs 1."""
    marks: tuple[int, ...] = ()
    """Steps at which a person says that a skill begins."""

    def __post_init__(self) -> None:
        if isinstance(self.features, str) or not 0 < len(set(self.features)) == len(self.features):
            raise InvalidInput("features: expected a list of names, each given once")
        object.__setattr__(self, "features", tuple(self.features))
        object.__setattr__(self, "states", checked("states", self.states, (None, len(self.features))))
        if (n := len(self.states)) < 2:
            raise InvalidInput(f"states: expected at least 2, got {n}")
        if self.rewards is not None:
            object.__setattr__(self, "rewards", checked("rewards", self.rewards, (n,)))
        if stray := [mark for mark in self.marks if not 0 <= mark < n or mark != int(mark)]:
            raise InvalidInput(f"marks: expected steps from 0 to {n - 1}, got {stray[0]}")
        object.__setattr__(self, "marks", tuple(map(int, self.marks)))


@dataclass(frozen=True)
class Link:
    """One segment of a chain. It runs in seconds from a recording's first sample, or in a trace's steps."""

    start: float
    end: float
    confidence: float
    """Of the cut at its start."""
    node: int
    """The skill that it is a use of."""


@dataclass(frozen=True)
class Chain:
    """One demonstration as a run of skills."""

    links: tuple[Link, ...]


@dataclass(frozen=True, eq=False)
class Node:
    """A skill. Its arrays but `weights` have a value for each feature of its abstraction."""

    abstraction: Abstraction
    mode: str
    """What holds throughout, such as "holding, in contact"."""
    goal: Array
    """Where its uses end, on average."""
    low: Array
    high: Array
    """With `low`, the box that its Fourier basis spans."""
    weights: Array
    """Of its value function: `showhand.segmentation.value_of`."""


@dataclass(frozen=True, eq=False)
class SkillGraph:
    nodes: tuple[Node, ...]
    """In the order first shown."""
    chains: tuple[Chain, ...]
    """One for each demonstration."""

    @property
    def edges(self) -> dict[tuple[int, int], int]:
        """How often each skill was followed by each other."""
        return dict(Counter((a.node, b.node) for chain in self.chains for a, b in pairwise(chain.links)))

    def uses(self, node: int) -> list[tuple[int, Link]]:
        """Each with the index of its demonstration."""
        return self._uses[node]

    @cached_property
    def _uses(self) -> list[list[tuple[int, Link]]]:
        found: list[list[tuple[int, Link]]] = [[] for _ in self.nodes]
        for k, chain in enumerate(self.chains):
            for link in chain.links:
                found[link.node].append((k, link))
        return found

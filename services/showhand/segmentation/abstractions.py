"""Libraries of abstractions, and the Fourier basis on each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, combinations_with_replacement

import numpy as np

from showhand.model.arrays import Array, checked
from showhand.model.errors import InvalidInput, unknown
from showhand.model.skill_graph import Abstraction, Node

MAX_ABSTRACTIONS = 100


def subsets(features: Sequence[str], largest: int = 2, order: int = 3) -> list[Abstraction]:
    """A library of every choice of up to `largest` features.

    >>> [abstraction.name for abstraction in subsets(["x", "y"])]
    ['x', 'y', 'x, y']
    """
    sizes = range(1, min(largest, len(features)) + 1)
    if (count := sum(math.comb(len(features), size) for size in sizes)) > MAX_ABSTRACTIONS:
        raise InvalidInput(
            f"{len(features)} features have {count:,} subsets; give a library of {MAX_ABSTRACTIONS} at most"
        )
    return [Abstraction(", ".join(chosen), chosen, order) for size in sizes for chosen in combinations(features, size)]


def check_library(library: Sequence[Abstraction], features: Sequence[str]) -> None:
    if not 0 < len(library) <= MAX_ABSTRACTIONS:
        raise InvalidInput(f"library: expected 1 to {MAX_ABSTRACTIONS} abstractions, got {len(library):,}")
    if missing := {feature for each in library for feature in each.features} - set(features):
        raise unknown("feature", min(missing), features)


def fourier(points: Array, order: int) -> Array:
    """cos(pi c.x) at (n, k) points of the unit box, for each c of whole numbers that add up to `order` at most.

    Each is divided by the length of c, so that one prior on all weights favours smooth functions. The first is 1.
    """
    frequencies = _frequencies(points.shape[1], order)
    terms: Array = np.cos(np.pi * points @ frequencies.T) / np.maximum(np.linalg.norm(frequencies, axis=1), 1)
    return terms


@lru_cache(maxsize=64)
def _frequencies(features: int, order: int) -> Array:
    draws = combinations_with_replacement(range(features + 1), order)
    return np.array([np.bincount(draw, minlength=features + 1)[1:] for draw in draws], dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Basis:
    """An abstraction's Fourier terms over a box of its features."""

    abstraction: Abstraction
    low: Array
    high: Array
    constant: float = 1.0
    """The value of the first term. A larger one widens the prior on its weight."""

    def __call__(self, states: Array) -> Array:
        """(n, terms) from (n, k) values of the abstraction's own features."""
        terms = fourier(np.clip((states - self.low) / (self.high - self.low), 0, 1), self.abstraction.order)
        terms[:, 0] = self.constant
        return terms


def value_of(node: Node, states: Array) -> Array:
    """The return that a skill expects until its end, from (n, k) values of its abstraction's features."""
    states = checked("states", states, (None, len(node.abstraction.features)))
    values: Array = Basis(node.abstraction, node.low, node.high)(states) @ node.weights
    return values

"""Chains of segments merge into a tree or a graph of skills."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from showhand.model.arrays import Array, lengths
from showhand.model.skill_graph import Chain, Link, Node, SkillGraph
from showhand.segmentation.abstractions import Basis
from showhand.segmentation.regression import Prior, Statistics

MAX_SEGMENTS = 20_000
_GOAL_SPREAD = 0.05
"""How far apart the uses of one skill end, as a share of the box's side."""
_TRIED = 5
"""How many skills, those with the nearest goals, a segment is tried with in each abstraction."""
_ROUNDS = 2
"""In the second, the skills of the first merge with each other."""


@dataclass(frozen=True, eq=False)
class Explanation:
    """Some segments as one abstraction sees them. Those of a union add."""

    values: Statistics
    ends: Statistics
    """Of the last states, in the unit box, on a constant."""
    reach: float
    """The least, over the segments, of how far one strays from its end in the unit box."""
    log_prior: float

    @staticmethod
    def of(basis: Basis, states: Array, returns: Array, log_prior: float = 0.0) -> "Explanation":
        points = (states - basis.low) / (basis.high - basis.low)
        reach = float(np.linalg.norm(points - points[-1], axis=1).max()) or math.inf
        ends = Statistics.of(np.ones((1, 1)), points[-1:])
        return Explanation(Statistics.of(basis(states), returns), ends, reach, log_prior)

    def __add__(self, other: "Explanation") -> "Explanation":
        reach = min(self.reach, other.reach)
        return Explanation(self.values + other.values, self.ends + other.ends, reach, self.log_prior + other.log_prior)

    def ends_near(self, other: "Explanation") -> bool:
        """Short motions must agree more closely than long ones, or all the small steps in one place would be one."""
        return math.dist(self.goal, other.goal) < min(4 * _GOAL_SPREAD, 0.4 * self.reach, 0.4 * other.reach)

    @cached_property
    def goal(self) -> Array:
        mean: Array = self.ends.moments[0] / self.ends.count
        return mean

    @cached_property
    def shared_goal(self) -> float:
        """The log of how much likelier the ends are around one goal, anywhere in the box, than each anywhere in it."""
        count, features = self.ends.count, len(self.goal)
        scatter = self.ends.squares - count * float(self.goal @ self.goal)
        normaliser = (count - 1) * np.log(2 * np.pi * _GOAL_SPREAD**2) + np.log(count)
        return float(-features / 2 * normaliser - scatter / (2 * _GOAL_SPREAD**2))


@dataclass(frozen=True, eq=False)
class Piece:
    """Segments that are taken to be one skill."""

    uses: tuple[tuple[int, Link], ...]
    """Each with the index of its demonstration."""
    explanations: Mapping[Basis, Explanation]
    prior: Prior
    mode: str = ""
    """Only pieces of the same mode merge."""
    one_goal: bool = False
    """Whether all demonstrations are known to share their goal, so that where segments end need not be weighed."""

    @cached_property
    def best(self) -> tuple[float, Basis]:
        """The abstraction that explains it best, with the log probability."""
        scores = [
            (each.values.log_marginal(self.prior) + each.log_prior + (0 if self.one_goal else each.shared_goal), basis)
            for basis, each in self.explanations.items()
        ]
        return max(scores, key=lambda scored: scored[0])


def tree_of(chains: Sequence[Sequence[Piece]]) -> SkillGraph:
    """CST's merge, for demonstrations of one goal: back from the last segments, while P(a and b) > P(a) P(b)."""
    pieces: list[Piece] = []
    leading_to: dict[int | None, list[int]] = {}
    for chain in chains:
        follower = None
        for piece in reversed(chain):
            siblings = leading_to.setdefault(follower, [])
            follower = _place(replace(piece, one_goal=True), pieces, siblings)
            if follower not in siblings:
                siblings.append(follower)
    return _graph(pieces, len(chains))


def graph_of(segments: Iterable[Piece], demonstrations: int) -> SkillGraph:
    """Any two segments merge if one abstraction gives them a shared goal and value function, whatever follows them."""
    for _ in range(_ROUNDS):
        pieces: list[Piece] = []
        goals: dict[tuple[str, Basis], _Goals] = defaultdict(_Goals)
        for piece in segments:
            near = (goals[piece.mode, basis].near(each) for basis, each in piece.explanations.items())
            known = len(pieces)
            if _place(piece, pieces, sorted(set().union(*near))) == known:
                for basis, each in piece.explanations.items():
                    goals[piece.mode, basis].add(known, each)
        segments = pieces
    return _graph(pieces, demonstrations)


class _Goals:
    """Where the first segment of each piece ends in one abstraction, so that only a few need be tried."""

    def __init__(self) -> None:
        self._pieces: list[int] = []
        self._goals = np.zeros((0, 0))

    def add(self, piece: int, explanation: Explanation) -> None:
        if len(self._pieces) == len(self._goals):
            self._goals = np.resize(self._goals, (2 * len(self._goals) + 8, len(explanation.goal)))
        self._goals[len(self._pieces)] = explanation.goal
        self._pieces.append(piece)

    def near(self, explanation: Explanation) -> set[int]:
        if len(self._pieces) <= _TRIED:
            return set(self._pieces)
        distances = lengths(self._goals[: len(self._pieces)] - explanation.goal)
        return {self._pieces[k] for k in distances.argpartition(_TRIED)[:_TRIED]}


def _place(piece: Piece, pieces: list[Piece], candidates: Sequence[int]) -> int:
    """Merges it into the candidate that gains most by that, or else appends it. Gives its index."""
    unions = {k: union for k in candidates if (union := _union(pieces[k], piece))}
    gains = {k: union.best[0] - pieces[k].best[0] - piece.best[0] for k, union in unions.items()}
    if gains and gains[chosen := max(gains, key=gains.__getitem__)] > 0:
        pieces[chosen] = unions[chosen]
        return chosen
    pieces.append(piece)
    return len(pieces) - 1


def _union(a: Piece, b: Piece) -> Piece | None:
    both = ((basis, mine, b.explanations[basis]) for basis, mine in a.explanations.items() if basis in b.explanations)
    shared = {basis: mine + theirs for basis, mine, theirs in both if a.one_goal or mine.ends_near(theirs)}
    return replace(a, uses=a.uses + b.uses, explanations=shared) if shared else None


def _graph(pieces: Sequence[Piece], demonstrations: int) -> SkillGraph:
    pieces = sorted(pieces, key=lambda piece: min((k, link.start) for k, link in piece.uses))
    links: list[list[Link]] = [[] for _ in range(demonstrations)]
    for node, piece in enumerate(pieces):
        for k, link in piece.uses:
            links[k].append(replace(link, node=node))
    chains = (Chain(tuple(sorted(each, key=lambda link: link.start))) for each in links)
    return SkillGraph(tuple(map(_node, pieces)), tuple(chains))


def _node(piece: Piece) -> Node:
    explanation = piece.explanations[basis := piece.best[1]]
    weights = explanation.values.weights(piece.prior)[:, 0]
    weights[0] *= basis.constant
    goal = basis.low + explanation.goal * (basis.high - basis.low)
    return Node(basis.abstraction, piece.mode, goal, basis.low, basis.high, weights)

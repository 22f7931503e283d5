"""CST on traces through any state space: each is cut where its value function changes form or abstraction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from showhand.model.arrays import Array, Indices
from showhand.model.errors import InvalidInput
from showhand.model.skill_graph import Abstraction, Link, SkillGraph, Trace
from showhand.segmentation.abstractions import Basis, check_library, subsets
from showhand.segmentation.changepoints import Filter, Models, confidences, margins
from showhand.segmentation.merging import MAX_SEGMENTS, Explanation, Piece, graph_of, tree_of
from showhand.segmentation.regression import Prior, returns_of

_SKILLS = 4
"""How many a trace is expected to hold, if no length is given."""
_POINTS = 30
"""Steps are pooled until a skill of the expected length has this many, so that finer steps add no weight."""
_NOISE = 0.05
"""How far returns stray from the value function, as a share of a typical skill's."""
_BETWEEN = 3.0
"""How many times further they stray between demonstrations, which differ in pace, than within one."""
_FIRMNESS, _DELTA = 30.0, 1000.0
_MOST_WORK = 10**9
"""Pooled steps times the squared terms of every abstraction: about half a minute."""


def skill_tree(
    traces: Sequence[Trace],
    library: Sequence[Abstraction] = (),
    *,
    one_goal: bool = True,
    discount: float = 1.0,
    skill_steps: float = 0.0,
    seed: int = 0,
) -> SkillGraph:
    """Cuts each trace into a chain of skills, each with an abstraction from the library, and merges the chains.

    With `one_goal` they merge into a tree, and otherwise into a graph. The default library is every subset of one or
    two features. `skill_steps` is a skill's expected length, by default a quarter of a trace.
    """
    if not traces:
        raise InvalidInput("give at least one trace")
    if any(trace.features != traces[0].features for trace in traces):
        raise InvalidInput("the traces must all have the same features, in the same order")
    if not 0 < discount <= 1:
        raise InvalidInput(f"discount: expected over 0 and at most 1, got {discount}")
    if skill_steps and not 2 <= skill_steps < math.inf:
        raise InvalidInput(f"skill_steps: expected 2 or more, got {skill_steps}")
    check_library(library := library or subsets(traces[0].features), traces[0].features)
    skill_steps = skill_steps or max(2.0, float(np.mean([len(trace.states) for trace in traces])) / _SKILLS)
    stride = max(1.0, skill_steps / _POINTS)
    steps = sum(len(trace.states) / stride + len(trace.marks) for trace in traces)
    skills = sum(len(trace.states) / skill_steps + len(trace.marks) for trace in traces)
    if skills > MAX_SEGMENTS or max(steps, 20 * skills) * sum(100 + each.terms**2 for each in library) > _MOST_WORK:
        raise InvalidInput(
            f"about {skills:,.0f} skills are too many for this library; give fewer traces, or less of it"
        )
    pooled = [_Pooled.of(trace, stride, discount) for trace in traces]

    sizes = np.abs(np.concatenate([each.rewards for each in pooled]))
    horizon = float(np.sum(discount ** (stride * np.arange(round(skill_steps / stride)))))
    noise = _NOISE * horizon * _typical(sizes)
    constant = max(1.0, float(sizes.max()) / noise / math.sqrt(_DELTA))
    models = Models(Prior(_FIRMNESS * noise**2, _FIRMNESS, _DELTA), skill_steps / stride, discount**stride)

    states = np.vstack([each.states for each in pooled])
    low, sides = states.min(axis=0), np.ptp(states, axis=0)
    high = low + np.where(sides > 0, sides, np.maximum(np.abs(low), 1))
    columns = [[traces[0].features.index(name) for name in each.features] for each in library]
    bases = {Basis(each, low[own], high[own], constant): own for each, own in zip(library, columns, strict=True)}
    chains = [_chain(k, each, bases, models, seed) for k, each in enumerate(pooled)]
    return tree_of(chains) if one_goal else graph_of((piece for chain in chains for piece in chain), len(chains))


def _typical(sizes: Array) -> float:
    """The mean, but for a prize at the goal, which the constant term's wide prior takes up.

    A median would jump between the costs of a task that has only a few.
    """
    sizes = sizes[sizes > 0] if sizes.any() else np.ones(1)
    return float(np.minimum(sizes, np.quantile(sizes, 0.9, method="lower")).mean())


@dataclass(frozen=True, eq=False)
class _Pooled:
    """A trace in longer steps, each of which earns the discounted rewards within it."""

    edges: Indices
    """The trace's step at which each begins, and then its length."""
    states: Array
    rewards: Array
    evidence: Array

    @staticmethod
    def of(trace: Trace, stride: float, discount: float) -> "_Pooled":
        n = len(trace.states)
        spans = pairwise(np.unique([0, *trace.marks, n]))
        evenly = [np.linspace(a, b, max(1, round((b - a) / stride)), endpoint=False) for a, b in spans]
        edges = np.append(np.concatenate(evenly).round().astype(np.intp), n)
        rewards = -np.ones(n) if trace.rewards is None else trace.rewards
        within = np.arange(n) - np.repeat(edges[:-1], np.diff(edges))
        earned = np.add.reduceat(rewards * discount**within, edges[:-1])
        return _Pooled(
            edges, trace.states[edges[:-1]], earned[:, None], np.where(np.isin(edges[:-1], trace.marks), np.inf, 0)
        )


def _chain(index: int, trace: _Pooled, bases: dict[Basis, list[int]], models: Models, seed: int) -> list[Piece]:
    terms = [basis.abstraction.terms for basis in bases]
    values = np.hstack([basis(trace.states[:, own]) for basis, own in bases.items()])
    search = Filter(models, terms, 1, seed=seed)
    search.push(values, trace.rewards, trace.evidence)
    stretches = search.stretches()
    sure = [1.0, *confidences(margins(models, terms, values, trace.rewards, trace.evidence, stretches))]
    pieces, loose = [], Prior(models.prior.u * _BETWEEN**2, _FIRMNESS, _DELTA / _BETWEEN**2)
    for (first, end), confidence in zip(
        pairwise([*(each.start for each in stretches), len(values)]), sure, strict=True
    ):
        returns = returns_of(trace.rewards[first:end], models.discount)
        link = Link(int(trace.edges[first]), int(trace.edges[end]), float(confidence), 0)
        explanations = {
            basis: Explanation.of(basis, trace.states[first:end, own], returns) for basis, own in bases.items()
        }
        pieces.append(Piece(((index, link),), explanations, loose))
    return pieces

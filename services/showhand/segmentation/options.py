"""Skills as options: where each may start, what it does, and where it ends."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from showhand.model.arrays import Array, Indices, Mask, checked
from showhand.model.errors import InvalidInput, unknown
from showhand.model.skill_graph import SkillGraph, Trace

_UNTRIED, _REACH = 400, 4.0
"""How many states stand for all that was never tried, and how many of a set's own radii away they lie at most."""
_RIDGE = 0.01
_MARGIN = 2.0
"""Typical steps. A set holds all that is this near to a demonstrated state, along any one feature."""


@dataclass(frozen=True, eq=False)
class InitiationSet:
    """Logistic regression on the quadratic terms of some features. `state in it` tests one state of all features."""

    columns: Indices
    scale: Array
    """Of every feature: how far it moves in a typical step."""
    shown: Array
    successes: tuple[Array, ...] = ()
    failures: tuple[Array, ...] = ()

    def __contains__(self, state: Array) -> bool:
        return bool(self.log_odds(state[None])[0] > 0)

    def log_odds(self, states: Array) -> Array:
        """(n,) from (n, features) states, and above 0 within the set."""
        centre, radius, weights = self._fit
        return _quadratic_terms((self._in_steps(states) - centre) / radius) @ weights

    def refined(self, successes: Iterable[Array] = (), failures: Iterable[Array] = ()) -> "InitiationSet":
        """With more states from which the option did and did not reach its goal."""
        return replace(self, successes=(*self.successes, *successes), failures=(*self.failures, *failures))

    def _in_steps(self, states: Array) -> Array:
        return (states / self.scale)[:, self.columns]

    @cached_property
    def _fit(self) -> tuple[Array, float, Array]:
        tried = self._in_steps(np.vstack([self.shown, *self.successes, *self.failures]))
        shown, good, k = len(self.shown), len(tried) - len(self.failures), len(self.columns)
        centre, radius = tried[:good].mean(axis=0), max(_MARGIN, float(np.linalg.norm(tried[:good].std(axis=0))))
        # Without these, nothing would bound the set on the sides where no one went.
        untried = np.random.default_rng(0).uniform(-_REACH, _REACH, (_UNTRIED, k))
        points = np.vstack([(tried - centre) / radius, untried])
        weights = _logistic(_quadratic_terms(points), np.arange(len(points)) < good)
        sure = np.vstack([points[:shown] + side for side in np.vstack([np.eye(k), -np.eye(k)]) * _MARGIN / radius])
        weights[0] += max(0.0, 1e-6 - (_quadratic_terms(np.vstack([points[:shown], sure])) @ weights).min())
        return centre, radius, weights


@dataclass(frozen=True, eq=False)
class Policy:
    """Does what was done at the nearest demonstrated state, with feedback on the difference from that state."""

    states: Array
    actions: Array
    scale: Array
    """Of each feature: how far it moves in a typical step."""
    gain: Array

    def __call__(self, state: Array) -> Array:
        errors = (state - self.states) / self.scale
        nearest = np.einsum("ij,ij->i", errors, errors).argmin()
        action: Array = self.actions[nearest] - self.gain @ errors[nearest]
        return action


@dataclass(frozen=True, eq=False)
class Option:
    initiation: InitiationSet
    policy: Policy
    successors: tuple[int, ...]
    """The options whose initiation sets are its goal. With none, its goal is the task's."""
    steps: int
    """The most that a demonstration took from entering its initiation set to its end."""

    def arrived(self, state: Array, options: Sequence["Option"]) -> bool:
        """Whether a successor among `options` can take over. Only the caller can tell when the task is done."""
        return any(state in options[k].initiation for k in self.successors)


def options_of(
    graph: SkillGraph, traces: Sequence[Trace], actions: Sequence[ArrayLike], features: Sequence[str] = ()
) -> list[Option]:
    """An option for each node of the graph that `skill_tree` made of these traces.

    `actions` has (steps, k) numbers for each trace, such as forces or velocities. Initiation sets look at `features`,
    or else at those of each skill's abstraction.
    """
    lengths = [int(chain.links[-1].end) for chain in graph.chains]
    if [len(trace.states) for trace in traces] != lengths or len(actions) != len(traces):
        raise InvalidInput(f"expected the graph's own traces, of {lengths} steps, and actions for each")
    names, width = traces[0].features, checked("actions", actions[0], (None, None)).shape[1]
    if missing := set(features) - set(names):
        raise unknown("feature", min(missing), names)
    taken = [checked("actions", each, (n, width)) for each, n in zip(actions, lengths, strict=True)]
    scale, gain = _feedback(states := [trace.states for trace in traces], taken)
    options = []
    for index, node in enumerate(graph.nodes):
        uses = [(k, int(link.start), int(link.end)) for k, link in graph.uses(index)]
        columns = np.array([names.index(name) for name in features or node.abstraction.features])
        initiation = InitiationSet(columns, scale, np.vstack([states[k][start:end] for k, start, end in uses]))
        # A set is wider than its skill, so the option may take over early, and must know the way from there.
        spans = [(k, slice(int((initiation.log_odds(states[k]) > 0).argmax()), end)) for k, _, end in uses]
        seen, done = (np.vstack([each[k][span] for k, span in spans]) for each in (states, taken))
        successors = tuple(after for before, after in graph.edges if before == index != after)
        steps = max(span.stop - span.start for _, span in spans)
        options.append(Option(initiation, Policy(seen, done, scale, gain), successors, steps))
    return options


def _quadratic_terms(points: Array) -> Array:
    padded = np.ones((len(points), points.shape[1] + 1))
    padded[:, 1:] = points
    return (padded[:, :, None] * padded[:, None]).reshape(len(points), padded.shape[1] ** 2)


def _logistic(terms: Array, labels: Mask) -> Array:
    """The weights, by Newton's method."""
    weights = np.zeros(terms.shape[1])
    for _ in range(30):
        chances = (1 + np.tanh(terms @ weights / 2)) / 2
        curvature = (terms.T * (chances * (1 - chances))) @ terms + _RIDGE * np.eye(len(weights))
        weights += (change := np.linalg.solve(curvature, terms.T @ (labels - chances) - _RIDGE * weights))
        if np.abs(change).max() < 1e-3:
            break
    return weights


def _feedback(states: Sequence[Array], actions: Sequence[Array]) -> tuple[Array, Array]:
    """Each feature's typical step, and the linear-quadratic regulator of a linear model of the steps in those units."""
    changes = np.vstack([np.diff(each, axis=0) for each in states])
    before, pushes = (np.vstack([each[:-1] for each in part]) for part in (states, actions))
    scale, effort = (_or_one(np.sqrt(np.mean(each**2, axis=0))) for each in (changes, pushes))
    causes = np.column_stack([(before - before.mean(axis=0)) / scale, pushes / effort, np.ones(len(before))])
    n, usual = len(scale), np.ones(len(causes), bool)
    for _ in range(5):  # The steps that fit worst, such as collisions, are left out.
        model = np.linalg.lstsq(causes[usual], changes[usual] / scale)[0]
        misfits = np.linalg.norm(causes @ model - changes / scale, axis=1)
        usual = misfits <= np.quantile(misfits, 0.8)
    a, b, cost = np.eye(n) + model[:n].T, model[n:-1].T, np.eye(n)
    for _ in range(50):  # A finite horizon has a solution even if some feature cannot be steered.
        gain = np.linalg.solve(np.eye(len(effort)) + b.T @ cost @ b, b.T @ cost @ a)
        cost = np.eye(n) + a.T @ cost @ (a - b @ gain)
    return scale, effort[:, None] * gain


def _or_one(scales: Array) -> Array:
    return np.where(scales > 0, scales, 1.0)

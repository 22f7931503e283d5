"""One seed's demonstrations, skills and learning curves, and their means over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from examples.pinball.demonstrator import Demonstration, Demonstrator
from examples.pinball.layout import Layout
from examples.pinball.sarsa import Sarsa, Settings
from examples.pinball.skills import Skills, tree_from
from showhand.model.arrays import Array
from showhand.segmentation import SkillGraph

WITH_OPTIONS, WITHOUT = "with options", "no options"
LEARNERS = {
    WITH_OPTIONS: Settings(rate=0.005, decay=0.8, discount=0.99, order=4),
    "no options, demonstrations replayed": Settings(rate=0.0004, decay=0.95, discount=0.999, order=6, replays=30),
    WITHOUT: Settings(rate=0.003, decay=0.8, discount=0.99, order=4),
}
"""Each learner has the settings that gave it the best mean return, on seeds 100 to 102."""
SPAN = 10
"""How many episodes count as the first, and as the last."""
_RUNS = 20


@dataclass(frozen=True, eq=False)
class Trial:
    shown: list[Demonstration]
    tree: SkillGraph
    skills: Skills
    practised: Skills
    solved: float
    solved_after_practice: float
    returns: dict[str, list[float]]
    """Of each learner's episodes."""


def trials_on(layout: Layout, seeds: range, episodes: int) -> list[Trial]:
    demonstrator, trials = Demonstrator(layout), []
    for rng in map(np.random.default_rng, seeds):
        tree = tree_from(shown := demonstrator.pair(rng))
        practised = (skills := Skills.of(layout, tree, shown)).practised(rng)
        solved = share_solved(skills, shown, rng), share_solved(practised, shown, rng)
        returns = {}
        for name, settings in LEARNERS.items():
            # Practice is experience that the others would lack, so the options are as they were shown.
            learner = Sarsa(skills if name == WITH_OPTIONS else Skills(layout), settings, rng)
            for each in shown * settings.replays:
                learner.replay(each)
            returns[name] = [learner.episode(start) for start in _starts(shown, episodes)]
        trials.append(Trial(shown, tree, skills, practised, *solved, returns))
    return trials


def share_solved(skills: Skills, shown: Sequence[Demonstration], rng: np.random.Generator) -> float:
    return sum(skills.solves(start, rng) for start in _starts(shown, _RUNS)) / _RUNS


def returns_of(trials: Sequence[Trial], learner: str) -> Array:
    """(seeds, episodes)."""
    return np.array([trial.returns[learner] for trial in trials])


def early_and_late(trials: Sequence[Trial], learner: str) -> Array:
    """(seeds, 2): the mean return of the first episodes, and of the last."""
    returns = returns_of(trials, learner)
    return np.column_stack([returns[:, :SPAN].mean(axis=1), returns[:, -SPAN:].mean(axis=1)])


def interval(samples: Array) -> tuple[Array, Array]:
    """The mean along the first axis, and half the width of its 95% confidence interval."""
    n = len(samples)
    return samples.mean(axis=0), student.ppf(0.975, n - 1) * samples.std(axis=0, ddof=1) / np.sqrt(n)


def _starts(shown: Sequence[Demonstration], count: int) -> list[Array]:
    return [shown[k % len(shown)].states[0] for k in range(count)]

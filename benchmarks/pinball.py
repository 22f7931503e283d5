"""Whether options from two demonstrations solve Pinball, and what they do for a learner."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.figures import SHARED_DATA, Figure
from examples.pinball.experiment import LEARNERS, WITH_OPTIONS, WITHOUT, Trial, early_and_late, share_solved, trials_on
from examples.pinball.layout import read_layout
from examples.pinball.skills import Skills
from showhand.model.skill_graph import Chain, Link, SkillGraph

LAYOUTS = SHARED_DATA / "pinball"
_FIRST_SEED = 1000
"""Nothing was tuned on seeds from here on."""
_EPISODES = 60


def solved_uncut(trial: Trial, seed: int) -> float:
    """With each demonstration as one option, which tells what the cuts add to the policies."""
    chains = tuple(Chain((Link(0, len(each.states), 1, k),)) for k, each in enumerate(trial.shown))
    whole = replace(trial.tree, nodes=trial.tree.nodes[:1] * len(chains), chains=chains)
    return share_solved(Skills.of(trial.skills.layout, whole, trial.shown), trial.shown, np.random.default_rng(seed))


def merged(tree: SkillGraph) -> bool:
    return len({chain.links[-1].node for chain in tree.chains}) == 1


def run(quick: bool) -> Iterator[Figure]:
    seeds = range(_FIRST_SEED, _FIRST_SEED + (3 if quick else 20))
    layouts = [trials_on(read_layout(path), seeds, _EPISODES) for path in sorted(LAYOUTS.glob("*.cfg"))]
    trials = [trial for each in layouts for trial in each]
    shares: dict[str, list[float]] = {
        "pairs of chains that merge": [merged(trial.tree) for trial in trials],
        "runs that options solve": [trial.solved for trial in trials],
        "runs that options solve after practice": [trial.solved_after_practice for trial in trials],
        "runs that uncut demonstrations solve": [solved_uncut(trial, k) for k, trial in enumerate(trials)],
    }
    for name, each in shares.items():
        yield Figure(f"Pinball, {name}", 100 * float(np.mean(each)), "%", 90 if "options" in name else None)
    for learner in LEARNERS:
        for when, mean in zip(("early", "late"), early_and_late(trials, learner).mean(axis=0), strict=True):
            yield Figure(f"Pinball, {when} return, {learner}", mean)
    gains = [early_and_late(each, WITH_OPTIONS) - early_and_late(each, WITHOUT) for each in layouts]
    yield Figure("Pinball, least early gain from options on any layout", np.mean(gains, axis=1)[:, 0].min(), at_least=0)

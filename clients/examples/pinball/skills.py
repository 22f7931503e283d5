"""Demonstrations become a tree of options, which roll the ball."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from examples.pinball.demonstrator import SLIPS, Demonstration
from examples.pinball.layout import Layout
from examples.pinball.physics import FEATURES, THRUSTS, action_nearest, clearance, slipped, step
from showhand.model.arrays import Array
from showhand.segmentation import Abstraction, SkillGraph, skill_tree
from showhand.segmentation.options import Option, options_of

_LIBRARY = (Abstraction("position", FEATURES[:2], order=1),)
"""So plain a value function cannot follow a sharp bend, and so a skill ends there."""
_TRIES = 60
_PRACTICE_SPREAD, _TEST_SPREAD = 3.0, 0.5
"""Ball radii: the standard deviation of a start around a demonstrated place."""


def tree_from(shown: Sequence[Demonstration]) -> SkillGraph:
    return skill_tree([each.trace for each in shown], _LIBRARY)


class Outcome(NamedTuple):
    state: Array
    rewards: list[float]
    done: bool


@dataclass(frozen=True, eq=False)
class Skills:
    layout: Layout
    options: Sequence[Option] = ()

    @staticmethod
    def of(layout: Layout, tree: SkillGraph, shown: Sequence[Demonstration]) -> "Skills":
        traces, thrusts = [each.trace for each in shown], [THRUSTS[each.actions] for each in shown]
        return Skills(layout, options_of(tree, traces, thrusts))

    def ready(self, state: Array) -> list[int]:
        """The options that may start here, and are not at their goal already."""
        inside = {k for k, option in enumerate(self.options) if state in option.initiation}
        return [k for k in sorted(inside) if inside.isdisjoint(self.options[k].successors)]

    def follow(self, option: Option, state: Array, rng: np.random.Generator, slips: float = 0.0) -> Outcome:
        """Until its goal or the target, or for about twice as long as it was shown to take."""
        rewards = []
        for _ in range(2 * option.steps + 20):
            state, reward, done = step(self.layout, state, slipped(action_nearest(option.policy(state)), slips, rng))
            rewards.append(reward)
            if done or option.arrived(state, self.options):
                break
        return Outcome(state, rewards, done)

    def solves(self, start: Array, rng: np.random.Generator) -> bool:
        """Whether options alone reach the target from near `start`, though they slip as often as the demonstrator."""
        state = self._near(start, _TEST_SPREAD, rng)
        for _ in range(2 * len(self.options)):
            if not (odds := {k: self.options[k].initiation.log_odds(state[None])[0] for k in self.ready(state)}):
                break
            state, _, done = self.follow(self.options[max(odds, key=odds.__getitem__)], state, rng, SLIPS)
            if done:
                return True
        return False

    def practised(self, rng: np.random.Generator) -> "Skills":
        """With each initiation set refined by tries from around the demonstrations."""
        options = []
        for option in self.options:
            tries: dict[bool, list[Array]] = {True: [], False: []}
            for shown in rng.choice(option.initiation.shown, _TRIES):
                end = self.follow(option, start := self._near(shown, _PRACTICE_SPREAD, rng), rng)
                tries[end.done or option.arrived(end.state, self.options)].append(start)
            options.append(replace(option, initiation=option.initiation.refined(tries[True], tries[False])))
        return Skills(self.layout, options)

    def _near(self, state: Array, radii: float, rng: np.random.Generator) -> Array:
        while True:
            place = rng.normal(state[:2], radii * self.layout.ball_radius)
            if clearance(self.layout, place) >= 0:
                return np.append(place, state[2:])

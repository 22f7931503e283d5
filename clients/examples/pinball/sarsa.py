"""Sarsa(lambda) on a Fourier basis. It chooses among the thrusts and whatever options it is given."""

from typing import NamedTuple

import numpy as np

from examples.pinball.demonstrator import Demonstration
from examples.pinball.physics import FEATURES, THRUSTS, step
from examples.pinball.skills import Outcome, Skills
from showhand.model.arrays import Array

_MAX_STEPS = 1000
_EXPLORATION = 0.01


class Settings(NamedTuple):
    rate: float
    decay: float
    """Lambda."""
    discount: float
    order: int
    replays: int = 0
    """How often it learns from each demonstration before it begins."""


class Sarsa:
    def __init__(self, skills: Skills, settings: Settings, rng: np.random.Generator) -> None:
        self._skills, self._settings, self._rng = skills, settings, rng
        frequencies = np.indices((settings.order + 1,) * len(FEATURES)).reshape(len(FEATURES), -1).T
        # Velocities run from -1 to 1, and the basis from 0 to 1. Single precision is for speed.
        self._slopes = (np.pi * frequencies * [1, 1, 0.5, 0.5]).astype(np.float32)
        self._phases = self._slopes[:, 2:].sum(axis=1)
        self._rates = (settings.rate / np.maximum(np.linalg.norm(frequencies, axis=1), 1)).astype(np.float32)
        self._weights = np.zeros((len(THRUSTS) + len(skills.options), len(frequencies)), np.float32)
        self._traces = np.zeros_like(self._weights)

    def replay(self, shown: Demonstration) -> None:
        self._traces[:] = 0
        terms = [self._terms(state) for state in shown.states]
        for t, (action, reward) in enumerate(zip(shown.actions, shown.rewards, strict=True), 1):
            ahead = self._weights[shown.actions[t]] @ terms[t] if t < len(terms) else 0.0
            self._learn(terms[t - 1], action, [reward], ahead)

    def episode(self, state: Array) -> float:
        """Plays one and learns from it. Gives the sum of its rewards."""
        self._traces[:] = 0
        earned: list[float] = []
        terms, done = self._terms(state), False
        choice, _ = self._choose(state, terms)
        while not done and len(earned) < _MAX_STEPS:
            state, rewards, done = self._act(state, choice)
            earned += rewards
            following, ahead = self._choose(state, after := self._terms(state))
            self._learn(terms, choice, rewards, 0.0 if done else ahead)
            terms, choice = after, following
        # An option may run past the limit, and what it earns there does not count.
        return sum(earned[:_MAX_STEPS])

    def _terms(self, state: Array) -> Array:
        terms: Array = np.cos(self._slopes @ state.astype(np.float32) + self._phases)
        return terms

    def _choose(self, state: Array, terms: Array) -> tuple[int, float]:
        values = (self._weights @ terms).tolist()
        choices = [*range(len(THRUSTS)), *(len(THRUSTS) + k for k in self._skills.ready(state))]
        explores = self._rng.random() < _EXPLORATION
        choice = int(self._rng.choice(choices)) if explores else max(choices, key=values.__getitem__)
        return choice, values[choice]

    def _act(self, state: Array, choice: int) -> Outcome:
        if choice >= len(THRUSTS):
            return self._skills.follow(self._skills.options[choice - len(THRUSTS)], state, self._rng)
        state, reward, done = step(self._skills.layout, state, choice)
        return Outcome(state, [reward], done)

    def _learn(self, terms: Array, choice: int, rewards: list[float], ahead: float) -> None:
        discount = self._settings.discount
        for reward in reversed(rewards):
            ahead = reward + discount * ahead
        self._traces[choice] += self._rates * terms
        self._weights += float(ahead - self._weights[choice] @ terms) * self._traces
        self._traces *= self._settings.decay * discount ** len(rewards)

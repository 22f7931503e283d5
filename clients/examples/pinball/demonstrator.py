"""A script in place of a person: it knows the maze, steers along a short and roomy route, and slips now and then."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from examples.pinball.layout import Layout
from examples.pinball.physics import FEATURES, action_nearest, at_rest, clearance, slipped, step
from showhand.model.arrays import Array, Indices
from showhand.model.errors import InvalidInput
from showhand.segmentation import Trace

_CELLS = 120
_LOOK_AHEAD = 3
_SPEEDS = (0.5, 0.8)
SLIPS = 0.1
"""The share of its actions that are random."""
_PATIENCE = 2000


@dataclass(frozen=True, eq=False)
class Demonstration:
    states: Array
    actions: Indices
    rewards: Array

    @property
    def trace(self) -> Trace:
        return Trace(FEATURES, self.states, self.rewards)


class Demonstrator:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        if math.dist(layout.start, layout.target) < layout.target_radius:
            raise InvalidInput("the layout's ball starts in its target")
        grid = (np.indices((_CELLS, _CELLS)).reshape(2, -1).T + 0.5) / _CELLS
        room = np.array([clearance(layout, place) for place in grid]) / layout.ball_radius
        self._places, self._room = grid[room > 0], room[room > 0]
        self._cells = KDTree(self._places)
        moves = self._cells.sparse_distance_matrix(self._cells, 2.3 / _CELLS, output_type="coo_matrix")
        moves.data *= 1 + 1 / (self._room[moves.col] + 0.1) ** 2
        goal = sorted(self._cells.query_ball_point(layout.target, max(layout.target_radius / 2, 1 / _CELLS)))
        self._costs, self._next, _ = dijkstra(moves, indices=goal, return_predecessors=True, min_only=True)
        if not goal or clearance(layout, layout.start) < 0 or np.isinf(self._costs[self._cell(layout.start)]):
            raise InvalidInput("the layout leaves the ball no way from its start to its target")

    def pair(self, rng: np.random.Generator) -> list[Demonstration]:
        """One from the layout's start, and one from a place about as far from the target but away from that route."""
        first = self._show(self._layout.start, rng)
        as_far = np.abs(self._costs / self._costs[self._cell(self._layout.start)] - 0.9) < 0.15
        odds = as_far * np.minimum(self._room, 1) ** 4 * KDTree(first.states[:, :2]).query(self._places)[0] ** 2
        return [first, self._show(rng.choice(self._places, p=odds / odds.sum()), rng)]

    def _cell(self, place: Array) -> int:
        return int(self._cells.query(place)[1])

    def _show(self, start: Array, rng: np.random.Generator) -> Demonstration:
        state, speed, steps = at_rest(start), rng.uniform(*_SPEEDS), []
        for _ in range(_PATIENCE):
            cell = self._cell(state[:2])
            for _ in range(_LOOK_AHEAD):
                cell = self._next[cell] if self._next[cell] >= 0 else cell
            way = self._places[cell] - state[:2]
            action = slipped(action_nearest(speed * way / np.linalg.norm(way) - state[2:]), SLIPS, rng)
            after, reward, done = step(self._layout, state, action)
            steps.append((state, action, reward))
            if done:
                return Demonstration(*map(np.array, zip(*steps, strict=True)))
            state = after
        raise InvalidInput(f"the demonstrator did not reach the layout's target in {_PATIENCE:,} steps")

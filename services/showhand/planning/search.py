"""Heuristic search for a sequence of actions."""

from collections.abc import Container
from heapq import heappop, heappush
from itertools import count

from showhand.model.facts import State
from showhand.planning.actions import Action
from showhand.planning.problem import Problem

_MAX_EXPANSIONS = 3000
_GREED = 2


def search(problem: Problem, ruled_out: Container[Action]) -> list[Action] | None:
    """Weighted A*. Among equals it takes the skills in the order given."""
    order = count()
    frontier = [(0, 0, next(order), problem.start)]
    route: dict[State, tuple[int, State | None, Action | None]] = {problem.start: (0, None, None)}
    for _ in range(_MAX_EXPANSIONS):
        if not frontier:
            break
        state = heappop(frontier)[-1]
        if not problem.goal.unmet(state):
            actions = []
            while (step := route[state])[1] is not None and step[2] is not None:
                actions.append(step[2])
                state = step[1]
            return actions[::-1]
        cost = route[state][0] + 1
        for action in problem.actions(state):
            later = problem.after(state, action)
            if action not in ruled_out and (later not in route or cost < route[later][0]):
                route[later] = (cost, state, action)
                left = problem.estimate(later)
                heappush(frontier, (cost + _GREED * left, left, next(order), later))
    return None

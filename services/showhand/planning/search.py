"""Heuristic search for a sequence of actions."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from showhand.model.facts import State
from showhand.planning.actions import Action
from showhand.planning.guidance import Guide
from showhand.planning.problem import Problem

_PASSES = ((1 / 3, 100), (0.0, 500))
"""The weight of a step that is already made, and how many states in a row may bring the goal no nearer."""


def search(
    problem: Problem, allowed: Callable[[Action], bool] = bool, still_wanted: Callable[[], object] = bool
) -> list[Action] | None:
    """Weighted A*, and greedy search if that stalls. `still_wanted` may raise to end it."""
    guide = Guide(problem)
    for weight, patience in _PASSES:
        order, nearest, stalled = count(), (float("inf"), 0), 0
        frontier = [(0.0, nearest, next(order), problem.start)]
        route: dict[State, tuple[int, State | None, Action | None]] = {problem.start: (0, None, None)}
        while frontier and stalled < patience:
            _, left, _, state = heappop(frontier)
            if not problem.goal.unmet(state):
                return _actions_to(state, route)
            nearest, stalled = (left, 0) if left < nearest else (nearest, stalled + 1)
            if next(order) % 50 == 0:
                still_wanted()
            cost = route[state][0] + 1
            for action in problem.actions(state):
                if (
                    guide.of_use(action, state)
                    and (later := problem.after(state, action)) not in route
                    and allowed(action)
                ):
                    route[later], left = (cost, state, action), (guide.estimate(later), guide.piled(later))
                    heappush(frontier, (weight * cost + left[0], left, next(order), later))
        if not frontier:
            break
    return None


def _actions_to(state: State, route: dict[State, tuple[int, State | None, Action | None]]) -> list[Action]:
    actions = []
    while (step := route[state])[1] is not None and step[2] is not None:
        actions.append(step[2])
        state = step[1]
    return actions[::-1]

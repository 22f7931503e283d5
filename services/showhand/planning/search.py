"""Heuristic search for a sequence of actions."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from showhand.model.facts import State
from showhand.planning.actions import Action
from showhand.planning.guidance import Guide
from showhand.planning.problem import Problem

MAX_EXPANSIONS = 3000
_GREED = 3


def search(
    problem: Problem, allowed: Callable[[Action], bool] = bool, still_wanted: Callable[[], object] = bool
) -> list[Action] | None:
    """Weighted A*. Among equals it takes the skills in the order given. `still_wanted` may raise to end it."""
    order, guide = count(), Guide(problem)
    frontier = [(0, 0, next(order), problem.start)]
    route: dict[State, tuple[int, State | None, Action | None]] = {problem.start: (0, None, None)}
    for expanded in range(1, MAX_EXPANSIONS):
        if not frontier:
            break
        if expanded % 100 == 0:
            still_wanted()
        state = heappop(frontier)[-1]
        if not problem.goal.unmet(state):
            actions = []
            while (step := route[state])[1] is not None and step[2] is not None:
                actions.append(step[2])
                state = step[1]
            return actions[::-1]
        cost = route[state][0] + 1
        for action in problem.actions(state):
            if guide.of_use(action, state) and allowed(action) and (later := problem.after(state, action)) not in route:
                route[later] = (cost, state, action)
                left = guide.estimate(later)
                heappush(frontier, (cost + _GREED * left, left, next(order), later))
    return None

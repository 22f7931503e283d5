"""Heuristic search for a sequence of actions, and what to say when there is none."""

from collections.abc import Container
from heapq import heappop, heappush
from itertools import count

from showhand.model.errors import NoPlan
from showhand.model.facts import Amount, Fact, State
from showhand.planning.problem import Action, Problem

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
            later = state.after(action.effects)
            if action not in ruled_out and (later not in route or cost < route[later][0]):
                route[later] = (cost, state, action)
                left = problem.estimate(later)
                heappush(frontier, (cost + _GREED * left, left, next(order), later))
    return None


def require_achievable(problem: Problem) -> None:
    """Raises NoPlan for a clause that no skill could bring about, in any order."""
    for want in problem.goal.unmet(problem.start):
        if not problem.skills:
            raise NoPlan(
                f"no skill has been learned with a {problem.scene.tool.kind}; show one and run `showhand learn`"
            )
        if isinstance(want, Amount):
            _require_amount(problem, want)
        elif want.predicate in ("on", "in", "held") and not problem.scene[want.arguments[0]].movable:
            raise NoPlan(f"{want} cannot be reached: {want.arguments[0]} is fixed in place")
        elif want.predicate not in ("clear", "empty") and not _some_skill(problem, want):
            raise NoPlan(f"no skill brings about {want}; show that to the robot")


def _require_amount(problem: Problem, want: Amount) -> None:
    start, material = problem.start, want.material
    wanted = {other.container: other.scoops for other in problem.goal.amounts if other.material == material}
    held = {amount.container: amount.scoops for amount in start.amounts if amount.material == material}
    in_scoop = start.holds(Fact("carries", (material,)))
    if (stock := sum(held.values()) + in_scoop) < sum(wanted.values()):
        raise NoPlan(f"the goal needs {sum(wanted.values())} scoopfuls of {material}, and the scene holds {stock}")
    if sum(held.get(name, 0) for name in wanted) > sum(wanted.values()):
        raise NoPlan(f"the goal leaves some {material} over; add an amount that says where it goes")
    if want.scoops > start.scoops(want.container, material):
        if not _some_skill(problem, Fact("gains", (want.container, material))):
            raise NoPlan(f"no skill puts {material} into {want.container}; show that to the robot")
        if not in_scoop and not any(_some_skill(problem, Fact("loses", (name, material))) for name in held):
            raise NoPlan(f"no skill takes {material} out of {' or '.join(held)}; show that to the robot")


def _some_skill(problem: Problem, want: Fact) -> bool:
    for skill, domains in problem.domains.items():
        effects = skill.operator.effects
        gains = (Fact("gains" if g.scoops > 0 else "loses", (g.container, g.material)) for g in effects.gains)
        for effect in (*effects.adds, *gains):
            pairs = zip(effect.arguments, want.arguments, strict=False)
            if effect.predicate == want.predicate and all(value in domains.get(name, [name]) for name, value in pairs):
                return True
    return False

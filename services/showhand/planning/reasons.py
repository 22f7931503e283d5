"""Why a goal has no plan, in words."""

from showhand.model.errors import NoPlan
from showhand.model.facts import Amount, Fact
from showhand.model.scene import TABLE
from showhand.planning.as_taught import misplaced
from showhand.planning.guidance import Guide
from showhand.planning.problem import Problem
from showhand.planning.search import search


def require_achievable(problem: Problem) -> None:
    """Raises NoPlan for a clause that no skill could bring about, in any order."""
    for want in problem.goal.unmet(problem.start):
        if not problem.skills:
            raise NoPlan(
                f"no skill has been learned with a {problem.scene.tool.kind}; show one and run `showhand learn`"
            )
        if isinstance(want, Amount):
            _require_amount(problem, want)
        elif want.is_handling and not problem.scene[want.arguments[0]].movable:
            raise NoPlan(f"{want} cannot be reached: {want.arguments[0]} is fixed in place")
        elif want.is_handling and (reason := _why_not_lifted(problem, want.arguments[0])):
            raise NoPlan(reason)
        elif want.predicate not in ("clear", "empty") and not _some_skill(problem, want):
            raise NoPlan(f"no skill {_brings_about(want)}; show me that")


def why_no_plan(problem: Problem) -> str:
    """The likeliest cause, once the search has found nothing."""
    astray = sorted(Guide(problem).astray(problem.start))
    stuck = next(filter(None, (_why_not_lifted(problem, name) for name in astray)), "")
    if problem.setbacks:
        # There was a way until the last setback. It may have been met in clearing the way for an earlier step.
        root = last = problem.setbacks[-1]
        for earlier in problem.setbacks[-2::-1]:
            root = earlier if root.action.lifts in earlier.blockers else root
        return "; and ".join(dict.fromkeys(filter(None, [str(root), stuck or str(last)])))
    if reason := _why_not_as_taught(problem) or stuck:
        return reason
    unmet = problem.goal.unmet(problem.start)
    for want in unmet:
        if isinstance(want, Amount):
            sources = [t for t in problem.scene.objects if t.contents.get(want.material) and t.name != want.container]
            if mixed := [thing.name for thing in sources if sum(map(bool, thing.contents.values())) > 1]:
                return f"{mixed[0]} holds {want.material} in a mixture, and a scoop takes what there is most of"
        elif want.is_place and not problem.roomy(*want.arguments):
            rivals = [fact for fact in problem.goal.facts if fact != want and fact.arguments[1:] == want.arguments[1:]]
            if any(fact.predicate == want.predicate for fact in rivals):
                return f"there is room for only one thing {want.predicate} {want.arguments[1]}"
    return f"found no order of the skills that brings about {' and '.join(map(str, unmet))}"


def _why_not_as_taught(problem: Problem) -> str:
    """Of a plan that would do if the objects stood right, the first step for which no sub-task finds them so."""
    state, steps = problem.start, search(problem) if any(skill.beside for skill in problem.skills) else None
    for step in steps or ():
        later = problem.after(state, step)
        alike = [action for action in problem.actions(state) if problem.after(state, action) == later]
        if all(misplaced(action, problem.scene) for action in alike):
            return f"cannot {step}: {misplaced(step, problem.scene)}"
        state = later
    return ""


def _why_not_lifted(problem: Problem, name: str) -> str:
    """Empty if some skill takes the object from where it is, or if it is in the gripper."""
    places = sorted(problem.start.places.get(name, ()))
    if name == problem.start.held or any(_some_skill(problem, place, undone=True) for place in places):
        return ""
    if not problem.scene[name].movable:
        return f"{name} is in the way, and is fixed in place"
    if not places:
        return f"{name} does not stand on anything"
    if inside := [place.arguments[1] for place in places if place.predicate == "in"]:
        return f"no skill takes {name} out of {inside[0]}; show me that"
    if _some_skill(problem, Fact("held", (name,))):
        return f"no skill takes {name} off {places[0].arguments[1]}; show me that"
    return f"no skill picks up {name}, or any other {problem.scene[name].kind}; show me that"


def _brings_about(want: Fact) -> str:
    if want.is_place:
        return f"puts {want.arguments[0]} {want.predicate} {'the ' * (TABLE in want.arguments)}{want.arguments[1]}"
    return f"puts {want.arguments[0]} in the scoop" if want.predicate == "carries" else f"brings about {want}"


def _require_amount(problem: Problem, want: Amount) -> None:
    start, material = problem.start, want.material
    wanted = {other.container: other.scoops for other in problem.goal.amounts if other.material == material}
    held = {amount.container: amount.scoops for amount in start.amounts if amount.material == material}
    in_scoop = start.holds(Fact("carries", (material,)))
    if (stock := sum(held.values()) + in_scoop) < sum(wanted.values()):
        raise NoPlan(f"the goal needs {sum(wanted.values())} scoopfuls of {material}, and the scene holds {stock}")
    to_carry = Fact("carries", (material,)) in problem.goal.facts
    if sum(held.get(name, 0) for name in wanted) > sum(wanted.values()) + to_carry:
        raise NoPlan(f"the goal leaves some {material} over; add an amount that says where it goes")
    if want.scoops > start.scoops(want.container, material):
        if not _some_skill(problem, Fact("gains", (want.container, material))):
            raise NoPlan(f"no skill pours {material} into {want.container}; show me that")
        if not in_scoop and not any(_some_skill(problem, Fact("loses", (name, material))) for name in held):
            raise NoPlan(f"no skill puts {material} in the scoop from {' or '.join(sorted(held))}; show me that")


def _some_skill(problem: Problem, want: Fact, undone: bool = False) -> bool:
    for skill, domains in problem.domains.items():
        effects = skill.operator.effects
        gains = [Fact("gains" if g.scoops > 0 else "loses", (g.container, g.material)) for g in effects.gains]
        for effect in effects.deletes if undone else (*effects.adds, *gains):
            if not undone and skill.sets_down and effect.is_place and want.is_place:
                effect = Fact("on", effect.arguments) if problem.is_open_ground(want.arguments[1]) else effect
            pairs = zip(effect.arguments, want.arguments, strict=False)
            if effect.predicate == want.predicate and all(value in domains.get(name, [name]) for name, value in pairs):
                return True
    return False

"""Why a goal has no plan, in words."""

from showhand.model.errors import NoPlan
from showhand.model.facts import Amount, Fact
from showhand.model.scene import TABLE
from showhand.planning.problem import Problem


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


def why_no_order(problem: Problem) -> str:
    """The likeliest cause, once the search has found nothing."""
    unmet, start = problem.goal.unmet(problem.start), problem.start
    undone = {fact.predicate for skill in problem.skills for fact in skill.operator.effects.deletes}
    for want in unmet:
        if isinstance(want, Amount):
            sources = [thing for thing in problem.scene.objects if thing.contents.get(want.material)]
            if mixed := [
                t.name for t in sources if t.name != want.container and sum(map(bool, t.contents.values())) > 1
            ]:
                return f"{mixed[0]} holds {want.material} in a mixture, and a scoop takes what there is most of"
        elif want.is_place or want.predicate == "held":
            name = want.arguments[0]
            inside = [fact for fact in start.facts if fact.predicate == "in" and fact.arguments[0] == name]
            if inside and "in" not in undone:
                return f"no skill takes {name} out of {inside[0].arguments[1]}; show that to the robot"
            rivals = [fact for fact in problem.goal.facts if fact.arguments[1:] == want.arguments[1:] != (TABLE,)]
            if want.predicate == "on" and len(rivals) > 1:
                return (
                    f"a skill puts one thing on {want.arguments[1]}, at its centre; place several by on(name, x, y, z)"
                )
    return f"found no order of the skills that brings about {' and '.join(map(str, unmet))}"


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

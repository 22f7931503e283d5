"""Task and motion planning: search in symbols, refine in geometry, and search again without what did not fit."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from showhand.kinematics.arm import arm_with
from showhand.kinematics.profiles import ArmProfile
from showhand.model.errors import NoPlan
from showhand.model.goal import Goal, parse_goal
from showhand.model.plan import Plan
from showhand.model.skill import Skill
from showhand.model.world import World
from showhand.planning.actions import Action
from showhand.planning.problem import Problem
from showhand.planning.reasons import require_achievable, why_no_order
from showhand.planning.refine import Refiner
from showhand.planning.search import search
from showhand.predicates import lab_predicates, state_of

Planner = Callable[[str, World, Sequence[Skill], int, Callable[[str], object]], Plan]
"""`make_plan` for one arm: it takes a goal, a world, skills, a seed, and where to report progress."""
_MAX_SEARCHES = 12


def goal_in(text: str, world: World) -> tuple[Goal, World]:
    """The goal, and the world with a spot at each place that it gives by coordinates."""
    goal = parse_goal(text, world.scene, lab_predicates())
    return goal, replace(world, scene=world.scene.updated(*goal.places))


def make_plan(
    goal_text: str,
    world: World,
    skills: Sequence[Skill],
    profile: ArmProfile,
    seed: int = 0,
    progress: Callable[[str], object] = len,
) -> Plan:
    """A plan from `world`, with the arm at home if the world does not say where it is. Raises NoPlan, with why."""
    arm = arm_with(profile, world.scene.tool)
    if world.joints is None:
        world = replace(world, joints=arm.profile.home, tool_in_world=arm.tool_in_world(arm.profile.home))
    goal, marked = goal_in(goal_text, world)
    problem = Problem(skills, marked.scene, state_of(marked), goal)
    require_achievable(problem)
    ruled_out: dict[Action, str] = {}
    while len(ruled_out) < _MAX_SEARCHES and (actions := search(problem, ruled_out)) is not None:
        grasps = (fact.arguments[0] for action in actions for fact in action.effects.adds if fact.predicate == "held")
        refiner, steps = Refiner(arm, marked, sorted({*grasps, world.held} - {""}), seed), []
        for action in actions:
            try:
                steps.append(refiner.refine(action))
            except NoPlan as failure:
                ruled_out[action] = f"cannot {action}: {failure}"
                progress(ruled_out[action])
                break
            progress(f"planned {len(steps)}/{len(actions)}: {action}")
        else:
            return Plan(goal_text, profile.name, world, tuple(steps))
    raise NoPlan(next(iter(ruled_out.values()), None) or why_no_order(problem))

"""Task and motion planning: search in symbols, refine in geometry, and search again knowing what did not fit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from showhand.kinematics.arm import arm_with
from showhand.kinematics.profiles import ArmProfile
from showhand.model.arrays import Array
from showhand.model.errors import NoPlan
from showhand.model.facts import EMPTY
from showhand.model.goal import Goal, parse_goal
from showhand.model.ids import versioned
from showhand.model.pddl import Pddl
from showhand.model.plan import Plan
from showhand.model.skill import Skill
from showhand.model.world import World
from showhand.planning.as_taught import misplaced
from showhand.planning.draft import Draft
from showhand.planning.pddl import as_pddl
from showhand.planning.problem import Problem
from showhand.planning.reasons import require_achievable, why_no_plan
from showhand.planning.refine import Refiner
from showhand.planning.search import search
from showhand.planning.setbacks import Setback
from showhand.predicates import lab_predicates, state_of
from showhand.rpc.remote import STILL_WORKING, Progress, quiet

Planner = Callable[[str, World, Sequence[Skill], int, Progress], Plan]
"""`make_plan` for one arm: it takes a goal, a world, skills, a seed, and where to report progress."""
MAX_SETBACKS = 30


def goal_in(text: str, world: World) -> tuple[Goal, World]:
    """The goal, and the world with a spot at each place that it gives by coordinates."""
    goal = parse_goal(text, world.scene, lab_predicates())
    return goal, replace(world, scene=world.scene.updated(*goal.places))


def pddl_for(goal_text: str, world: World, skills: Sequence[Skill]) -> Pddl:
    goal, marked = goal_in(goal_text, world)
    return as_pddl(Problem(skills, marked.scene, state_of(marked), goal))


def make_plan(
    goal_text: str,
    world: World,
    skills: Sequence[Skill],
    profile: ArmProfile,
    seed: int = 0,
    progress: Progress = quiet,
    workspace: Array | None = None,
) -> Plan:
    """A plan from `world`, with the arm at home if the world does not say where it is. Raises NoPlan, with why.

    `workspace`, (2, 3), holds the least and the greatest position that the tool may take.
    """
    arm = arm_with(profile, world.scene.tool)
    if world.joints is None:
        world = replace(world, joints=arm.profile.home, tool_in_world=arm.tool_in_world(arm.profile.home))
    goal, marked = goal_in(goal_text, world)
    start, setbacks = state_of(marked), list[Setback]()
    if start.holds(EMPTY) and not any(fact.predicate in ("held", "carries") for fact in goal.facts):
        goal = replace(goal, facts=(*goal.facts, EMPTY))  # what is taken up to clear a place is put down again
    require_achievable(Problem(skills, marked.scene, start, goal))
    draft = Draft(Refiner(arm, marked, seed, workspace), marked, progress)
    while True:
        problem = Problem(skills, marked.scene, start, goal, setbacks)
        actions = search(problem, lambda a: not misplaced(a, marked.scene, True), partial(progress, STILL_WORKING))
        if actions is None or len(setbacks) >= MAX_SETBACKS:
            raise NoPlan(why_no_plan(problem))
        if (setback := draft.follow(actions)) is None:
            break
        setbacks.append(setback)
        progress(str(setback))
    if unmet := goal.unmet(state_of(draft.world)):
        raise NoPlan(f"the skills' motions would not bring about {unmet[0]}")
    offered = tuple(versioned(skill.id, skill.version) for skill in problem.skills if skill.id)
    return Plan(goal_text, profile.name, world, draft.steps, offered=offered)

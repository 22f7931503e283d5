"""Runs a plan step by step, and stops as soon as the world is not what the plan expects."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from showhand.kinematics.arm import arm_with
from showhand.kinematics.profiles import ArmProfile
from showhand.model import quaternions
from showhand.model.control import RunRecord
from showhand.model.errors import Interrupted, Refused, Unavailable
from showhand.model.plan import Plan, RunStatus, Step
from showhand.model.scene import SceneObject, Shape
from showhand.model.skill import Grip
from showhand.model.world import World
from showhand.planning.clearance import in_the_way
from showhand.planning.planner import goal_in
from showhand.predicates import state_of
from showhand.rpc.remote import Progress
from showhand.rpc.runs import LoadedRun

_MOVED, _TURNED = 0.005, np.radians(4)
_LANDS_WITHIN = 0.02
"""How far from where it was let go a thing may be seen. This takes in the camera's bias at two places."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """How far one plan got."""

    status: RunStatus
    steps_done: int
    reason: str = ""
    world: World | None = None
    """If it failed, as it was found then."""
    missed: Step | None = None
    """The step that went wrong, if the world was right for it."""
    lost: str = ""
    """The object that the fingers should hold and do not."""


def require_as_planned(plan: Plan, arm: str, world: World, resumed: RunRecord | None = None) -> None:
    """Refuses a plan that was made for another arm or scene, or a run whose world has changed while it waited."""
    planned = resumed.left if resumed else plan.start
    if (plan.arm, planned.scene.tool) != (arm, world.scene.tool):
        difference = f"it is for a {plan.arm} with another {planned.scene.tool.kind} than this {arm}'s tool"
    elif set(planned.scene.names) != set(world.scene.names):
        difference = f"only one of the two scenes has {min(set(planned.scene.names) ^ set(world.scene.names))}"
    elif (planned.held, planned.load) != (world.held, world.load):
        difference = f"the tool holds {world.held or world.load or 'nothing'}"
    elif state_of(planned).amounts != state_of(world).amounts:
        difference = "the containers hold other amounts"
    elif abs(planned.finger_gap - world.finger_gap) > _MOVED:
        difference = "the fingers have moved"
    elif not (difference := _what_moved(planned.scene.objects, world)):
        return
    advice = "abandon the run and plan again" if resumed else "plan again"
    raise Refused(f"the plan does not fit the world as it is now: {difference}; {advice}")


def involved(plan: Plan, world: World) -> list[SceneObject]:
    """The bodies that the plan's goal or its steps name."""
    goal = goal_in(plan.goal, world)[0]
    named = {name for fact in goal.facts for name in fact.arguments} | {want.container for want in goal.amounts}
    named |= {name for step in plan.steps for name in step.arguments}
    return [thing for thing in world.scene.objects if thing.name in named and thing.shape is not Shape.SPOT]


def unseen(plan: Plan, world: World) -> str:
    """In words, what the plan is about that is only assumed."""
    names = sorted(thing.name for thing in involved(plan, world) if thing.name not in world.seen)
    return f"nothing observed {', '.join(names)}" if names else ""


class Supervisor:
    """Of one plan that the gateway has loaded. It makes no motion twice."""

    def __init__(self, plan: Plan, profile: ArmProfile, run: LoadedRun, resumed: RunRecord | None = None) -> None:
        self._plan, self._run, self._resumed = plan, run, resumed
        self._arm = arm_with(profile, plan.start.scene.tool)
        self._done = resumed.state.step if resumed else 0
        self._expected = {thing.name: thing for thing in plan.start.scene.objects}
        """Each object where the plan's later motions count on it to be."""
        if resumed:
            self._expect(_handled(plan.steps[: self._done]), resumed.before)
            self._expect(_handled(plan.steps[self._done : self._done + 1]) if self._at_work else (), resumed.left)

    def supervise(self, progress: Progress, on_step: Callable[[str], object]) -> Outcome:
        plan = self._plan
        try:
            world = self._run.watch()
            for step in plan.steps[self._done :]:
                if moved := _what_moved(self._expected.values(), world):
                    return self._failed(f"before {step}, {moved}", world)
                put_down = () if self._resumed else _handled(plan.steps[: self._done])
                if blocker := in_the_way(step, put_down, world, self._arm):
                    return self._failed(f"before {step}, {blocker} has landed in its way", world)
                on_step(str(step))
                if isinstance(after := self._make(step, world), Outcome):
                    return after
                world, self._resumed, self._done = after, None, self._done + 1
                progress(f"did {self._done}/{len(plan.steps)}: {step}")
        except (Interrupted, Refused, Unavailable) as error:
            return Outcome(RunStatus.INTERRUPTED, self._done, str(error))
        goal, marked = goal_in(plan.goal, world)
        if unmet := goal.unmet(state_of(marked)):
            return self._failed(f"at the end, {unmet[0]} does not hold", world)
        assumed = unseen(plan, world)
        return Outcome(RunStatus.ASSUMED if assumed else RunStatus.SUCCEEDED, self._done, assumed)

    @property
    def _at_work(self) -> bool:
        """Whether this step is resumed in the midst of its work on its object."""
        if not (resumed := self._resumed) or self._done >= len(self._plan.steps):
            return False
        return (resumed.motion, resumed.time) > (_travel_of(self._plan.steps[self._done]), 0.0)

    def _make(self, step: Step, world: World) -> World | Outcome:
        """The world after the step, or how that went wrong."""
        before, let_go = self._resumed.before if self._resumed else world, None
        if (travel := _travel_of(step)) and not self._at_work:
            # Travel takes most of the time, and to work where a thing no longer is would spill or hit something.
            self._run.step(self._done, travel)
            if (world := self._run.watch()).held != before.held:
                reason = f"on the way to {step}, {before.held} slipped out of the fingers"
                return self._failed(reason, world, step, before.held)
            if moved := _what_moved(self._expected.values(), world):
                return self._failed(f"on the way to {step}, {moved}", world)
            if world.held and (release := _first(Grip.OPEN, step)):
                tool_in_world = self._run.step(self._done, release).tool_in_world
                let_go = tool_in_world and world.scene[world.held].at(tool_in_world @ world.held_in_tool)
        self._run.step(self._done)
        world = self._run.watch()
        earlier, later = (state_of(goal_in(self._plan.goal, each)[1]) for each in (before, world))
        if missed := earlier.missed(step.effects, later):
            wanted = (fact.arguments[0] for fact in step.effects.adds if fact.predicate == "held")
            return self._failed(f"after {step}, {missed[0]}", world, step, "" if world.held else next(wanted, ""))
        self._expect(_handled([step]), world)
        if let_go:
            x, y, _ = world.scene[let_go.name].pose_in_world.position - let_go.pose_in_world.position
            if np.hypot(x, y) > _LANDS_WITHIN:
                self._expected[let_go.name] = let_go
        return world

    def _expect(self, names: Iterable[str], world: World) -> None:
        self._expected |= {name: world.scene[name] for name in names if name in self._expected}

    def _failed(self, reason: str, world: World, missed: Step | None = None, lost: str = "") -> Outcome:
        return Outcome(RunStatus.FAILED, self._done, reason, world, missed, lost)


def _handled(steps: Iterable[Step]) -> set[str]:
    return {name for step in steps for fact in step.effects.adds + step.effects.deletes for name in fact.arguments[:1]}


def _first(grip: Grip, step: Step) -> int:
    """How many of the step's motions there are up to the first that ends like this, or 0."""
    return next((count for count, motion in enumerate(step.motions, 1) if motion.then is grip), 0)


def _travel_of(step: Step) -> int:
    """How many of the step's motions are the way to its object, which may begin with the fingers opening."""
    count = _first(Grip.KEEP, step)
    return count if count < len(step.motions) and not any(m.duration for m in step.motions[: count - 1]) else 0


def _what_moved(expected: Iterable[SceneObject], world: World) -> str:
    now = {thing.name: thing for thing in world.scene.objects}
    for thing in expected:
        if thing.name != world.held and (change := _change(thing, now[thing.name])):
            return f"{thing.name} {change}"
    return ""


def _change(before: SceneObject, now: SceneObject) -> str:
    if before.shape is not now.shape or not np.allclose(before.size, now.size):
        return "has another shape"
    if (shift := np.linalg.norm(now.pose_in_world.position - before.pose_in_world.position)) > _MOVED:
        return f"has moved by {100 * shift:.1f} cm"
    turn = quaternions.angle_between(now.pose_in_world.quat_xyzw, before.pose_in_world.quat_xyzw)
    return f"has turned by {np.degrees(turn):.0f} degrees" if before.shape is Shape.BOX and turn > _TURNED else ""

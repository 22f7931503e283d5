"""Whether a run may plan again after a plan has failed, and the plan if it may."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from showhand.model import quaternions
from showhand.model.errors import NoPlan, NotFound
from showhand.model.ids import versioned
from showhand.model.plan import Plan, Step
from showhand.model.scene import SceneObject
from showhand.model.skill import Skill
from showhand.model.world import World
from showhand.planning.planner import Planner, goal_in
from showhand.planning.supervisor import Outcome, involved, unseen
from showhand.predicates import state_of
from showhand.rpc.remote import Progress, new_request_id
from showhand.rpc.store import StoreClient

MAX_REPLANS = 5
_TOPPLED = np.radians(30)


def skills_used(plan: Plan) -> list[str]:
    return list(dict.fromkeys(versioned(step.skill_id, step.skill_version) for step in plan.steps))


def _lies(thing: SceneObject) -> bool:
    return bool(quaternions.tilt(thing.pose_in_world.quat_xyzw, [0, 0, 1]) > _TOPPLED)


class Recovery:
    """For one run, which begins with the plan `first`."""

    def __init__(self, first: Plan, store: StoreClient, planner: Planner) -> None:
        self._first, self._store, self._planner, self._count = first, store, planner, 0
        self._missed: dict[str, str] = {}
        """How each step went wrong that has not gone right since."""

    def new_plan(self, plan: Plan, failure: Outcome, progress: Progress) -> Plan:
        """A stored plan to the same goal, from the world in which `plan` failed. Raises NoPlan, with why not."""
        assert failure.world is not None
        self._require_known(plan, failure.world)
        self._require_hope(plan, failure)
        self._count += 1
        progress(f"planning again, {self._count} of at most {MAX_REPLANS} times: {failure.reason}")
        offered = tuple(dict.fromkeys([*self._first.offered, *skills_used(self._first)]))
        try:
            made = self._planner(plan.goal, failure.world, self._skills(offered), self._count, progress)
        except NoPlan as reason:
            raise NoPlan(f"there is no new plan: {reason}") from None
        self._require_known(made, failure.world, made.steps)
        return self._store.save_plan(new_request_id(), replace(made, offered=offered))

    def _require_known(self, plan: Plan, world: World, to_come: Sequence[Step] = ()) -> None:
        if assumed := unseen(plan, world):
            raise NoPlan(f"{assumed}, and no new plan is made on what is only assumed")
        # How a thing lies in the container where it belongs does not matter, unless a step is still to work on it.
        goal, marked = goal_in(plan.goal, world)
        packed = {
            fact.arguments[0] for fact in state_of(marked).facts.intersection(goal.facts) if fact.predicate == "in"
        }
        packed -= {name for step in to_come for name in step.arguments}
        for thing in involved(plan, world):
            if (
                thing.name not in (world.held, *packed)
                and _lies(thing)
                and not _lies(self._first.start.scene[thing.name])
            ):
                raise NoPlan(f"{thing.name} has toppled, and no skill stands a thing up again")

    def _require_hope(self, plan: Plan, failure: Outcome) -> None:
        for step in plan.steps[: failure.steps_done]:
            self._missed.pop(str(step), None)
        if failure.missed:
            if self._missed.get(str(failure.missed)) == failure.reason:
                cause = f", so {failure.lost} may be too heavy or too slippery for the fingers" * bool(failure.lost)
                raise NoPlan(f"that happened twice{cause}")
            self._missed[str(failure.missed)] = failure.reason
        if self._count == MAX_REPLANS:
            raise NoPlan(f"the run has planned again {MAX_REPLANS} times already")

    def _skills(self, references: Sequence[str]) -> list[Skill]:
        """Without those that have gone to the bin since."""
        skills = []
        for reference in references:
            with suppress(NotFound):
                skills.append(self._store.skill(reference))
        return skills

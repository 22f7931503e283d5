"""A plan on the arm: checked whole, made a step at a time, and left to wait for a person if it is interrupted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from threading import Lock, RLock
from typing import Any

from showhand.driver.driver import Driver, Turn
from showhand.driver.paths import Path
from showhand.gateway.control import Control, OnCancel
from showhand.gateway.itinerary import Leg, itinerary
from showhand.gateway.journal import Journal
from showhand.kinematics.transit import Rule
from showhand.model.control import RunRecord, RunState
from showhand.model.errors import Interrupted, InvalidInput, Refused, ShowhandError, Unconfirmed
from showhand.model.facts import LEVEL
from showhand.model.plan import Plan
from showhand.model.world import World
from showhand.predicates.geometry import stays_level, tilt, tilt_allowed
from showhand.runtime.settings import Settings

_PROVEN_KEPT = 1000


@dataclass
class _Loaded:
    plan: Plan
    legs: list[list[Leg]]
    """What is left of each step."""
    resumed: bool
    turn: Turn | None = None
    begun: bool = False
    """Whether the run has moved the arm, by this plan or another."""


class Runs:
    def __init__(
        self, settings: Settings, driver: Driver, control: Control, journal: Journal, observe: Callable[[], World]
    ) -> None:
        self._settings, self._driver, self._control = settings, driver, control
        self._journal, self._observe = journal, observe
        self._loaded: _Loaded | None = None
        self._lock, self._stepping = RLock(), Lock()
        if (run := self.record) and not run.state.interrupted:
            self._change(state=replace(run.state, interrupted="the gateway went away"), left=observe())

    @property
    def record(self) -> RunRecord | None:
        return self._journal.now.run

    def require_none(self, even_waiting: bool) -> None:
        if (run := self.record) and not run.state.interrupted:
            raise Refused(f"run {run.state.run_id} is under way")
        if run and even_waiting:
            raise Refused(f"run {run.state.run_id} was interrupted, and waits for `showhand resume` or `abandon`")

    def constraint(self, world: World) -> Rule | None:
        """What a waiting run still asks of the tool's poses."""
        return self._level_rule(world, run.level, run.left) if (run := self.record) else None

    def load(self, lease_id: str, run_id: str, plan: Plan, resumes: str, confirmed: bool, on_cancel: OnCancel) -> None:
        if not run_id:
            raise InvalidInput("a run needs an id")
        with self._control.turn(lease_id, on_cancel) as turn:
            self._driver.require_unguided()
            world, fingerprint = self._observe(), _fingerprint(plan)
            self._require_for_this_arm(plan)
            self.require_none(even_waiting=not resumes)
            if resumes and not ((run := self.record) and (run.state.run_id, run.fingerprint) == (resumes, fingerprint)):
                raise Refused(f"no run {resumes} of this plan waits")
            waiting = self.record
            state = RunState(run_id, plan.id, plan.goal, len(plan.steps), waiting.state.step if waiting else 0)
            run = replace(waiting or RunRecord(state, world, world, fingerprint=fingerprint), state=state)
            level = _keeps_level(plan, state.step)
            legs = itinerary(plan, waiting, self._driver.checker(), world, self._level_rule(world, level, run.left))
            new = self._is_new(legs, fingerprint in self._journal.now.proven, confirmed, resuming=bool(resumes))
            with self._lock:
                if turn.halted or self.record is not waiting:
                    raise Interrupted(turn.halted or "the run was abandoned")
                self._control.lease.lend(lease_id, run_id)
                self._control.cap_speed(self._settings.first_run_speed if new else 1.0)
                self._loaded = _Loaded(plan, legs, resumed=bool(resumes), begun=bool(resumes))
                self._journal.write(run=replace(run, level=level, left=world))

    def replace_plan(self, lease_id: str, run_id: str, plan: Plan, on_cancel: OnCancel) -> None:
        """Only while the run is under way, so never after a stop. Whoever confirmed the old plan has not seen this."""
        self.require_under_way(run_id)
        with self._control.turn(lease_id, on_cancel) as turn, self._stepping:
            (run, loaded), world, fingerprint = self._under_way(run_id), self._observe(), _fingerprint(plan)
            self._require_for_this_arm(plan)
            level = _keeps_level(plan, 0)
            legs = itinerary(plan, None, self._driver.checker(), world, self._level_rule(world, level, run.left))
            new = self._is_new(legs, proven=False, confirmed=False, resuming=False)
            with self._lock:
                if turn.halted:
                    raise Interrupted(turn.halted)
                self.require_under_way(run_id)
                if new:
                    self._control.cap_speed(self._settings.first_run_speed)
                self._loaded = _Loaded(plan, legs, resumed=False, begun=loaded.begun)
                state = RunState(run_id, plan.id, plan.goal, len(plan.steps))
                self._journal.write(run=RunRecord(state, world, world, level=level, fingerprint=fingerprint))

    def require_under_way(self, run_id: str) -> None:
        self._under_way(run_id)

    def step(self, lease_id: str, run_id: str, index: int, motions: int | None, on_cancel: OnCancel) -> None:
        """Makes what is left of a step or, given `motions`, of that many of its first."""
        self.require_under_way(run_id)
        with self._control.turn(lease_id, on_cancel) as turn, self._stepping:
            with self._lock:
                run, loaded = self._under_way(run_id)
                if index >= run.state.steps or any(loaded.legs[:index]):
                    raise Refused(f"step {index} is not the next of run {run_id}")
                if index < run.state.step:
                    return
                if index > run.state.step:
                    state, level = replace(run.state, step=index), _keeps_level(loaded.plan, index)
                    self._change(state=state, before=self._observe(), motion=0, time=0.0, level=level)
                loaded.turn, loaded.begun, legs = turn, True, loaded.legs[index]
            try:
                while legs and (motions is None or _motion_ahead(legs) < motions):
                    self._make(turn, *legs[0])
                    del legs[0]
            except ShowhandError as error:
                self.interrupt(str(error))
                raise

    def end(self, run_id: str, interrupted: str, failed: str) -> None:
        """One that fails waits too if it leaves a load that must stay level."""
        with self._lock:
            if not (run := self.record) or run.state.run_id != run_id:
                return
            if (loaded := self._loaded) and loaded.turn:
                self._driver.halt(interrupted or "the run was ended", loaded.turn)
        with self._stepping, self._lock:
            if not (run := self.record) or run.state.run_id != run_id:
                return
            if interrupted or (failed and self.constraint(self._observe())):
                self.interrupt(interrupted or failed)
            elif loaded := self._loaded:
                whole = not (failed or loaded.resumed or any(loaded.legs))
                proven = dict.fromkeys([*self._journal.now.proven, *[run.fingerprint] * whole])
                self._unload(run=None, proven=tuple(proven)[-_PROVEN_KEPT:])
            elif not failed and run.state.step + 1 >= run.state.steps:  # it was stopped just after its last motion
                self._unload(run=None)

    def interrupt(self, why: str) -> None:
        """The arm is at rest. A run that has not moved it leaves nothing to wait for."""
        with self._lock:
            if (run := self.record) and (loaded := self._loaded):
                waiting = replace(run, state=replace(run.state, interrupted=why), left=self._observe())
                self._unload(run=waiting if loaded.begun else None)

    def abandon(self) -> RunState:
        with self._lock:
            self.require_none(even_waiting=False)
            if not (run := self.record):
                raise Refused("no run waits")
            self._journal.write(run=None)
            return run.state

    def _require_for_this_arm(self, plan: Plan) -> None:
        if (plan.arm, plan.start.scene.tool) != (self._driver.arm.profile.name, self._driver.arm.tool):
            raise Refused(f"the plan is for a {plan.arm} with a {plan.start.scene.tool.kind}, which this is not")

    def _is_new(self, legs: list[list[Leg]], proven: bool, confirmed: bool, resuming: bool) -> bool:
        """Whether these motions are new to a real arm. Raises Unconfirmed if a person must yet agree to them."""
        approaching = any(leg.motion is None for step in legs for leg in step)
        new = not self._driver.info.simulated and (approaching or not proven)
        if new and self._settings.confirm_first_run and not confirmed and (approaching if resuming else any(legs)):
            speed = min(self._control.speed, self._settings.first_run_speed)
            raise Unconfirmed(f"these motions are new to this arm, so confirm a first run, at {speed:.0%} speed")
        return new

    def _level_rule(self, world: World, held_too: bool, left: World) -> Rule | None:
        """A load that a hand has tilted further may get no worse, and has no slack that small moves could add up."""
        if not (world.load or (world.held and held_too)):
            return None
        tool = self._driver.arm.tool_in_world(self._driver.checker().at)
        within = max(tilt_allowed(world, left.tool_in_world or tool), float(tilt(world, tool)) + 1e-7)
        return partial(stays_level, world, within=within)

    def _make(self, turn: Turn, motion: int | None, path: Path) -> None:
        if motion is None:
            self._control.follow(turn, path)
        else:
            self._control.follow(turn, path, lambda time: self._change(motion=motion, time=time))
            self._change(motion=motion + 1, time=0.0, left=self._observe())

    def _under_way(self, run_id: str) -> tuple[RunRecord, _Loaded]:
        with self._lock:
            if not (run := self.record) or run.state.run_id != run_id:
                raise Refused(f"run {run_id} is not loaded")
            if not self._loaded:
                raise Interrupted(run.state.interrupted)
            return run, self._loaded

    def _change(self, **changes: Any) -> None:
        with self._lock:
            if run := self.record:
                self._journal.write(run=replace(run, **changes), world=self._observe())

    def _unload(self, **changes: Any) -> None:
        self._loaded = None
        self._control.lease.take_back()
        self._control.cap_speed(1.0)
        self._journal.write(**changes)


def _motion_ahead(legs: list[Leg]) -> int:
    """The way back to a plan goes with the motion that it leads to."""
    return next(leg.motion for leg in legs if leg.motion is not None)


def _keeps_level(plan: Plan, step: int) -> bool:
    """What this step takes up is carried by the next."""
    return any(LEVEL in each.constraints for each in plan.steps[step : step + 2])


def _fingerprint(plan: Plan) -> str:
    digest = sha256(repr(plan.start.scene.tool).encode())
    for motion in (motion for step in plan.steps for motion in step.motions):
        digest.update(motion.times.tobytes() + motion.joints.tobytes() + motion.then.encode())
    return digest.hexdigest()[:32]

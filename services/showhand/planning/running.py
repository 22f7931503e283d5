"""A stored plan's run on the gateway's arm, from its first check to its stored outcome."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import grpc

from showhand.kinematics.profiles import ArmProfile
from showhand.model.control import RunRecord
from showhand.model.errors import InvalidInput, NoPlan, Refused, ShowhandError, Unavailable, Unconfirmed
from showhand.model.ids import record_id
from showhand.model.labels import MAX_CHARACTERS, Labels
from showhand.model.plan import Plan, Run, RunStatus
from showhand.planning.planner import Planner
from showhand.planning.recovery import Recovery, skills_used
from showhand.planning.supervisor import Supervisor, require_as_planned
from showhand.rpc.gateway import GatewayClient
from showhand.rpc.remote import Progress, new_request_id
from showhand.rpc.runs import LoadedRun
from showhand.rpc.store import StoreClient
from showhand.v1 import planning_pb2 as pb

_log = logging.getLogger("showhand")


class Runner:
    def __init__(self, store: StoreClient, gateway: GatewayClient, planner: Planner, profile: ArmProfile) -> None:
        self._store, self._gateway, self._planner, self._profile = store, gateway, planner, profile

    def run(self, request: pb.RunPlanRequest, call: grpc.ServicerContext, progress: Progress) -> Run:
        gateway, request_id, waiting = self._gateway, new_request_id(), self._gateway.runs.journal()
        if request.resume and not (waiting and waiting.state.interrupted):
            raise Refused("no interrupted run waits")
        resumed = waiting if request.resume else None
        plan = self._store.plan(resumed.state.plan_id if resumed else request.plan_id)
        if resumed or not waiting:  # otherwise the gateway refuses, with the better reason
            require_as_planned(plan, gateway.state().arm, gateway.observe(), resumed)
        for skill in skills_used(plan):
            self._store.skill(skill)  # refuses one that is in the bin
        name, resumes = plan.goal[:MAX_CHARACTERS], resumed.state.run_id if resumed else ""
        run_id, lease_id, confirmed = record_id("run", request_id), request.lease_id, request.confirmed
        with (
            gateway.runs.loaded(lease_id, run_id, plan, resumes=resumes, confirmed=confirmed, caller=call) as loaded,
            gateway.recording(lease_id, name, labels=Labels(task=name), by_robot=True) as recording,
        ):
            run = Run(plan.id, RunStatus.UNFINISHED, recording_id=recording.id, resumes=resumes)
            run = self._store.save_run(request_id, run)
            loaded.outcome = run = self._pursue(run, plan, loaded, resumed, progress, recording.mark)
        if run.proposed_plan_id:
            run = replace(run, reason=f"{run.reason}, with {self._how_to_run(run.proposed_plan_id)}")
        if recording.fault and (run.status is not RunStatus.INTERRUPTED or not recording.stored):
            run = replace(run, reason="; ".join(filter(None, [run.reason, recording.fault])))
        recording_id = recording.id if recording.stored or recording.waiting else ""
        return self._store.save_run(new_request_id(), replace(run, recording_id=recording_id))

    def _how_to_run(self, plan_id: str) -> str:
        """Only the gateway knows whether the run that has just ended waits, as one with a level load does."""
        command = f"`showhand run --plan {plan_id}`"
        with suppress(Unavailable):
            if self._gateway.runs.journal():
                return f"`showhand abandon` and then {command}"
        return command

    def _pursue(
        self,
        run: Run,
        plan: Plan,
        loaded: LoadedRun,
        resumed: RunRecord | None,
        progress: Progress,
        on_step: Callable[[str], object],
    ) -> Run:
        """One plan after another, for as long as each fails in a way that a new one may mend. A stop is no such way."""
        recovery = Recovery(plan, self._store, self._planner)
        while True:
            failure = ""
            try:
                outcome, resumed = Supervisor(plan, self._profile, loaded, resumed).supervise(progress, on_step), None
                run = replace(run, steps_done=run.steps_done + outcome.steps_done)
                if outcome.status is not RunStatus.FAILED:
                    return replace(run, status=outcome.status, reason=outcome.reason)
                failure = f"{outcome.reason}; "
                plan = recovery.new_plan(plan, outcome, progress)
                loaded.replace_plan(plan)
                run = replace(run, replans=(*run.replans, outcome.reason), new_plan_ids=(*run.new_plan_ids, plan.id))
                self._store.save_run(new_request_id(), run)
            except Unconfirmed:
                reason = f"{failure}a person must confirm the new plan {plan.id}"
                return replace(run, status=RunStatus.FAILED, reason=reason, proposed_plan_id=plan.id)
            except ShowhandError as error:
                hopeless = failure and isinstance(error, NoPlan | InvalidInput)
                return replace(
                    run, status=RunStatus.FAILED if hopeless else RunStatus.INTERRUPTED, reason=f"{failure}{error}"
                )
            except Exception as error:  # the arm has moved, so its run must not stay unfinished
                _log.exception("run %s", run.id)
                return replace(run, status=RunStatus.INTERRUPTED, reason=f"{failure}its supervisor broke: {error!r}")

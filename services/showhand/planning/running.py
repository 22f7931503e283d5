"""A stored plan's run on the gateway's arm, from its first check to its stored outcome."""

from dataclasses import replace

import grpc

from showhand.model.errors import Refused
from showhand.model.ids import record_id, versioned
from showhand.model.labels import MAX_CHARACTERS, Labels
from showhand.model.plan import Run, RunStatus
from showhand.planning.planner import Planner
from showhand.planning.supervisor import require_as_planned, supervise
from showhand.rpc.gateway import GatewayClient
from showhand.rpc.remote import Progress, new_request_id
from showhand.rpc.store import StoreClient
from showhand.v1 import planning_pb2 as pb


class Runner:
    def __init__(self, store: StoreClient, gateway: GatewayClient, planner: Planner) -> None:
        self._store, self._gateway, self._planner = store, gateway, planner

    def run(self, request: pb.RunPlanRequest, call: grpc.ServicerContext, progress: Progress) -> Run:
        gateway, request_id, waiting = self._gateway, new_request_id(), self._gateway.runs.journal()
        if request.resume and not (waiting and waiting.state.interrupted):
            raise Refused("no interrupted run waits")
        resumed = waiting if request.resume else None
        plan = self._store.plan(resumed.state.plan_id if resumed else request.plan_id)
        if resumed or not waiting:  # otherwise the gateway refuses, with the better reason
            require_as_planned(plan, gateway.state().arm, gateway.observe(), resumed)
        for skill in dict.fromkeys(versioned(step.skill_id, step.skill_version) for step in plan.steps):
            self._store.skill(skill)  # refuses one that is in the bin
        name, resumes = plan.goal[:MAX_CHARACTERS], resumed.state.run_id if resumed else ""
        run_id, lease_id, confirmed = record_id("run", request_id), request.lease_id, request.confirmed
        with (
            gateway.runs.loaded(lease_id, run_id, plan, resumes=resumes, confirmed=confirmed, caller=call) as loaded,
            gateway.recording(lease_id, name, labels=Labels(task=name), by_robot=True) as recording,
        ):
            self._store.save_run(request_id, Run(plan.id, RunStatus.UNFINISHED, 0, "", recording.id, resumes=resumes))
            loaded.outcome = run = supervise(plan, loaded.step, gateway.observe, progress, recording.mark, resumed)
        if recording.fault and (run.status is not RunStatus.INTERRUPTED or not recording.stored):
            run = replace(run, reason="; ".join(filter(None, [run.reason, recording.fault])))
        recording_id = recording.id if recording.stored or recording.waiting else ""
        return self._store.save_run(
            new_request_id(), replace(run, id=run_id, recording_id=recording_id, resumes=resumes)
        )

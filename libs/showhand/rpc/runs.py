"""The client of a gateway's part in running a plan."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import grpc

from showhand.model.control import RunRecord, RunState
from showhand.model.errors import Unavailable
from showhand.model.plan import Plan, Run, RunStatus
from showhand.model.world import World
from showhand.rpc.convert import unpack
from showhand.rpc.heartbeat import heartbeat
from showhand.rpc.remote import Remote
from showhand.v1 import gateway_pb2, run_pb2


@dataclass
class LoadedRun:
    _runs: Remote
    _caller: grpc.ServicerContext | None
    lease_id: str
    id: str
    outcome: Run | None = None
    """Set by the supervisor. Without it, the run is left to wait for a person."""

    def step(self, index: int, motions: int | None = None) -> World:
        """Makes what is left of a step or, given `motions`, of that many of its first. Gives the world just then."""
        return unpack(World, self._call("RunStep", step=index, motions=motions).world)

    def watch(self) -> World:
        """The world, once the objects in view are at rest and well seen."""
        return unpack(World, self._call("WatchWorld").world)

    def replace_plan(self, plan: Plan) -> None:
        """Has the gateway check a new plan whole. Raises Unconfirmed if a person must agree to it."""
        self._call("ReplacePlan", plan=plan)

    def _call(self, method: str, **fields: Any) -> Any:
        fields |= {"lease_id": self.lease_id, "run_id": self.id}
        if self._caller:
            return self._runs.call_for(self._caller, method, **fields)
        return self._runs.call(method, timeout=None, **fields)


class RunClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._runs = Remote(channel, run_pb2.DESCRIPTOR.services_by_name["RunService"])
        self._gateway = Remote(channel, gateway_pb2.DESCRIPTOR.services_by_name["GatewayService"])

    @contextmanager
    def loaded(
        self,
        lease_id: str,
        run_id: str,
        plan: Plan,
        *,
        resumes: str = "",
        confirmed: bool = False,
        caller: grpc.ServicerContext | None = None,
    ) -> Iterator[LoadedRun]:
        """Has the gateway check a plan whole, and keeps the run alive. The arm brakes if `caller` goes away."""
        fields = {"lease_id": lease_id, "run_id": run_id, "resumes": resumes, "confirmed": confirmed}
        beat, run = self._runs.call("LoadRun", plan=plan, **fields), LoadedRun(self._runs, caller, lease_id, run_id)
        with heartbeat(self._gateway, beat.heartbeat, lease_id, run_id):
            try:
                yield run
            finally:
                outcome = run.outcome or Run(plan.id, RunStatus.INTERRUPTED, reason="its supervisor gave up")
                interrupted = outcome.reason if outcome.status is RunStatus.INTERRUPTED else ""
                failed = outcome.reason if outcome.status is RunStatus.FAILED else ""
                with suppress(Unavailable):
                    self._runs.call("EndRun", run_id=run_id, interrupted=interrupted, failed=failed, timeout=30)

    def journal(self) -> RunRecord | None:
        """The run that is under way or waits."""
        response = self._runs.call("GetJournal")
        return unpack(RunRecord, response.run) if response.HasField("run") else None

    def abandon(self) -> RunState:
        return unpack(RunState, self._runs.call("AbandonRun").run)

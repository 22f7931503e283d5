"""The planning service's client."""

from collections.abc import Sequence

import grpc

from showhand.model.pddl import Pddl
from showhand.model.plan import Plan, Run
from showhand.model.scene import Scene
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Progress, Remote, new_request_id, quiet
from showhand.v1 import planning_pb2


class PlanningClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, planning_pb2.DESCRIPTOR.services_by_name["PlanningService"])

    def plan(
        self,
        goal: str,
        *,
        scene: Scene | None = None,
        skill_ids: Sequence[str] = (),
        seed: int = 0,
        progress: Progress = quiet,
    ) -> Plan:
        fields = {"goal": goal, "scene": scene, "skill_ids": skill_ids, "seed": seed}
        return unpack(Plan, self._remote.job("MakePlan", progress, request_id=new_request_id(), **fields).plan)

    def pddl(self, goal: str, *, scene: Scene | None = None, skill_ids: Sequence[str] = ()) -> Pddl:
        return unpack(Pddl, self._remote.call("WritePddl", goal=goal, scene=scene, skill_ids=skill_ids))

    def run(self, lease_id: str, plan_id: str, *, confirmed: bool = False, progress: Progress = quiet) -> Run:
        fields = {"lease_id": lease_id, "plan_id": plan_id, "confirmed": confirmed}
        return unpack(Run, self._remote.job("RunPlan", progress, **fields).run)

    def resume(self, lease_id: str, *, confirmed: bool = False, progress: Progress = quiet) -> Run:
        fields = {"lease_id": lease_id, "resume": True, "confirmed": confirmed}
        return unpack(Run, self._remote.job("RunPlan", progress, **fields).run)

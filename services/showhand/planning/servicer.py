"""PlanningService."""

from collections.abc import Iterator, Sequence

import grpc
import numpy as np

from showhand.kinematics.profiles import ArmProfile
from showhand.kinematics.transit import warm_up
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput
from showhand.model.goal import demonstration_in
from showhand.model.plan import Plan
from showhand.model.scene import Scene
from showhand.model.skill import Skill
from showhand.model.world import World
from showhand.planning.imitation import goal_shown
from showhand.planning.planner import make_plan, pddl_for
from showhand.planning.running import Runner
from showhand.rpc.convert import pack, unpack
from showhand.rpc.gateway import GatewayClient
from showhand.rpc.remote import Progress
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Host, Servicers
from showhand.runtime.jobs import stream_job
from showhand.v1 import planning_pb2 as pb


def build(host: Host) -> Servicers:
    warm_up()
    store, gateway = StoreClient(host.reach("store")), GatewayClient(host.reach("gateway"))
    workspace = np.array([host.settings.workspace_min, host.settings.workspace_max])
    return {"PlanningService": PlanningServicer(store, gateway, host.settings.profile, workspace)}


class PlanningServicer:
    def __init__(self, store: StoreClient, gateway: GatewayClient, arm: ArmProfile, workspace: Array) -> None:
        self._store, self._gateway, self._arm, self._workspace = store, gateway, arm, workspace
        self._runner = Runner(store, gateway, self._planned, arm)

    def MakePlan(self, request: pb.MakePlanRequest, _: object) -> Iterator[pb.MakePlanResponse]:
        return stream_job(pb.MakePlanResponse, lambda progress: {"plan": self._plan(request, progress)})

    def RunPlan(self, request: pb.RunPlanRequest, call: grpc.ServicerContext) -> Iterator[pb.RunPlanResponse]:
        return stream_job(pb.RunPlanResponse, lambda progress: {"run": self._runner.run(request, call, progress)})

    def WritePddl(self, request: pb.WritePddlRequest, _: object) -> pb.WritePddlResponse:
        return pack(pb.WritePddlResponse, **vars(pddl_for(*self._task(request))))

    def _plan(self, request: pb.MakePlanRequest, progress: Progress) -> Plan:
        return self._store.save_plan(request.request_id, self._planned(*self._task(request), request.seed, progress))

    def _task(self, request: pb.MakePlanRequest | pb.WritePddlRequest) -> tuple[str, World, list[Skill]]:
        world = World(unpack(Scene, request.scene)) if request.HasField("scene") else self._gateway.observe()
        if not world.scene.objects:
            raise InvalidInput("there are no objects to plan with; give a scene")
        skills = [self._store.skill(skill_id) for skill_id in request.skill_ids] or list(self._store.skills())
        shown = demonstration_in(request.goal)
        return goal_shown(self._store.demonstration(shown)) if shown else request.goal, world, skills

    def _planned(self, goal: str, world: World, skills: Sequence[Skill], seed: int, progress: Progress) -> Plan:
        """A world with no arm in it is only described, and needs no gateway."""
        workspace = self._workspace if world.joints is None else self._gateway.describe().envelope.workspace
        return make_plan(goal, world, skills, self._arm, seed, progress, workspace)

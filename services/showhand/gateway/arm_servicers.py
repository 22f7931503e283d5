"""The services that move the arm, which the gateway hosts under its lease."""

from collections.abc import Iterator

import grpc
import numpy as np

from showhand.gateway.control import HEARTBEAT_SECONDS
from showhand.gateway.gateway import Gateway
from showhand.model.disturbance import Disturbance
from showhand.model.errors import InvalidInput
from showhand.model.plan import Motion, Plan
from showhand.model.pose import Pose
from showhand.model.scene import Scene
from showhand.model.sensing import USUAL, Sensing
from showhand.model.skill import Grip
from showhand.model.speeds import USUAL_SPEED
from showhand.rpc.convert import pack, unpack, unpack_field
from showhand.v1 import driver_pb2 as pb
from showhand.v1 import run_pb2, simulated_arm_pb2

Call = grpc.ServicerContext


class DriverServicer:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self._commands = gateway, gateway.commands

    def Describe(self, request: pb.DescribeRequest, _: Call) -> pb.DescribeResponse:
        return pack(pb.DescribeResponse, description=self._gateway.driver.describe())

    def GetState(self, request: pb.GetStateRequest, _: Call) -> pb.GetStateResponse:
        return pack(pb.GetStateResponse, state=self._gateway.state())

    def StreamState(self, request: pb.StreamStateRequest, call: Call) -> Iterator[pb.StreamStateResponse]:
        for state in self._gateway.states(request.rate_hz, call.is_active):
            yield pack(pb.StreamStateResponse, state=state)

    def MoveTo(self, request: pb.MoveToRequest, call: Call) -> pb.MoveToResponse:
        if bool(request.joints) + request.HasField("tool_in_world") + request.home != 1:
            raise InvalidInput("give one of joints, a pose and home")
        joints = self._gateway.driver.arm.profile.home if request.home else np.array(request.joints)
        goal = unpack(Pose, request.tool_in_world) if request.HasField("tool_in_world") else joints
        speed = request.speed if request.HasField("speed") else USUAL_SPEED
        self._commands.move_to(request.lease_id, goal, request.straight, speed, call.add_callback)
        return pb.MoveToResponse()

    def Move(self, request: pb.MoveRequest, call: Call) -> pb.MoveResponse:
        motions = [unpack(Motion, motion) for motion in request.motions]
        options = {name: getattr(request, name) for name in ("approach", "slow_to_fit", "allow_contact")}
        self._commands.move(request.lease_id, motions, call.add_callback, **options)
        return pb.MoveResponse()

    def SetGripper(self, request: pb.SetGripperRequest, call: Call) -> pb.SetGripperResponse:
        self._commands.set_gripper(request.lease_id, unpack_field(Grip, request, "grip"), call.add_callback)
        return pb.SetGripperResponse()

    def SetGuiding(self, request: pb.SetGuidingRequest, call: Call) -> pb.SetGuidingResponse:
        self._commands.set_guiding(request.lease_id, request.guiding, call.add_callback)
        return pb.SetGuidingResponse()


class RunServicer:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self._runs = gateway, gateway.runs

    def LoadRun(self, request: run_pb2.LoadRunRequest, call: Call) -> run_pb2.LoadRunResponse:
        plan = unpack(Plan, request.plan)
        self._runs.load(request.lease_id, request.run_id, plan, request.resumes, request.confirmed, call.add_callback)
        return run_pb2.LoadRunResponse(heartbeat=HEARTBEAT_SECONDS)

    def ReplacePlan(self, request: run_pb2.ReplacePlanRequest, call: Call) -> run_pb2.ReplacePlanResponse:
        self._runs.replace_plan(request.lease_id, request.run_id, unpack(Plan, request.plan), call.add_callback)
        return run_pb2.ReplacePlanResponse()

    def RunStep(self, request: run_pb2.RunStepRequest, call: Call) -> run_pb2.RunStepResponse:
        motions = request.motions if request.HasField("motions") else None
        self._runs.step(request.lease_id, request.run_id, request.step, motions, call.add_callback)
        return pack(run_pb2.RunStepResponse, world=self._gateway.observe())

    def WatchWorld(self, request: run_pb2.WatchWorldRequest, call: Call) -> run_pb2.WatchWorldResponse:
        world = self._gateway.settled_world(request.lease_id, request.run_id, call.add_callback)
        return pack(run_pb2.WatchWorldResponse, world=world)

    def EndRun(self, request: run_pb2.EndRunRequest, _: Call) -> run_pb2.EndRunResponse:
        self._runs.end(request.run_id, request.interrupted, request.failed)
        return run_pb2.EndRunResponse()

    def GetJournal(self, request: run_pb2.GetJournalRequest, _: Call) -> run_pb2.GetJournalResponse:
        return pack(run_pb2.GetJournalResponse, run=self._runs.record)

    def AbandonRun(self, request: run_pb2.AbandonRunRequest, _: Call) -> run_pb2.AbandonRunResponse:
        return pack(run_pb2.AbandonRunResponse, run=self._runs.abandon())


class SimulatedArmServicer:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def Reset(self, request: simulated_arm_pb2.ResetRequest, call: Call) -> simulated_arm_pb2.ResetResponse:
        sensing = unpack(Sensing, request.sensing) if request.HasField("sensing") else USUAL
        self._gateway.reset(request.lease_id, unpack(Scene, request.scene), request.seed, sensing, call.add_callback)
        return simulated_arm_pb2.ResetResponse()

    def Disturb(self, request: simulated_arm_pb2.DisturbRequest, _: Call) -> simulated_arm_pb2.DisturbResponse:
        self._gateway.driver.disturb(unpack(Disturbance, request))
        return simulated_arm_pb2.DisturbResponse()

    def Guide(self, request: simulated_arm_pb2.GuideRequest, call: Call) -> simulated_arm_pb2.GuideResponse:
        self._gateway.commands.guide([unpack(Motion, motion) for motion in request.motions], call.add_callback)
        return simulated_arm_pb2.GuideResponse()

    def GetTruth(self, request: simulated_arm_pb2.GetTruthRequest, _: Call) -> simulated_arm_pb2.GetTruthResponse:
        return pack(simulated_arm_pb2.GetTruthResponse, **vars(self._gateway.driver.truth()))

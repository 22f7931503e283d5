"""GatewayService, and the driver's services, which the gateway hosts under its lease."""

from functools import partial

import grpc

from showhand.gateway.gateway import Gateway
from showhand.model.plan import Motion
from showhand.model.scene import Scene
from showhand.predicates import state_of, tool_facts
from showhand.rpc.convert import pack, unpack
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Host, Servicers
from showhand.v1 import driver_pb2, simulated_arm_pb2
from showhand.v1 import gateway_pb2 as pb


def build(host: Host) -> Servicers:
    settings, store = host.settings, StoreClient(host.channel)
    gateway = Gateway(
        settings.driver,
        settings.arm,
        settings.real_time,
        lambda request_id, recorded: store.save_demonstrations(request_id, [recorded])[0],
    )
    host.before_stop.callback(gateway.lease.end)
    host.after_stop.callback(gateway.close)
    servicers: Servicers = {"GatewayService": GatewayServicer(gateway), "DriverService": DriverServicer(gateway)}
    if gateway.driver.simulated:
        servicers["SimulatedArmService"] = SimulatedArmServicer(gateway)
    gateway.driver.on_failure(partial(host.report_failure, servicers))
    return servicers


class GatewayServicer:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def AcquireLease(self, request: pb.AcquireLeaseRequest, _: object) -> pb.AcquireLeaseResponse:
        lease = self._gateway.lease
        return pb.AcquireLeaseResponse(lease_id=lease.acquire(request.holder), lifetime=lease.lifetime)

    def KeepLease(self, request: pb.KeepLeaseRequest, _: object) -> pb.KeepLeaseResponse:
        self._gateway.lease.keep(request.lease_id)
        return pb.KeepLeaseResponse()

    def ReleaseLease(self, request: pb.ReleaseLeaseRequest, _: object) -> pb.ReleaseLeaseResponse:
        self._gateway.lease.end(request.lease_id)
        return pb.ReleaseLeaseResponse()

    def Stop(self, request: pb.StopRequest, _: object) -> pb.StopResponse:
        self._gateway.lease.end()
        return pb.StopResponse()

    def SetScene(self, request: pb.SetSceneRequest, _: object) -> pb.SetSceneResponse:
        self._gateway.set_scene(request.lease_id, unpack(Scene, request.scene))
        return pb.SetSceneResponse()

    def Observe(self, request: pb.ObserveRequest, _: object) -> pb.ObserveResponse:
        world = self._gateway.observe()
        return pack(pb.ObserveResponse, world=world, facts=sorted(state_of(world).facts | tool_facts(world)))

    def StartRecording(self, request: pb.StartRecordingRequest, _: object) -> pb.StartRecordingResponse:
        take_id = self._gateway.start_recording(request.lease_id, request.name, request.by_robot, request.whole_or_none)
        return pb.StartRecordingResponse(take_id=take_id)

    def StopRecording(self, request: pb.StopRecordingRequest, _: object) -> pb.StopRecordingResponse:
        stored = self._gateway.recorder.stop(request.take_id, request.discard)
        return pack(pb.StopRecordingResponse, demonstration=stored)


class DriverServicer:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def GetState(self, request: driver_pb2.GetStateRequest, _: object) -> driver_pb2.GetStateResponse:
        driver = self._gateway.driver
        state = {"arm": driver.arm.profile.name, "simulated": driver.simulated, "sample": driver.latest}
        return pack(driver_pb2.GetStateResponse, **state)

    def Move(self, request: driver_pb2.MoveRequest, call: grpc.ServicerContext) -> driver_pb2.MoveResponse:
        self._gateway.move(request.lease_id, [unpack(Motion, motion) for motion in request.motions], call.is_active)
        return driver_pb2.MoveResponse()

    def SetGuiding(self, request: driver_pb2.SetGuidingRequest, _: object) -> driver_pb2.SetGuidingResponse:
        self._gateway.set_guiding(request.lease_id, request.guiding)
        return driver_pb2.SetGuidingResponse()


class SimulatedArmServicer:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def Reset(self, request: simulated_arm_pb2.ResetRequest, _: object) -> simulated_arm_pb2.ResetResponse:
        self._gateway.reset(request.lease_id, unpack(Scene, request.scene), request.seed)
        return simulated_arm_pb2.ResetResponse()

    def Guide(
        self, request: simulated_arm_pb2.GuideRequest, call: grpc.ServicerContext
    ) -> simulated_arm_pb2.GuideResponse:
        self._gateway.guide([unpack(Motion, motion) for motion in request.motions], call.is_active)
        return simulated_arm_pb2.GuideResponse()

    def GetTruth(self, request: simulated_arm_pb2.GetTruthRequest, _: object) -> simulated_arm_pb2.GetTruthResponse:
        return pack(simulated_arm_pb2.GetTruthResponse, **vars(self._gateway.driver.truth()))

"""GatewayService, and the driver's services, which the gateway hosts under its lease."""

from collections.abc import Iterator
from contextlib import ExitStack, closing

import grpc

from showhand.gateway.gateway import Gateway
from showhand.gateway.recorder import Intent, Recorder
from showhand.gateway.spool import Spool
from showhand.gateway.uploader import Uploader
from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.scene import Scene
from showhand.predicates import state_of, tool_facts
from showhand.rpc.convert import pack, unpack
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Host, Servicers
from showhand.v1 import driver_pb2, simulated_arm_pb2
from showhand.v1 import gateway_pb2 as pb

_LAST_UPLOAD_SECONDS = 5.0


def build(host: Host) -> Servicers:
    with ExitStack() as opened:
        spool = opened.enter_context(closing(Spool(host.settings.spool)))
        uploader = Uploader(spool, StoreClient(host.reach("store"), patience=0))
        gateway = opened.enter_context(closing(Gateway(host.settings, Recorder(spool, uploader))))
        host.after_stop.push(opened.pop_all())
    uploader.start()
    host.before_stop.callback(uploader.close)
    host.before_stop.callback(uploader.flush, _LAST_UPLOAD_SECONDS)
    host.before_stop.callback(gateway.lease.end)
    servicers: Servicers = {"GatewayService": GatewayServicer(gateway), "DriverService": DriverServicer(gateway)}
    if gateway.driver.simulated:
        servicers["SimulatedArmService"] = SimulatedArmServicer(gateway)

    def report(why: str) -> None:
        gateway.recorder.fail(why)
        host.report_failure(servicers, why)

    gateway.driver.on_failure(report)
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

    def ReportObjects(self, requests: Iterator[pb.ReportObjectsRequest], _: object) -> pb.ReportObjectsResponse:
        for request in requests:
            self._gateway.report_objects({name: unpack(Pose, pose) for name, pose in request.poses.items()})
        return pb.ReportObjectsResponse()

    def StartRecording(self, request: pb.StartRecordingRequest, _: object) -> pb.StartRecordingResponse:
        return pb.StartRecordingResponse(
            take_id=self._gateway.start_recording(request.lease_id, unpack(Intent, request))
        )

    def MarkRecording(self, request: pb.MarkRecordingRequest, _: object) -> pb.MarkRecordingResponse:
        return pack(
            pb.MarkRecordingResponse, mark=self._gateway.recorder.mark(request.name, self._gateway.driver.now())
        )

    def StopRecording(self, request: pb.StopRecordingRequest, _: object) -> pb.StopRecordingResponse:
        return pack(pb.StopRecordingResponse, **vars(self._gateway.recorder.stop(request.take_id, request.discard)))

    def GetSpool(self, request: pb.GetSpoolRequest, _: object) -> pb.GetSpoolResponse:
        return pack(pb.GetSpoolResponse, **vars(self._gateway.recorder.state()))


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

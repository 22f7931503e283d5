"""The client of a gateway and of the driver that it hosts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Thread

import grpc

from showhand.model.demonstration import DemonstrationSummary
from showhand.model.errors import Refused, Unavailable
from showhand.model.facts import Fact
from showhand.model.plan import Motion
from showhand.model.scene import Scene
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Remote
from showhand.v1 import driver_pb2, gateway_pb2


@dataclass(frozen=True, eq=False)
class ArmState:
    arm: str
    simulated: bool
    sample: Trajectory


@dataclass
class Recording:
    stored: DemonstrationSummary | None = None
    """Set when the recording ends, if any time passed."""


class GatewayClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._gateway = Remote(channel, gateway_pb2.DESCRIPTOR.services_by_name["GatewayService"])
        self._driver = Remote(channel, driver_pb2.DESCRIPTOR.services_by_name["DriverService"])

    @contextmanager
    def lease(self, holder: str) -> Iterator[str]:
        """Controls the arm for the length of the block, and gives the lease's id. Leaving the block stops the arm."""
        granted, done = self._gateway.call("AcquireLease", holder=holder), Event()

        def keep() -> None:
            with suppress(Refused, ValueError):  # gRPC raises ValueError once its channel is closed
                while not done.wait(granted.lifetime / 5):
                    with suppress(Unavailable):
                        self._gateway.call("KeepLease", lease_id=granted.lease_id, timeout=granted.lifetime)

        try:
            Thread(target=keep, name="lease", daemon=True).start()
            yield granted.lease_id
        finally:
            done.set()
            with suppress(Unavailable):
                self._gateway.call("ReleaseLease", lease_id=granted.lease_id, timeout=granted.lifetime)

    def stop(self) -> None:
        self._gateway.call("Stop")

    def state(self) -> ArmState:
        return unpack(ArmState, self._driver.call("GetState"))

    def set_scene(self, lease_id: str, scene: Scene) -> None:
        self._gateway.call("SetScene", lease_id=lease_id, scene=scene)

    def observe(self) -> World:
        return unpack(World, self._gateway.call("Observe").world)

    def facts(self) -> list[Fact]:
        return [unpack(Fact, fact) for fact in self._gateway.call("Observe").facts]

    def move(self, lease_id: str, motions: Sequence[Motion]) -> None:
        self._driver.call("Move", lease_id=lease_id, motions=motions, timeout=None)

    def move_for(self, caller: grpc.ServicerContext, lease_id: str, motions: Sequence[Motion]) -> None:
        """Moves on behalf of a call that is being served. The arm brakes if that caller goes away."""
        self._driver.call_for(caller, "Move", lease_id=lease_id, motions=motions)

    def set_guiding(self, lease_id: str, guiding: bool) -> None:
        self._driver.call("SetGuiding", lease_id=lease_id, guiding=guiding)

    @contextmanager
    def recording(
        self, lease_id: str, name: str, *, by_robot: bool = False, whole_or_none: bool = False
    ) -> Iterator[Recording]:
        """Records for the length of the block, and stores what it has even after an error, unless `whole_or_none`."""
        take_id = self._gateway.call(
            "StartRecording", lease_id=lease_id, name=name, by_robot=by_robot, whole_or_none=whole_or_none
        ).take_id
        recording, discard = Recording(), whole_or_none
        try:
            yield recording
            discard = False
        finally:
            stopped = self._gateway.call("StopRecording", take_id=take_id, discard=discard)
            if stopped.HasField("demonstration"):
                recording.stored = unpack(DemonstrationSummary, stopped.demonstration)

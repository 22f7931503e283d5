"""The client of what only a simulated arm serves. No learner may import this."""

from collections.abc import Sequence

import grpc

from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.scene import Scene
from showhand.model.sensing import USUAL, Sensing
from showhand.model.truth import Truth
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Remote
from showhand.v1 import simulated_arm_pb2


class SimulatedArmClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, simulated_arm_pb2.DESCRIPTOR.services_by_name["SimulatedArmService"])

    def reset(self, lease_id: str, scene: Scene, seed: int = 0, sensing: Sensing = USUAL) -> None:
        self._remote.call("Reset", lease_id=lease_id, scene=scene, seed=seed, sensing=sensing)

    def guide(self, motions: Sequence[Motion]) -> None:
        self._remote.call("Guide", motions=motions, timeout=None)

    def move_object(self, name: str, pose_in_world: Pose, *, at: float = 0.0) -> None:
        """Now, or at these simulated seconds since the reset: `move_object("cup", Pose.upright([0.5, 0, 0]), at=4)`."""
        self._remote.call("Disturb", name=name, pose_in_world=pose_in_world, at=at)

    def drop(self, *, at: float = 0.0) -> None:
        """Whatever the fingers hold, now or at that time, slips out of them."""
        self._remote.call("Disturb", at=at)

    def truth(self) -> Truth:
        return unpack(Truth, self._remote.call("GetTruth"))

"""The client of an arm's driver."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing

import grpc
from numpy.typing import ArrayLike

from showhand.model.arrays import checked
from showhand.model.control import ArmDescription, ArmState
from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.skill import Grip
from showhand.model.speeds import USUAL_SPEED
from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Remote
from showhand.v1 import driver_pb2


class DriverClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._driver = Remote(channel, driver_pb2.DESCRIPTOR.services_by_name["DriverService"])

    def describe(self) -> ArmDescription:
        return unpack(ArmDescription, self._driver.call("Describe").description)

    def state(self) -> ArmState:
        return unpack(ArmState, self._driver.call("GetState").state)

    def states(self, rate_hz: float = 0.0) -> Generator[ArmState, None, None]:
        """Batches of every tick, or of about `rate_hz` a second: `for state in states(10): print(state.joints)`."""
        with closing(self._driver.stream("StreamState", rate_hz=rate_hz)) as responses:
            for response in responses:
                yield unpack(ArmState, response.state)

    def samples(self, rate_hz: float = 0.0) -> Generator[Trajectory, None, None]:
        """The samples of `states`, as the consecutive parts of one recording."""
        latest = -math.inf
        with closing(self.states(rate_hz)) as states:
            for state in states:
                if state.sample.times[-1] > latest:  # news of anything else repeats the latest tick
                    yield state.sample[int(state.sample.times.searchsorted(latest, "right")) :]
                    latest = state.sample.times[-1]

    def move_to(
        self, lease_id: str, goal: ArrayLike | Pose | None, *, speed: float = USUAL_SPEED, straight: bool = False
    ) -> None:
        """To joint angles, to a pose of the tool or, given None, home."""
        if isinstance(goal, Pose):
            where: dict[str, object] = {"tool_in_world": goal.checked("pose")}
        else:
            where = {"home": True} if goal is None else {"joints": checked("joints", goal, (None,))}
        self._driver.call("MoveTo", lease_id=lease_id, speed=speed, straight=straight, timeout=None, **where)

    def move(
        self,
        lease_id: str,
        motions: Sequence[Motion],
        *,
        approach: bool = False,
        slow_to_fit: bool = False,
        allow_contact: bool = False,
    ) -> None:
        options = {"approach": approach, "slow_to_fit": slow_to_fit, "allow_contact": allow_contact}
        self._driver.call("Move", lease_id=lease_id, motions=motions, timeout=None, **options)

    def set_gripper(self, lease_id: str, grip: Grip) -> None:
        self._driver.call("SetGripper", lease_id=lease_id, grip=grip, timeout=None)

    def set_guiding(self, lease_id: str, guiding: bool) -> None:
        self._driver.call("SetGuiding", lease_id=lease_id, guiding=guiding)

"""The client of the dmp service."""

import grpc

from showhand.model.arrays import Array
from showhand.model.primitive import Primitive
from showhand.rpc.convert import unpack, unpack_array
from showhand.rpc.remote import Remote
from showhand.v1 import dmp_pb2


class DmpClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, dmp_pb2.DESCRIPTOR.services_by_name["DmpService"])

    def fit(self, times: Array, positions: Array, quats_xyzw: Array | None = None, n_weights: int = 50) -> Primitive:
        fitted = self._remote.call("Fit", times=times, positions=positions, quats_xyzw=quats_xyzw, n_weights=n_weights)
        return unpack(Primitive, fitted.primitive)

    def rollout(self, primitive: Primitive, times: Array, **ends: Array) -> tuple[Array | None, Array | None]:
        """Positions and orientations. `ends` are the keywords of `Dmp.rollout`."""
        motion = self._remote.call("Rollout", primitive=primitive, times=times, timeout=60, **ends)
        return unpack_array(motion, "positions"), unpack_array(motion, "quats_xyzw")

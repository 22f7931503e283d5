"""The clients of the segmentation, dmp and skills services."""

from collections.abc import Sequence

import grpc

from showhand.model.arrays import Array
from showhand.model.primitive import Primitive
from showhand.model.skill import Skill
from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import pack, unpack, unpack_array
from showhand.rpc.remote import Progress, Remote, new_request_id, quiet
from showhand.v1 import dmp_pb2, segmentation_pb2, skills_pb2


class SegmentationClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, segmentation_pb2.DESCRIPTOR.services_by_name["SegmentationService"])

    def segment(self, trajectory: Trajectory, seed: int = 0) -> tuple[float, ...]:
        parts = [pack(segmentation_pb2.SegmentRequest, part=chunk, seed=seed) for chunk in trajectory.chunks()]
        return tuple(self._remote.send("Segment", parts, timeout=None).boundaries)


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


class SkillsClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, skills_pb2.DESCRIPTOR.services_by_name["SkillsService"])

    def learn(self, ids: Sequence[str], *, seed: int = 0, progress: Progress = quiet) -> list[Skill]:
        last = self._remote.job("Learn", progress, request_id=new_request_id(), demonstration_ids=ids, seed=seed)
        return [unpack(Skill, skill) for skill in last.skills]

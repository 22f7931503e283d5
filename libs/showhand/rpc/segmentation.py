"""The client of the segmentation service."""

import grpc

from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import pack
from showhand.rpc.remote import Remote
from showhand.v1 import segmentation_pb2


class SegmentationClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, segmentation_pb2.DESCRIPTOR.services_by_name["SegmentationService"])

    def segment(self, trajectory: Trajectory, seed: int = 0) -> tuple[float, ...]:
        parts = [pack(segmentation_pb2.SegmentRequest, part=chunk, seed=seed) for chunk in trajectory.chunks()]
        return tuple(self._remote.send("Segment", parts, timeout=None).boundaries)

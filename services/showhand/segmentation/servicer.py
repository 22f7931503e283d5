"""SegmentationService."""

from collections.abc import Iterator

import numpy as np

from showhand.model.trajectory import Trajectory, concatenate
from showhand.rpc.convert import unpack
from showhand.runtime.host import Host, Servicers
from showhand.segmentation import segment
from showhand.v1 import segmentation_pb2 as pb


def build(_: Host) -> Servicers:
    times = np.linspace(0, 3, 90)
    segment(Trajectory(times, np.sin(np.outer(times, [1, 2, 3]))))  # compiles the filter before the service is ready
    return {"SegmentationService": SegmentationServicer()}


class SegmentationServicer:
    def Segment(self, requests: Iterator[pb.SegmentRequest], _: object) -> pb.SegmentResponse:
        received = [(unpack(Trajectory, request.part), request.seed) for request in requests]
        trajectory = concatenate([part for part, _ in received])
        return pb.SegmentResponse(boundaries=segment(trajectory, received[0][1]))

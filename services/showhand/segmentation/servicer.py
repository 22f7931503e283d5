"""SegmentationService."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from threading import Semaphore
from typing import TypeVar

import numpy as np

from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput, Refused
from showhand.model.skill_graph import Abstraction, Trace
from showhand.model.trajectory import Trajectory, concatenate
from showhand.rpc.convert import pack, unpack
from showhand.runtime.host import Host, Servicers
from showhand.segmentation import LiveCutter, segment, skill_graph, skill_tree
from showhand.v1 import segmentation_pb2 as pb

T = TypeVar("T")
_STREAMS = 16
"""Each holds one of the server's threads, which other calls need too."""


def build(_: Host) -> Servicers:
    times = np.linspace(0, 3, 90)
    segment(Trajectory(times, np.sin(np.outer(times, [1, 2, 3]))))  # compiles the filter before the service is ready
    return {"SegmentationService": SegmentationServicer()}


class SegmentationServicer:
    def __init__(self) -> None:
        self._streams = Semaphore(_STREAMS)

    def Segment(self, requests: Iterator[pb.SegmentRequest], _: object) -> pb.SegmentResponse:
        first, requests = _peek(requests)
        marks: list[float] = []

        def parts() -> Iterator[Trajectory]:
            for request in requests:
                marks.extend(request.marks)
                yield unpack(Trajectory, request.part)

        return pack(pb.SegmentResponse, cuts=segment(concatenate(parts()), marks, seed=first.seed))

    def SegmentLive(self, requests: Iterator[pb.SegmentLiveRequest], _: object) -> Iterator[pb.SegmentLiveResponse]:
        if not self._streams.acquire(blocking=False):
            raise Refused(f"this service cuts {_STREAMS} live recordings already")
        try:
            first, requests = _peek(requests)
            cutter = LiveCutter(seed=first.seed)
            for request in requests:
                part = unpack(Trajectory, request.part) if request.HasField("part") else None
                if revision := cutter.push(part, request.marks):
                    yield pack(pb.SegmentLiveResponse, **vars(revision))
            yield pack(pb.SegmentLiveResponse, **vars(cutter.finish()))
        finally:
            self._streams.release()

    def BuildGraph(self, requests: Iterator[pb.BuildGraphRequest], _: object) -> pb.BuildGraphResponse:
        first, requests = _peek(requests)
        library = [unpack(Abstraction, each) for each in first.library]
        return pack(pb.BuildGraphResponse, graph=skill_graph(_demonstrations(requests), library, seed=first.seed))

    def BuildTree(self, request: pb.BuildTreeRequest, _: object) -> pb.BuildTreeResponse:
        options = {field.name: value for field, value in request.ListFields() if not field.is_repeated}
        traces, library = [unpack(Trace, t) for t in request.traces], [unpack(Abstraction, a) for a in request.library]
        return pack(pb.BuildTreeResponse, graph=skill_tree(traces, library, **options))


def _peek(requests: Iterator[T]) -> tuple[T, Iterator[T]]:
    if (first := next(requests, None)) is None:
        raise InvalidInput("the call holds no recording")
    return first, chain([first], requests)


def _demonstrations(requests: Iterator[pb.BuildGraphRequest]) -> Iterator[Demonstration]:
    """One at a time, so that memory holds the samples of only one."""
    request: pb.BuildGraphRequest | None = next(requests)

    def more() -> Iterator[Trajectory]:
        nonlocal request
        while (request := next(requests, None)) and request.HasField("more"):
            yield unpack(Trajectory, request.more)

    while request:
        if not request.HasField("demonstration"):
            raise InvalidInput("expected a demonstration, and then more samples of it")
        head = unpack(Demonstration, request.demonstration)
        yield replace(head, trajectory=concatenate(chain([head.trajectory], more())))

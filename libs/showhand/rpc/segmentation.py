"""The client of the segmentation service."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import grpc

from showhand.model.cuts import Cut, Revision
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.labels import Mark
from showhand.model.skill_graph import Abstraction, SkillGraph, Trace
from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import pack, unpack
from showhand.rpc.remote import Remote
from showhand.rpc.transfers import parts_of
from showhand.v1 import segmentation_pb2 as pb


class SegmentationClient:
    """Its methods take what the functions of `showhand.segmentation` do."""

    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, pb.DESCRIPTOR.services_by_name["SegmentationService"])

    def segment(self, trajectory: Trajectory, marks: Iterable[float] = (), *, seed: int = 0) -> tuple[Cut, ...]:
        parts = enumerate(replace(trajectory, objects={}).chunks())
        requests = (pack(pb.SegmentRequest, part=part, seed=seed, marks=None if k else marks) for k, part in parts)
        return tuple(unpack(Cut, cut) for cut in self._remote.send("Segment", requests, timeout=None).cuts)

    def segment_live(self, parts: Iterable[Trajectory | Mark], *, seed: int = 0) -> Generator[Revision, None, None]:
        """Revisions come while `parts` is still being drawn on, by another thread."""

        def requests() -> Iterator[pb.SegmentLiveRequest]:
            for part in parts:
                if isinstance(part, Mark):
                    yield pack(pb.SegmentLiveRequest, marks=[part.time], seed=seed)
                else:
                    yield from (pack(pb.SegmentLiveRequest, part=chunk, seed=seed) for chunk in part.chunks())

        with closing(self._remote.exchange("SegmentLive", requests())) as responses:
            for response in responses:
                yield unpack(Revision, response)

    def skill_graph(
        self,
        demonstrations: Iterable[Demonstration | DemonstrationStream],
        library: Sequence[Abstraction] = (),
        *,
        seed: int = 0,
    ) -> SkillGraph:
        requests = (
            pack(pb.BuildGraphRequest, library=None if k else library, seed=seed, **{field: part})
            for k, (field, part, _) in enumerate(parts_of(demonstrations))
        )
        return unpack(SkillGraph, self._remote.send("BuildGraph", requests, timeout=None).graph)

    def skill_tree(
        self,
        traces: Sequence[Trace],
        library: Sequence[Abstraction] = (),
        *,
        one_goal: bool = True,
        discount: float = 1.0,
        skill_steps: float = 0.0,
        seed: int = 0,
    ) -> SkillGraph:
        options = {"one_goal": one_goal, "discount": discount, "skill_steps": skill_steps, "seed": seed}
        built = self._remote.call("BuildTree", traces=traces, library=library, timeout=None, **options)
        return unpack(SkillGraph, built.graph)

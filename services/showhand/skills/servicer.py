"""SkillsService."""

from collections.abc import Iterator
from functools import partial

from showhand.model.skill import Skill
from showhand.rpc.learning import DmpClient, SegmentationClient
from showhand.rpc.remote import Progress
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Host, Servicers
from showhand.runtime.jobs import stream_job
from showhand.skills import learn
from showhand.v1 import skills_pb2 as pb


def build(host: Host) -> Servicers:
    channel = host.channel
    return {"SkillsService": SkillsServicer(StoreClient(channel), SegmentationClient(channel), DmpClient(channel))}


class SkillsServicer:
    def __init__(self, store: StoreClient, segmentation: SegmentationClient, dmp: DmpClient) -> None:
        self._store, self._segmentation, self._dmp = store, segmentation, dmp

    def Learn(self, request: pb.LearnRequest, _: object) -> Iterator[pb.LearnResponse]:
        return stream_job(pb.LearnResponse, lambda progress: {"skills": self._learn(request, progress)})

    def _learn(self, request: pb.LearnRequest, progress: Progress) -> list[Skill]:
        shown = [self._store.demonstration(each) for each in dict.fromkeys(request.demonstration_ids)]
        skills = learn(shown, partial(self._segmentation.segment, seed=request.seed), self._dmp.fit, progress)
        progress(f"learned {', '.join(skill.name for skill in skills)}")
        return self._store.save_skills(request.request_id, skills)

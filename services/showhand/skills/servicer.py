"""SkillsService."""

from collections.abc import Iterator
from functools import partial

from showhand.model.skill import Skill
from showhand.rpc.dmp import DmpClient
from showhand.rpc.remote import Progress
from showhand.rpc.segmentation import SegmentationClient
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Host, Servicers
from showhand.runtime.jobs import stream_job
from showhand.skills import learn
from showhand.skills.versions import as_next_versions
from showhand.v1 import skills_pb2 as pb


def build(host: Host) -> Servicers:
    store, segmentation = StoreClient(host.reach("store")), SegmentationClient(host.reach("segmentation"))
    return {"SkillsService": SkillsServicer(store, segmentation, DmpClient(host.reach("dmp")))}


class SkillsServicer:
    def __init__(self, store: StoreClient, segmentation: SegmentationClient, dmp: DmpClient) -> None:
        self._store, self._segmentation, self._dmp = store, segmentation, dmp

    def Learn(self, request: pb.LearnRequest, _: object) -> Iterator[pb.LearnResponse]:
        return stream_job(pb.LearnResponse, lambda progress: {"skills": self._learn(request, progress)})

    def _learn(self, request: pb.LearnRequest, progress: Progress) -> list[Skill]:
        streams = map(self._store.stream, request.demonstration_ids)
        shown = [each.whole() for each in {(each.head.id, each.head.version): each for each in streams}.values()]
        skills = learn(shown, partial(self._segmentation.segment, seed=request.seed), self._dmp.fit_several, progress)
        progress(f"learned {', '.join(skill.name for skill in skills)}")
        stored = [skill for each in shown for skill in self._store.skills(learned_from=each.id)]
        return self._store.save_skills(
            request.request_id, as_next_versions(skills, stored, [each.id for each in shown])
        )

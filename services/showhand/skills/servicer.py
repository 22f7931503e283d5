"""SkillsService."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from showhand.model.coaching import Coaching
from showhand.model.demonstration import Demonstration
from showhand.model.goal import demonstration_in
from showhand.model.skill import Skill
from showhand.planning.imitation import goal_shown
from showhand.rpc.dmp import DmpClient
from showhand.rpc.remote import Progress
from showhand.rpc.segmentation import SegmentationClient
from showhand.rpc.store import StoreClient
from showhand.runtime.host import Host, Servicers
from showhand.runtime.jobs import stream_job
from showhand.runtime.settings import Settings
from showhand.skills import learn
from showhand.skills.coach import coach
from showhand.skills.versions import as_next_versions
from showhand.v1 import skills_pb2 as pb


def build(host: Host) -> Servicers:
    store, segmentation = StoreClient(host.reach("store")), SegmentationClient(host.reach("segmentation"))
    return {"SkillsService": SkillsServicer(store, segmentation, DmpClient(host.reach("dmp")), host.settings)}


class SkillsServicer:
    def __init__(
        self, store: StoreClient, segmentation: SegmentationClient, dmp: DmpClient, settings: Settings
    ) -> None:
        self._store, self._segmentation, self._dmp, self._settings = store, segmentation, dmp, settings

    def Learn(self, request: pb.LearnRequest, _: object) -> Iterator[pb.LearnResponse]:
        return stream_job(pb.LearnResponse, partial(self._learn, request))

    def Coach(self, request: pb.CoachRequest, _: object) -> Iterator[pb.CoachResponse]:
        return stream_job(pb.CoachResponse, lambda progress: {"coaching": self._coach(request, progress)})

    def _learn(self, request: pb.LearnRequest, progress: Progress) -> dict[str, object]:
        shown, notes = self._fetched(request.demonstration_ids), list[str]()
        segment = partial(self._segmentation.segment, seed=request.seed)
        skills = learn(shown, segment, self._dmp.fit_several, progress, as_taught=request.as_taught, note=notes.append)
        progress(f"learned {', '.join(skill.name for skill in skills)}")
        return {"skills": self._store.save_skills(request.request_id, self._identified(skills, shown)), "notes": notes}

    def _coach(self, request: pb.CoachRequest, progress: Progress) -> Coaching:
        shown = self._fetched(request.demonstration_ids or [each.id for each in self._store.demonstrations()])
        segment = partial(self._segmentation.segment, seed=request.seed)
        profile = None if request.skip_failure else self._settings.profile
        goals = [self._in_clauses(goal) for goal in request.goals]
        found = coach(shown, goals, profile, request.seed, segment, self._dmp.fit_several, progress)
        return replace(found, skills=tuple(self._identified(found.skills, shown)))

    def _in_clauses(self, goal: str) -> str:
        return goal_shown(self._store.demonstration(name)) if (name := demonstration_in(goal)) else goal

    def _fetched(self, ids: Iterable[str]) -> list[Demonstration]:
        streams = {(each.head.id, each.head.version): each for each in map(self._store.stream, ids)}
        return [each.whole() for each in streams.values()]

    def _identified(self, skills: Sequence[Skill], shown: Sequence[Demonstration]) -> list[Skill]:
        stored = [skill for each in shown for skill in self._store.skills(learned_from=each.id)]
        return as_next_versions(skills, stored, [each.id for each in shown])

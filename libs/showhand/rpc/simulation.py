"""The simulation service's client. No learner may import this."""

from collections.abc import Sequence

import grpc

from showhand.model.demonstration import DemonstrationSummary
from showhand.model.lesson import Lesson, LessonResult
from showhand.model.plan import Plan
from showhand.model.rehearsal import Rehearsal
from showhand.model.scene import Scene
from showhand.model.teacher_style import TeacherStyle
from showhand.model.verdict import Verdict
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Progress, Remote, quiet
from showhand.v1 import simulation_pb2


class SimulationClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, simulation_pb2.DESCRIPTOR.services_by_name["SimulationService"])

    def teach(
        self, lesson: Lesson, *, seed: int = 0, teacher: str = TeacherStyle.WHOLE, progress: Progress = quiet
    ) -> list[DemonstrationSummary]:
        last = self._remote.job("Teach", progress, lesson=lesson, seed=seed, teacher=TeacherStyle.named(teacher))
        return [unpack(DemonstrationSummary, summary) for summary in last.demonstrations]

    def run_lesson(
        self,
        lesson: Lesson,
        *,
        seed: int = 0,
        teacher: str = TeacherStyle.WHOLE,
        as_taught: bool = False,
        skill_ids: Sequence[str] = (),
        progress: Progress = quiet,
    ) -> LessonResult:
        how = {"teacher": TeacherStyle.named(teacher), "as_taught": as_taught, "skill_ids": skill_ids}
        return unpack(LessonResult, self._remote.job("RunLesson", progress, lesson=lesson, seed=seed, **how).result)

    def judge(self, goal: str) -> Verdict:
        return unpack(Verdict, self._remote.call("Judge", goal=goal).verdict)

    def rehearse(self, plan: Plan, scene: Scene | None = None, *, progress: Progress = quiet) -> Rehearsal:
        return unpack(Rehearsal, self._remote.job("Rehearse", progress, plan=plan, scene=scene).rehearsal)

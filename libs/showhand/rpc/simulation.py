"""The simulation service's client. No learner may import this."""

import grpc

from showhand.model.demonstration import DemonstrationSummary
from showhand.model.lesson import Lesson, LessonResult
from showhand.model.verdict import Verdict
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Progress, Remote, quiet
from showhand.v1 import simulation_pb2


class SimulationClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, simulation_pb2.DESCRIPTOR.services_by_name["SimulationService"])

    def teach(self, lesson: Lesson, *, seed: int = 0, progress: Progress = quiet) -> list[DemonstrationSummary]:
        shown = self._remote.job("Teach", progress, lesson=lesson, seed=seed).demonstrations
        return [unpack(DemonstrationSummary, summary) for summary in shown]

    def run_lesson(self, lesson: Lesson, *, seed: int = 0, progress: Progress = quiet) -> LessonResult:
        return unpack(LessonResult, self._remote.job("RunLesson", progress, lesson=lesson, seed=seed).result)

    def judge(self, goal: str) -> Verdict:
        return unpack(Verdict, self._remote.call("Judge", goal=goal).verdict)

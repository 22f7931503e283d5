"""SimulationService."""

from collections.abc import Iterator
from functools import partial

from showhand.kinematics.profiles import ArmProfile, arm_profile
from showhand.model.lesson import Lesson
from showhand.model.plan import Plan
from showhand.model.scene import Scene
from showhand.model.teacher_style import TeacherStyle
from showhand.rpc.convert import pack, unpack, unpack_field
from showhand.runtime.host import Host, Servicers
from showhand.runtime.jobs import stream_job
from showhand.simulation.classroom import Classroom
from showhand.v1 import simulation_pb2 as pb


def build(host: Host) -> Servicers:
    profile = host.settings.profile
    return {"SimulationService": SimulationServicer(Classroom(host.reach, profile), profile)}


class SimulationServicer:
    def __init__(self, classroom: Classroom, profile: ArmProfile) -> None:
        self._classroom, self._profile = classroom, profile

    def Teach(self, request: pb.TeachRequest, _: object) -> Iterator[pb.TeachResponse]:
        teach = partial(self._classroom.teach, unpack(Lesson, request.lesson), request.seed, style=_style(request))
        return stream_job(pb.TeachResponse, lambda progress: {"demonstrations": teach(progress)})

    def RunLesson(self, request: pb.RunLessonRequest, _: object) -> Iterator[pb.RunLessonResponse]:
        run = partial(self._classroom.run, unpack(Lesson, request.lesson), request.seed, style=_style(request))
        run = partial(run, as_taught=request.as_taught, skill_ids=request.skill_ids)
        return stream_job(pb.RunLessonResponse, lambda progress: {"result": run(progress)})

    def Judge(self, request: pb.JudgeRequest, _: object) -> pb.JudgeResponse:
        return pack(pb.JudgeResponse, verdict=self._classroom.judge(request.goal))

    def Rehearse(self, request: pb.RehearseRequest, _: object) -> Iterator[pb.RehearseResponse]:
        from showhand.simulation.rehearsal import rehearse  # PyBullet prints a line as it loads

        plan, scene = unpack(Plan, request.plan), unpack(Scene, request.scene) if request.HasField("scene") else None
        profile = self._profile if plan.arm == self._profile.name else arm_profile(plan.arm)
        return stream_job(pb.RehearseResponse, lambda progress: {"rehearsal": rehearse(plan, profile, scene, progress)})


def _style(request: pb.TeachRequest | pb.RunLessonRequest) -> TeacherStyle:
    return unpack_field(TeacherStyle, request, "teacher") if request.teacher else TeacherStyle.WHOLE

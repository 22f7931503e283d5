"""DmpService."""

from typing import Any

import grpc
import numpy as np

from showhand.dmp import Dmp, chain, fit, fit_rhythm, fit_several, step
from showhand.dmp._chain import require_few
from showhand.dmp._primitive import roll_out
from showhand.model.course import Change, Course, Leg
from showhand.model.errors import Interrupted, InvalidInput, NoPlan
from showhand.model.obstacle import Obstacle
from showhand.model.primitive import Example
from showhand.model.rollout import Execution
from showhand.rpc.convert import pack, unpack, unpack_field
from showhand.runtime.host import Host, Servicers
from showhand.v1 import dmp_pb2 as pb

MAX_COURSES = 1000


def build(_: Host) -> Servicers:
    # This compiles every kernel before the service is ready.
    line = Example(np.arange(2.0), np.eye(2, 3), np.eye(4)[[3, 3]])
    fit_several([line], 2).rollout(line.times, obstacles=[Obstacle.ball([0, 0, 9], 1)])
    return {"DmpService": DmpServicer()}


class DmpServicer:
    def Fit(self, request: pb.FitRequest, _: object) -> pb.FitResponse:
        shown = unpack(Example, request.example)
        return pack(pb.FitResponse, primitive=fit(**vars(shown), **_given(request, "n_weights")))

    def FitSeveral(self, request: pb.FitSeveralRequest, _: object) -> pb.FitSeveralResponse:
        examples = unpack_field(tuple[Example, ...], request, "examples")
        obstacles = unpack_field(tuple[Obstacle, ...], request, "obstacles")
        fitted = fit_several(examples, obstacles=obstacles, **_given(request, "n_weights", "within"))
        return pack(pb.FitSeveralResponse, primitive=fitted)

    def FitRhythm(self, request: pb.FitRhythmRequest, _: object) -> pb.FitRhythmResponse:
        fitted = fit_rhythm(unpack(Example, request.example), **_given(request, "n_weights", "period"))
        return pack(pb.FitRhythmResponse, primitive=fitted)

    def Rollout(self, request: pb.RolloutRequest, context: grpc.ServicerContext) -> pb.RolloutResponse:
        dmp, courses = unpack(Dmp, request.primitive), request.courses or [pb.Course()]
        if len(courses) > MAX_COURSES:
            raise InvalidInput(f"courses: expected at most {MAX_COURSES:,}, got {len(courses):,}")
        require_few(len(courses) * len(request.times), len(dmp.start), dmp.turns)
        times, rollouts = np.array(request.times), []
        for number, course in enumerate(courses):
            if not context.is_active():
                raise Interrupted("the caller cancelled")
            try:
                rollouts.append(roll_out(dmp, times, unpack(Course, course)))
            except (InvalidInput, NoPlan) as error:
                raise type(error)(f"course {number}: " * (len(courses) > 1) + str(error)) from None
        return pack(pb.RolloutResponse, rollouts=rollouts)

    def Chain(self, request: pb.ChainRequest, _: object) -> pb.ChainResponse:
        legs = unpack_field(tuple[Leg, ...], request, "legs")
        return pack(pb.ChainResponse, rollout=chain(legs, **_given(request, "interval")))

    def Begin(self, request: pb.BeginRequest, _: object) -> pb.BeginResponse:
        begun = unpack(Dmp, request.primitive).begin(**vars(unpack(Course, request.course)))
        return pack(pb.BeginResponse, execution=begun)

    def Step(self, request: pb.StepRequest, _: object) -> pb.StepResponse:
        execution, change = unpack(Execution, request.execution).checked(), unpack(Change, request.change)
        return pack(pb.StepResponse, execution=step(execution, request.seconds, **vars(change)))


def _given(request: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(request, name) for name in names if request.HasField(name)}

"""The client of the dmp service. Each call does what its namesake in `showhand.dmp` does."""

from collections.abc import Sequence
from typing import Any

import grpc
from numpy.typing import ArrayLike

from showhand.model.course import Change, Course, Leg
from showhand.model.obstacle import Obstacle
from showhand.model.pose import Pose
from showhand.model.primitive import Example, Primitive, checked_span
from showhand.model.rollout import Execution, Rollout
from showhand.rpc.convert import unpack
from showhand.rpc.remote import Remote
from showhand.v1 import dmp_pb2


class DmpClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._remote = Remote(channel, dmp_pb2.DESCRIPTOR.services_by_name["DmpService"])

    def fit(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        quats_xyzw: ArrayLike | None = None,
        n_weights: int = 50,
        *,
        frame: Pose | None = None,
    ) -> Primitive:
        return self._fitted("Fit", example=Example(times, positions, quats_xyzw, frame), n_weights=n_weights)  # type: ignore[arg-type]

    def fit_several(
        self,
        examples: Sequence[Example],
        n_weights: int = 50,
        *,
        within: float | None = None,
        obstacles: Sequence[Obstacle] = (),
    ) -> Primitive:
        return self._fitted("FitSeveral", examples=examples, n_weights=n_weights, within=within, obstacles=obstacles)

    def fit_rhythm(self, example: Example, n_weights: int = 50, *, period: float | None = None) -> Primitive:
        return self._fitted("FitRhythm", example=example, n_weights=n_weights, period=period)

    def rollout(self, primitive: Primitive, times: ArrayLike, **course: Any) -> Rollout:
        """The keywords are the fields of `Course`."""
        return self.rollouts(primitive, times, [Course(**course)])[0]

    def rollouts(self, primitive: Primitive, times: ArrayLike, courses: Sequence[Course]) -> list[Rollout]:
        """One for each course, in one call."""
        answer = self._remote.call("Rollout", primitive=primitive, times=checked_span(times), courses=courses)
        return [unpack(Rollout, each) for each in answer.rollouts[: len(courses)]]

    def chain(self, legs: Sequence[Leg], interval: float = 0.01) -> Rollout:
        return unpack(Rollout, self._remote.call("Chain", legs=legs, interval=interval).rollout)

    def begin(self, primitive: Primitive, **course: Any) -> Execution:
        """The keywords are the fields of `Course`."""
        return unpack(Execution, self._remote.call("Begin", primitive=primitive, course=Course(**course)).execution)

    def step(self, execution: Execution, seconds: float, **change: Any) -> Execution:
        """The keywords are the fields of `Change`."""
        answer = self._remote.call("Step", execution=execution, seconds=seconds, change=Change(**change))
        return unpack(Execution, answer.execution)

    def _fitted(self, method: str, **fields: Any) -> Primitive:
        return unpack(Primitive, self._remote.call(method, **fields).primitive)

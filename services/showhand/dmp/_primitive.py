"""Fitting and rolling out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from showhand.dmp._averaging import average
from showhand.dmp._execution import begin, shown_duration
from showhand.dmp._fitting import fitted, parameters, rows_of
from showhand.dmp._limits import planned
from showhand.dmp._rhythm import fit_cycle
from showhand.dmp._sampling import sample
from showhand.model.arrays import resample
from showhand.model.course import Course
from showhand.model.obstacle import Obstacle
from showhand.model.pose import Pose
from showhand.model.primitive import Example, Primitive, checked_span
from showhand.model.rollout import Execution, Rollout


@dataclass(frozen=True, eq=False)
class Dmp(Primitive):
    """A primitive that can be rolled out. Position and orientation share one phase."""

    @staticmethod
    def of(primitive: Primitive) -> "Dmp":
        return Dmp(**vars(primitive))

    def rollout(self, times: ArrayLike, **course: Any) -> Rollout:
        """The motion at these seconds. The keywords are the fields of `Course`, such as `start` and `goal`.

        It begins at the first of `times` and, unless it has a duration or is a rhythm, ends at the last.
        """
        return roll_out(self, times, Course(**course))

    def begin(self, **course: Any) -> Execution:
        """The motion at its start, for `step` to advance. The keywords are the fields of `Course`."""
        return begin(self, Course(**course))


def roll_out(primitive: Primitive, times: ArrayLike, course: Course) -> Rollout:
    seconds = checked_span(times)
    course = course.suited_to(primitive)
    elapsed = seconds - seconds[0]
    duration = shown_duration(primitive, course) if primitive.rhythmic or course.duration else float(elapsed[-1])
    curve = planned(primitive, course, duration, max(1, elapsed[-1] / duration))
    if curve.duration != duration:
        elapsed *= curve.duration / duration
        seconds = seconds[0] + elapsed
    motion, variances = sample(curve, elapsed), primitive.variances
    if variances is not None:
        phases = elapsed / curve.duration
        variances = resample(phases % 1 if curve.rhythmic else phases, np.linspace(0, 1, len(variances)), variances)
    return replace(motion, times=seconds.copy(), variances=variances)


def fit(
    times: ArrayLike,
    positions: ArrayLike,
    quats_xyzw: ArrayLike | None = None,
    n_weights: int = 50,
    *,
    frame: Pose | None = None,
) -> Dmp:
    """Fits (n,) seconds, (n, d) positions or joint angles and, if given, (n, 4) orientations. Times may be uneven.

    `frame` is where the motion's object was. A rollout that is given the object's new pose moves and turns with it.

    >>> times = np.linspace(0, 2, 100)
    >>> dmp = fit(times, np.column_stack([times, times**2]))
    >>> dmp.rollout(times, goal=[1, 3]).positions[-1].round(6).tolist()
    [1.0, 3.0]
    """
    shown = Example(times, positions, quats_xyzw, frame)  # type: ignore[arg-type]
    dimensions, duration = shown.positions.shape[1], float(shown.times[-1] - shown.times[0])
    controls = fitted(shown.times, rows_of(shown), dimensions, n_weights)
    return Dmp(**parameters(controls, duration, dimensions), frame=shown.frame)


def fit_several(
    examples: Sequence[Example], n_weights: int = 50, *, within: float | None = None, obstacles: Sequence[Obstacle] = ()
) -> Dmp:
    """The mean of the examples, aligned in time, with their variance. Its `averaged` says which ones it took.

    It leaves out one that strays further than `within` from the most typical, passes one of the `obstacles` on another
    side, or turns over 90 degrees from it. `obstacles` are in the examples' frames.
    """
    return Dmp.of(average(examples, n_weights, within, obstacles))


def fit_rhythm(example: Example, n_weights: int = 50, *, period: float | None = None) -> Dmp:
    """One cycle of a motion that was shown for two or more. Its `duration` is the period; `period` is a hint."""
    return Dmp.of(fit_cycle(example, n_weights, period))

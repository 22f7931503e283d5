"""A movement primitive, and the examples that it is fitted to. `showhand.dmp` fits it and rolls it out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from showhand.model.arrays import Array, checked, checked_quats, checked_times
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose

MAX_WEIGHTS, MAX_DIMENSIONS, MAX_EXAMPLES = 300, 64, 200
_LARGEST = 1e12
"""Of a coordinate or a span of seconds. It keeps their powers finite."""


@dataclass(frozen=True, eq=False)
class Example:
    """One showing of a motion. Times may be uneven."""

    times: Array
    positions: Array
    """(n, d) positions or joint angles."""
    quats_xyzw: Array | None = None
    frame: Pose | None = None
    """Where the motion's object was. The primitive is then in that object's frame."""

    def __post_init__(self) -> None:
        times = checked_span(self.times)
        positions = checked_coordinates("positions", self.positions, (len(times), None))
        vars(self).update(times=times, positions=positions)
        if self.quats_xyzw is not None:
            vars(self)["quats_xyzw"] = checked_quats("quats_xyzw", self.quats_xyzw, (len(times), 4))
        if self.frame is not None:
            checked("positions in a frame", positions, (None, 3))
            vars(self)["frame"] = checked_frame(self.frame)


@dataclass(frozen=True, eq=False)
class Primitive:
    """A motion in d dimensions, with or without an orientation. Of a rhythm, it holds one cycle."""

    duration: float
    start: Array
    goal: Array
    weights: Array | None = None
    """(n_weights, d), with four more columns for an orientation."""
    start_quat_xyzw: Array | None = None
    goal_quat_xyzw: Array | None = None
    rhythmic: bool = False
    variances: Array | None = None
    """Among examples or cycles, at even steps of the phase: d columns, and three of radians for an orientation."""
    averaged: tuple[int, ...] = ()
    """Which of several examples it is the mean of."""
    frame: Pose | None = None
    """Where its object was as it was shown. Its other fields are then in that frame."""
    gaussian_weights: Array | None = None
    """In place of `weights`, in skills that were stored with Gaussian bases. No fit gives them."""

    def __post_init__(self) -> None:
        checked_positive("duration", self.duration)
        dimensions = len(checked_coordinates("start", self.start, (None,)))
        checked_coordinates("goal", self.goal, (dimensions,))
        if self.turns or self.goal_quat_xyzw is not None:
            for name in ("start_quat_xyzw", "goal_quat_xyzw"):
                checked_quats(name, getattr(self, name), (4,))
        if self.gaussian_weights is not None:
            checked_count(len(checked("weights", self.gaussian_weights, (None, dimensions + 3 * self.turns))) - 1)
        else:
            weights = () if self.weights is None else self.weights
            checked_count(len(checked("weights", weights, (None, dimensions + 4 * self.turns))))
        if self.frame is not None:
            checked("a start in a frame", self.start, (3,))
            checked_frame(self.frame)
        if self.variances is not None:
            variances = checked("variances", self.variances, (None, dimensions + 3 * self.turns))
            if len(variances) < 2 or variances.min() < 0:
                raise InvalidInput("variances: expected two or more rows, with nothing below 0")

    @property
    def turns(self) -> bool:
        return self.start_quat_xyzw is not None


def checked_count(n_weights: int) -> int:
    if not isinstance(n_weights, int | np.integer) or not 2 <= n_weights <= MAX_WEIGHTS:
        raise InvalidInput(f"n_weights: expected 2 to {MAX_WEIGHTS}, got {n_weights!r}")
    return int(n_weights)


def checked_positive(name: str, value: float) -> float:
    if not isinstance(value, int | float | np.number) or not 1 / _LARGEST <= value <= _LARGEST:
        raise InvalidInput(f"{name}: expected a number from {1 / _LARGEST:g} to {_LARGEST:g}, got {value}")
    return float(value)


def checked_frame(frame: Pose) -> Pose:
    if not isinstance(frame, Pose):
        raise InvalidInput(f"frame: expected a Pose, got {type(frame).__name__}")
    return Pose(checked_coordinates("frame", frame.position, (3,)).copy(), frame.checked("frame").quat_xyzw.copy())


def checked_span(values: ArrayLike) -> Array:
    """At least two times, each later than the one before."""
    if len(times := checked_times(values)) < 2:
        raise InvalidInput("times: expected at least two samples, got one")
    checked_positive("the span of times", times[-1] - times[0])
    return times


def checked_coordinates(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Array:
    array = checked(name, values, shape)
    if not 1 <= array.shape[-1] <= MAX_DIMENSIONS:
        raise InvalidInput(f"{name}: expected 1 to {MAX_DIMENSIONS} dimensions, got {array.shape[-1]}")
    if (largest := np.abs(array).max()) > _LARGEST:
        raise InvalidInput(f"{name}: expected numbers up to {_LARGEST:g}, got {largest:g}")
    return array

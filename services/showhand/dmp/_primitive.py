"""Fitting and rolling out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from showhand.dmp._responses import PHASES, least_squares, responses
from showhand.model import quaternions
from showhand.model.arrays import Array, checked, checked_quats, checked_times, minimum_jerk, resample
from showhand.model.errors import InvalidInput
from showhand.model.primitive import MAX_WEIGHTS, Primitive


@dataclass(frozen=True, eq=False)
class Rollout:
    positions: Array
    quats_xyzw: Array | None = None


@dataclass(frozen=True, eq=False)
class Dmp(Primitive):
    """A primitive that can be rolled out. Position and orientation share one phase."""

    @staticmethod
    def of(primitive: Primitive) -> "Dmp":
        return Dmp(**vars(primitive))

    def rollout(
        self,
        times: ArrayLike,
        *,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        start_quat_xyzw: ArrayLike | None = None,
        goal_quat_xyzw: ArrayLike | None = None,
    ) -> Rollout:
        """The whole motion, spread from the first of `times` to the last. The ends default to those shown."""
        phases = _phases(times)
        first = self.start if start is None else checked("start", start, self.start.shape)
        last = self.goal if goal is None else checked("goal", goal, self.goal.shape)
        shape = resample(phases, PHASES, responses(len(self.weights) - 1) @ self.weights)
        progress = minimum_jerk(phases)[:, None]
        positions = first + progress * (last - first) + shape[:, : len(first)]
        if self.start_quat_xyzw is None or self.goal_quat_xyzw is None:
            if start_quat_xyzw is not None or goal_quat_xyzw is not None:
                raise InvalidInput("this primitive was fitted without orientations, so it takes none")
            return Rollout(positions)
        first_quat = _signed_like(self.start_quat_xyzw, "start_quat_xyzw", start_quat_xyzw)
        last_quat = _signed_like(self.goal_quat_xyzw, "goal_quat_xyzw", goal_quat_xyzw)
        turns = (1 - progress) * _turn_from(last_quat, first_quat) + shape[:, len(first) :]
        return Rollout(positions, quaternions.multiply(quaternions.from_rotvec(turns), last_quat))


def fit(times: ArrayLike, positions: ArrayLike, quats_xyzw: ArrayLike | None = None, n_weights: int = 50) -> Dmp:
    """Fits (n,) seconds, (n, d) positions or joint angles and, if given, (n, 4) orientations. Times may be uneven.

    >>> times = np.linspace(0, 2, 100)
    >>> dmp = fit(times, np.column_stack([times, times**2]))
    >>> dmp.rollout(times, goal=[1, 3]).positions[-1].round(6).tolist()
    [1.0, 3.0]
    """
    if not 2 <= n_weights <= MAX_WEIGHTS:
        raise InvalidInput(f"n_weights: expected 2 to {MAX_WEIGHTS}, got {n_weights}")
    phases = _phases(times)
    shown = points = checked("positions", positions, (len(phases), None))
    quat_ends: tuple[Array | None, Array | None] = (None, None)
    if quats_xyzw is not None:
        quats = quaternions.continuous(checked_quats("quats_xyzw", quats_xyzw, (len(phases), 4)))
        quat_ends = (quats[0], quats[-1])
        shown = np.column_stack([points, _turn_from(quats[-1], quats)])
    if not shown.shape[1]:
        raise InvalidInput("positions: expected at least one column")
    shape = resample(PHASES, phases, shown) - shown[0] - minimum_jerk(PHASES)[:, None] * (shown[-1] - shown[0])
    duration = float(np.ptp(np.asarray(times, dtype=np.float64)))
    return Dmp(duration, points[0].copy(), points[-1].copy(), least_squares(n_weights) @ shape, *quat_ends)


def _phases(times: ArrayLike) -> Array:
    seconds = checked_times(times)
    if len(seconds) < 2:
        raise InvalidInput("times: expected at least two samples, got one")
    phases: Array = (seconds - seconds[0]) / (seconds[-1] - seconds[0])
    return phases


def _turn_from(goal: Array, quats: Array) -> Array:
    return quaternions.to_rotvec(quaternions.multiply(quats, quaternions.inverse(goal)))


def _signed_like(shown: Array, name: str, given: ArrayLike | None) -> Array:
    """The given orientation, signed so that the motion turns the way round that was shown."""
    if given is None:
        return shown
    quat = checked_quats(name, given, (4,))
    return quat if quat @ shown >= 0 else -quat

"""The motion of a primitive whose weights are those of Gaussian bases, as stores hold some skills."""

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, minimum_jerk
from showhand.model.primitive import Primitive

PHASES = np.linspace(0, 1, 1001)
_RATE = 12.5


def gaussian_rows(primitive: Primitive, weights: Array) -> Array:
    """At `PHASES`: a minimum-jerk move, plus a forced spring's answer less what is left of it at the end."""
    count, d, progress = len(weights) - 1, len(primitive.start), minimum_jerk(PHASES)[:, None]
    bases = np.exp(-0.5 * ((PHASES[:, None] - np.linspace(0, 1, count)) * (count - 1) / 0.8) ** 2)
    forcing = _RATE**2 * PHASES[1] * bases @ weights[1:] / bases.sum(axis=1, keepdims=True)
    forcing[0] += weights[0]
    answer = np.column_stack([np.convolve(PHASES * np.exp(-_RATE * PHASES), x)[: len(PHASES)] for x in forcing.T])
    answer -= progress * answer[-1]
    positions: Array = primitive.start + progress * (primitive.goal - primitive.start) + answer[:, :d]
    if primitive.start_quat_xyzw is None or (goal := primitive.goal_quat_xyzw) is None:
        return positions
    turn = quaternions.to_rotvec(quaternions.multiply(primitive.start_quat_xyzw, quaternions.inverse(goal)))
    quats = quaternions.multiply(quaternions.from_rotvec((1 - progress) * turn + answer[:, d:]), goal)
    return np.hstack([positions, quats])

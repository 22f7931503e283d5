"""Rigid transforms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from showhand.model import quaternions
from showhand.model.arrays import Array, Indices, checked, checked_quats


@dataclass(frozen=True, eq=False)
class Pose:
    """One frame in another, or a run of them: shapes (3,) and (4,), or (n, 3) and (n, 4). Metres.

    `a_in_world @ b_in_a` is `b_in_world`.
    """

    position: Array
    quat_xyzw: Array

    @staticmethod
    def upright(position: ArrayLike = (0, 0, 0), yaw: float = 0.0) -> "Pose":
        return Pose(np.asarray(position, dtype=np.float64), quaternions.about_z(yaw))

    @staticmethod
    def from_matrix(matrix: Array) -> "Pose":
        return Pose(matrix[..., :3, 3].copy(), quaternions.from_matrix(matrix[..., :3, :3]))

    @property
    def yaw(self) -> float:
        return float(quaternions.yaw(self.quat_xyzw))

    def matrix(self) -> Array:
        matrix = np.zeros((*self.position.shape[:-1], 4, 4))
        matrix[..., :3, :3] = quaternions.to_matrix(self.quat_xyzw)
        matrix[..., :3, 3] = self.position
        matrix[..., 3, 3] = 1
        return matrix

    def apply(self, points: ArrayLike) -> Array:
        """Points of this frame, in its parent."""
        return self.position + quaternions.rotate(self.quat_xyzw, points)

    def inverse(self) -> "Pose":
        back = quaternions.inverse(self.quat_xyzw)
        return Pose(-quaternions.rotate(back, self.position), back)

    def checked(self, name: str) -> "Pose":
        """This pose, if it is a single finite one with a unit quaternion."""
        return Pose(checked(f"{name} position", self.position, (3,)), checked_quats(name, self.quat_xyzw, (4,)))

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(self.apply(other.position), quaternions.multiply(self.quat_xyzw, other.quat_xyzw))

    def __getitem__(self, index: int | slice | Indices) -> "Pose":
        return Pose(self.position[index], self.quat_xyzw[index])

"""Forward and inverse kinematics of an arm with its tool."""

from functools import lru_cache

import numpy as np

from showhand.kinematics import _kernels, urdf
from showhand.kinematics.chains import Chain
from showhand.kinematics.profiles import ArmProfile
from showhand.model.arrays import Array
from showhand.model.errors import NoPlan
from showhand.model.pose import Pose
from showhand.model.scene import Tool

_CLEAR_OF_LIMITS = 0.02
_SETTLING_STEPS = 12
_DRIFT_PER_METRE = 4.0


class OutOfReach(NoPlan):
    def __init__(self, short_by: float) -> None:
        super().__init__(f"about {100 * short_by:.0f} cm out of reach" if short_by >= 0.005 else "out of reach")
        self.short_by = short_by


class Arm:
    def __init__(self, profile: ArmProfile, tool: Tool) -> None:
        self.profile, self.tool = profile, tool
        chain = Chain(urdf.compose(profile, tool).findall("joint"), urdf.TOOL_LINK)
        self.joint_names, self.links, self.origins = chain.joint_names, chain.links, chain.origins
        # The first joint's axis points up the base, or down it.
        self._turning_sense = np.sign(profile.base_in_world.matrix()[:3, 2] @ chain.origins[0, :3, 2])

    def tool_in_world(self, joints: Array) -> Pose:
        """For joint angles of shape (n,) or (m, n)."""
        return Pose.from_matrix(self.tool_matrices(joints))

    def tool_matrices(self, joints: Array) -> Array:
        """The same as matrices, of which only the top three rows are filled."""
        return self._frames(joints)[..., -1, :, :]

    def links_in_world(self, joints: Array) -> dict[str, Pose]:
        """Every link's pose, with the fingers shut."""
        frames = self._frames(joints)
        return {
            name: Pose.from_matrix(frames[..., joint, :, :]) @ in_joint if joint >= 0 else in_joint
            for name, (joint, in_joint) in self.links.items()
        }

    def solve(self, tool_in_world: Pose, near: Array | None = None) -> Array:
        """Joint angles that put the tool at a pose: close to `near`, or else in the posture of home."""
        near = self._facing(tool_in_world.position[None])[0] if near is None else near
        return self.solve_matrix(tool_in_world.matrix(), near)

    def solve_matrix(self, tool_in_world: Array, near: Array) -> Array:
        targets, rests = (np.repeat(each[None], _SETTLING_STEPS, axis=0) for each in (tool_in_world, near))
        joints, errors = self._follow(targets, near, rests, np.full(_SETTLING_STEPS, 0.3))
        _require_reached(errors[-1:])
        solution: Array = joints[-1]
        return solution

    def follow(self, path_in_world: Pose, start: Array) -> Array:
        """(m, n) joint angles that take the tool along a finely sampled path, from `start`."""
        travelled = np.linalg.norm(np.diff(path_in_world.position, axis=0, prepend=path_in_world.position[:1]), axis=1)
        # Drifting back toward home keeps a long path from winding the elbow into a limit.
        rests, pulls = self._facing(path_in_world.position), np.minimum(_DRIFT_PER_METRE * travelled, 0.1)
        joints, errors = self._follow(path_in_world.matrix(), start, rests, pulls)
        _require_reached(errors)
        if np.abs(np.diff(joints, axis=0, prepend=start[None])).max() > 0.35:
            raise OutOfReach(0.0)
        return joints

    def _facing(self, points: Array) -> Array:
        """The posture of home, turned toward each point."""
        x, y, _ = self.profile.base_in_world.inverse().apply(points).T
        postures = np.tile(self.profile.home, (len(points), 1))
        postures[:, 0] += self._turning_sense * np.unwrap(np.arctan2(y, x))
        return postures

    def _frames(self, joints: Array) -> Array:
        rows = np.array(joints, dtype=np.float64, order="C", ndmin=2)
        assert rows.shape[1] == len(self.joint_names), "the compiled code does not check its bounds"
        frames = np.zeros((len(rows), len(self.origins), 4, 4))
        _kernels.forward(self.origins, rows, frames)
        return frames if joints.ndim == 2 else frames[0]

    def _follow(self, targets: Array, start: Array, rests: Array, pulls: Array) -> tuple[Array, Array]:
        bounds = np.array([self.profile.lower + _CLEAR_OF_LIMITS, self.profile.upper - _CLEAR_OF_LIMITS])
        joints, errors = np.empty((len(targets), len(self.joint_names))), np.empty((len(targets), 6))
        joints[0] = start
        _kernels.follow(self.origins, bounds, targets, rests, pulls, joints, errors)
        return joints, errors


@lru_cache(maxsize=32)
def arm_with(profile: ArmProfile, tool: Tool) -> Arm:
    return Arm(profile, tool)


def _require_reached(errors: Array) -> None:
    if np.abs(errors).max() > 1e-4:
        raise OutOfReach(float(np.linalg.norm(errors[:, :3], axis=1).max()))

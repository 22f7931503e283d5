"""The checks that every motion passes before the arm moves, and its form for the servo."""

from collections.abc import Sequence

import numpy as np

from showhand.kinematics.arm import Arm
from showhand.kinematics.profiles import ArmProfile
from showhand.kinematics.timing import shares_of_limits, spline_of
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput, Refused
from showhand.model.plan import Motion
from showhand.model.scene import ToolKind
from showhand.model.skill import Grip

START_WITHIN = 0.005
"""Radians by which a motion's start may differ from where the arm is. The servo blends that away."""
_SHORTEST_SECONDS = 0.2


def check_motions(motions: Sequence[Motion], arm: Arm, joints_now: Array) -> None:
    profile, at = arm.profile, joints_now
    for number, motion in enumerate(motions, 1):
        if motion.joints.shape[1] != len(at):
            raise InvalidInput(
                f"motion {number}: the {profile.name} has {len(at)} joints, got {motion.joints.shape[1]}"
            )
        if motion.then is not Grip.KEEP and arm.tool.kind is not ToolKind.GRIPPER:
            raise InvalidInput(f"motion {number}: a {arm.tool.kind} has no fingers to {motion.then}")
        if (jump := np.abs(motion.joints[0] - at)).max() > START_WITHIN:
            raise Refused(f"motion {number} starts {jump.max():.3f} rad from where joint {jump.argmax() + 1} will be")
        spline = spline_of(motion)
        swept = spline(np.union1d(spline.x, np.arange(0, motion.duration, 0.005)))
        if (outside := ((swept < profile.lower) | (swept > profile.upper)).any(axis=0)).any():
            raise InvalidInput(f"motion {number} takes joint {outside.argmax() + 1} past its position limit")
        for limit, shares in zip(("velocity", "acceleration", "jerk"), shares_of_limits(motion, profile), strict=True):
            if not shares.max() <= 1:
                joint = shares.argmax() + 1
                raise InvalidInput(f"motion {number} takes joint {joint} to {shares.max():.0%} of its {limit} limit")
        at = motion.joints[-1]


def for_servo(motion: Motion, profile: ArmProfile, rate_hz: int) -> tuple[Array, Array, float]:
    """Joint angles and velocities for each tick, and the ticks over which to brake with the acceleration left over."""
    spline = spline_of(motion)
    ticks = np.arange(int(np.ceil(max(motion.duration, _SHORTEST_SECONDS) * rate_hz)) + 1)
    times = np.minimum(ticks / rate_hz, spline.x[-1])
    velocities = spline(times, 1)
    spare = np.maximum(0.9 * profile.acceleration - np.abs(spline(times, 2)), 0.1 * profile.acceleration)
    return spline(times), velocities, max(1.0, float((np.abs(velocities) / spare).max()) * rate_hz)

"""The ways in which a scoop's skill can be laid into a world, the best first, and whether one works."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from showhand.kinematics.arm import Arm
from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.planning.actions import Action
from showhand.planning.anchors import bearing, equivalent_yaws
from showhand.planning.misfit import Misfit, Stage
from showhand.planning.tool_paths import Way, inner, moved, shown
from showhand.predicates import Tracker, geometry, state_of

_MARGIN = 0.002
_DEEPER = (0.005, 0.009, 0.014, 0.024)
_DIP_MARGIN = 0.004
"""A scoop's motion must still work this much higher, as the container's pose is only an estimate."""


def ways(action: Action, world: World, arm: Arm) -> Iterator[Way]:
    """At each heading: the motion as shown, then only its inner part, then deeper."""
    skill, thing = action.skill, world.scene[action.anchor]
    whole, part = shown(skill), inner(shown(skill))
    # A mounted tool points the way that the arm does.
    swing = bearing(thing.top_in_world, arm.profile.base_in_world) - skill.bearing
    for yaw in equivalent_yaws(thing, skill.heading + swing - skill.key_in_anchor.yaw):
        key = Pose.upright(thing.top_in_world, yaw) @ skill.key_in_anchor
        for strokes, depth in ((whole, 0.0), *((part, depth) for depth in (0.0, *_DEEPER))):
            yield Way(moved(Pose.upright([0, 0, -depth]) @ key, strokes), _MARGIN)


def rehearse(action: Action, work: Sequence[Motion], before: World, arm: Arm) -> list[World]:
    """The world at the start of each motion and after the last, as the tracker would see it."""
    paths = [arm.tool_in_world(motion.joints) for motion in work]
    for rise in (_DIP_MARGIN, 0.0):
        tracker, worlds = Tracker(before), [before]
        for motion, path in zip(work, paths, strict=True):
            positions = path.position + np.array([0, 0, rise])
            tracker.update(Trajectory(motion.times, positions, path.quat_xyzw))
            worlds.append(replace(tracker.world, joints=motion.joints[-1]))
        if worlds[-1].scene.objects == before.scene.objects and not before.load and action.effects.gains:
            left = sum(before.scene[action.anchor].contents.values())
            raise Misfit(
                Stage.ROOM, f"the scoop cannot dip under the {left} scoopfuls that are left in {action.anchor}"
            )
        action.require_effects(state_of(before), state_of(worlds[-1]))
    for gain in action.effects.gains:
        container = worlds[-1].scene[gain.container]
        if gain.scoops > 0 and geometry.surface_height(container, arm.tool) > container.top_in_world[2]:
            raise Misfit(Stage.OUTCOME, f"{container.name} would overflow")
    return worlds

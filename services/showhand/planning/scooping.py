"""The ways to lay a scoop's skill into a world, those with room for error first, and whether one works."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from showhand.kinematics.arm import Arm, OutOfReach
from showhand.kinematics.collision import Obstacles
from showhand.model import quaternions
from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.scene import WALL, SceneObject, Tool
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.planning.actions import Action
from showhand.planning.anchors import bearing, equivalent_yaws
from showhand.planning.misfit import Misfit, Stage
from showhand.planning.tool_paths import Stroke, Way, inner, moved, shown
from showhand.predicates import Tracker, geometry, state_of
from showhand.predicates.surfaces import surface_if_wider

_BERTHS = (0.04, 0.025, 0.012, 0.0)
"""From the other objects. A tall one's height may be wrong by more than a container leaves room for."""
_MARGINS = (0.02, 0.012, 0.007, 0.002)
"""From everything, the container's own floor and wall too. Each costs a collision model, so there are few."""
_OFF_THE_MARGIN = 0.0015
"""For the smoothing of the joints' path."""
_DIP_MARGIN = 0.004
"""A scoop's motion must still work this much higher, as the container's pose is only an estimate."""
_SIZE_DOUBT = 0.12
"""The share by which a dip allows for a described size being wrong."""
_MOST_SURFACE_DOUBT, _MOST_FLOOR_DOUBT = 0.02, 0.008
_RESERVE = 0.02
"""How much deeper than it must a dip goes where there is room, so that the same motion serves as the surface sinks."""


def ways(action: Action, world: World, arm: Arm) -> Iterator[Way]:
    """Those that keep furthest from other objects, and then from the container, and then those most as shown."""
    skill, thing = action.skill, world.scene[action.anchor]
    variants = shown(skill), inner(shown(skill))
    # A mounted tool points the way that the arm does.
    swing = bearing(thing.top_in_world, arm.profile.base_in_world) - skill.bearing
    yaws = equivalent_yaws(thing, skill.heading + swing - skill.key_in_anchor.yaw)
    others = replace(world.scene, objects=tuple(other for other in world.scene.objects if other.name != thing.name))
    around = cache(lambda berth: Obstacles(arm, others, berth, table=False))

    def laid_out(yaw: float, variant: int, rise: float) -> list[Stroke]:
        return moved(
            Pose.upright(thing.above_bottom(thing.height + rise), yaw) @ skill.key_in_anchor, variants[variant]
        )

    @cache
    def berth_of(yaw: float, variant: int, rise: float) -> float:
        path = _joined(stroke.poses for stroke in laid_out(yaw, variant, rise))
        try:
            joints = arm.follow(path, arm.solve(path[0]))
        except OutOfReach:
            return 0.0
        return next((berth for berth in _BERTHS[:-1] if around(berth).clear(joints)), 0.0)

    as_shown = _joined(stroke.poses for stroke in laid_out(0.0, 0, 0.0))
    dips = _dips(action, world)
    levels = [(m, rise) for m in _MARGINS for rise in (_rises(thing, arm.tool, as_shown, m) if dips else [0.0])]
    for berth, (margin, rise), yaw, variant in product(_BERTHS, levels, yaws, range(len(variants))):
        # The levels differ too little for each to need a berth of its own.
        if (berth or margin < _BERTHS[-2]) and berth_of(yaw, variant, levels[0][1]) == berth:
            yield Way(laid_out(yaw, variant, rise), margin)


def rehearse(action: Action, work: Sequence[Motion], before: World, arm: Arm) -> list[World]:
    """The world at the start of each motion and after the last, as the tracker would see it."""
    paths = [arm.tool_in_world(motion.joints) for motion in work]
    if _dips(action, before) and not action.skill.beside:  # one that is kept as taught cannot go deeper
        _require_deep(before.scene[action.anchor], arm.tool, _joined(paths))
    tracker, worlds = Tracker(before), [before]
    for motion, path in zip(work, paths, strict=True):
        tracker.update(Trajectory(motion.times, path.position, path.quat_xyzw))
        worlds.append(replace(tracker.world, joints=motion.joints[-1]))
    action.require_effects(state_of(before), state_of(worlds[-1]))
    for gain in action.effects.gains:
        container = worlds[-1].scene[gain.container]
        if gain.scoops > 0 and geometry.surface_height(container, arm.tool) > container.top_in_world[2]:
            raise Misfit(Stage.OUTCOME, f"{container.name} would overflow")
    return worlds


def _dips(action: Action, world: World) -> bool:
    return not world.load and any(gain.container == action.anchor and gain.scoops < 0 for gain in action.effects.gains)


def _joined(paths: Iterable[Pose]) -> Pose:
    positions, quats = zip(*((path.position, path.quat_xyzw) for path in paths), strict=True)
    return Pose(np.vstack(positions), np.vstack(quats))


def _rises(container: SceneObject, tool: Tool, path_in_world: Pose, margin: float) -> list[float]:
    """By how much to lift a dip, so that it is between the floor and the lowest that the surface may be.

    Both are measured from the container's bottom. What was shown is tied to its rim, whose height is less sure.
    """
    least = margin + _OFF_THE_MARGIN - _above_floor(container, tool, path_in_world)
    most = _sure_level(container, tool) - _OFF_THE_MARGIN - float(path_in_world.position[:, 2].min())
    best = max(least, min(0.0, most - _RESERVE))
    if margin > _MARGINS[-1]:
        return [best] if best + margin / 2 <= most else []
    return [best, min(0.0, most)] if best < min(0.0, most) else [best]


def _require_deep(container: SceneObject, tool: Tool, path_in_world: Pose) -> None:
    """A dip that can go no deeper need only pass under the surface as described."""
    deepest = _above_floor(container, tool, path_in_world) < _MARGINS[-1] + 2 * _OFF_THE_MARGIN
    level = surface_if_wider(container, tool, 0.0) - _DIP_MARGIN if deepest else _sure_level(container, tool)
    if path_in_world.position[:, 2].min() > level:
        left = sum(container.contents.values())
        raise Misfit(Stage.ROOM, f"the scoop cannot dip under the {left} scoopfuls that are left in {container.name}")


def _sure_level(container: SceneObject, tool: Tool) -> float:
    described, lowest = (surface_if_wider(container, tool, by) for by in (0.0, _SIZE_DOUBT * container.radius))
    return max(lowest, described - _MOST_SURFACE_DOUBT) - _floor_doubt(container) - _DIP_MARGIN


def _floor_doubt(container: SceneObject) -> float:
    """The table's height is known. That of anything else on which a container stands is only described."""
    return min(_SIZE_DOUBT * abs(float(container.pose_in_world.position[2])), _MOST_FLOOR_DOUBT)


def _above_floor(container: SceneObject, tool: Tool, path_in_world: Pose) -> float:
    """Of the lowest point that the cup reaches, over the highest that the floor may be."""
    tilt = quaternions.tilt(path_in_world.quat_xyzw)
    lowest = path_in_world.position[:, 2] - tool.depth * np.maximum(np.cos(tilt), 0) - tool.radius * np.sin(tilt)
    return float(lowest.min() - container.above_bottom(WALL)[2]) - _floor_doubt(container)

"""The ways in which a gripper's skill can be laid into a world, the best first, and whether one works."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from showhand.kinematics.arm import Arm
from showhand.model import quaternions
from showhand.model.arrays import minimum_jerk
from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, TABLE, WALL, SceneObject, Shape
from showhand.model.skill import Grip, Skill
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.planning import placements
from showhand.planning.actions import Action
from showhand.planning.anchors import FINGERTIP_ROOM, GRASP_DEPTH, THINNEST, anchor_point, equivalent_yaws
from showhand.planning.misfit import Misfit, Stage
from showhand.planning.tool_paths import WORKING_MARGIN, Stroke, Way, inner, moved, shown
from showhand.predicates import Tracker, geometry, state_of

WIDEST = GRIPPER_OPENING - 3 * WORKING_MARGIN
_SET_DOWN_GAP = 0.0005
_SLANT_UNMEANT = np.radians(45)
_SAFELY_INSIDE = 0.008
_DROP_STEP = 0.012


def ways(action: Action, world: World, arm: Arm, random: np.random.Generator, count: int) -> Iterator[Way]:
    """`count` says how many things the plan will still put on this action's place, this one included."""
    skill = action.skill
    if action.sets_down:
        keys = _places(action, world, arm, random, count)
    else:
        thing = world.scene[action.anchor]
        point = anchor_point(thing, skill.does(Grip.CLOSE))
        yaws = equivalent_yaws(thing, skill.heading - skill.key_in_anchor.yaw)
        keys = ((yaw, Pose.upright(point, yaw) @ skill.key_in_anchor) for yaw in yaws)
        if skill.does(Grip.CLOSE):
            keys = ((yaw, _on_the_object(key, thing)) for yaw, key in keys)
    for choice, key in keys:
        for variant in _variants(skill):
            yield Way(_laid_out(skill, variant, key, world), WORKING_MARGIN, choice, key)


def rehearse(action: Action, work: Sequence[Motion], before: World, arm: Arm) -> list[World]:
    """The world at the start of each motion and after the last, as the tracker would see it."""
    worlds = [before]
    for motion in work:
        world, joints = worlds[-1], motion.joints[[-1, -1]]
        tool, gaps = arm.tool_in_world(joints), np.full(2, world.finger_gap)
        if motion.then is Grip.OPEN:
            gaps[1] = GRIPPER_OPENING
        elif motion.then is Grip.CLOSE:
            gaps[1] = _grasped_width(world, tool[1])
        tracker = Tracker(world)
        tracker.update(Trajectory(np.arange(2.0), tool.position, tool.quat_xyzw, gaps, joints, arm.joint_names))
        worlds.append(_settled(tracker.world, world.held) if world.held and not tracker.world.held else tracker.world)
    action.require_effects(state_of(before), state_of(worlds[-1]))
    return worlds


def _places(
    action: Action, world: World, arm: Arm, random: np.random.Generator, count: int
) -> Iterator[tuple[object, Pose]]:
    """Key frames at the bottom of what is put down, each with a name for its point."""
    skill, scene, held = action.skill, world.scene, world.scene[world.held]
    if action.anchor == TABLE:
        points = list(placements.on_table(held, scene, arm.profile, random))
        if not points:
            raise Misfit(Stage.ROOM, "there is no free place on the table")
        for turn in (0, np.pi / 2):
            yield from ((k, Pose.upright(point, skill.heading + turn)) for k, point in enumerate(points))
        return
    place = scene[action.anchor]
    if place.shape is Shape.SPOT and not geometry.has_footing(place.top_in_world, scene):
        raise Misfit(Stage.OUTCOME, f"there is no surface at {place.name} to set anything on")
    keys = [_as_shown(skill, place, yaw) for yaw in equivalent_yaws(place, skill.heading - skill.key_in_anchor.yaw)]
    keys.sort(key=lambda key: _crosswise(place, held, key.yaw, world))
    heights = [place.top_in_world[2]]
    if any(fact.predicate == "in" for fact in action.effects.adds):
        # It is stood on the floor if the hand fits in. It is never dropped from higher than was shown.
        floor = place.above_bottom(WALL)[2]
        fall = max(0.0, place.top_in_world[2] + skill.key_in_anchor.position[2] - floor)
        heights = list(floor + np.linspace(0, fall, 1 + min(round(fall / _DROP_STEP), 10)))
    if placements.is_roomy(place, held):
        crossing = [key for key in keys if abs(np.cos(key.yaw - keys[0].yaw)) < 0.01]
        for key in (keys[0], *crossing[:1]):
            for point in placements.on_place(place, world, arm.profile, key, count):
                yield from ((tuple(point.round(2)), Pose.upright([*point[:2], z], key.yaw)) for z in heights)
    for height in heights:
        yield from (("as shown", Pose.upright([*key.position[:2], height], key.yaw)) for key in keys)


def _on_the_object(grasp: Pose, thing: SceneObject) -> Pose:
    """A grasp that was shown on a larger object, brought back to where the fingers hold this one."""
    x, y, z = grasp.position
    if geometry.beyond_outline(thing, grasp.position) > -_SAFELY_INSIDE:
        x, y, _ = thing.pose_in_world.position
    lowest, highest = (thing.above_bottom(height)[2] for height in (FINGERTIP_ROOM, thing.height - _SAFELY_INSIDE))
    return Pose(np.array([x, y, max(min(z, highest), lowest)]), grasp.quat_xyzw)


def _as_shown(skill: Skill, place: SceneObject, yaw: float) -> Pose:
    """At the place's centre if the offset that was shown would leave it, or if it only marks a point."""
    key = Pose.upright(place.top_in_world, yaw) @ skill.key_in_anchor
    if place.shape is Shape.SPOT or geometry.beyond_outline(place, key.position) > -_SAFELY_INSIDE:
        return Pose.upright(place.top_in_world, key.yaw)
    return key


def _crosswise(place: SceneObject, held: SceneObject, heading: float, world: World) -> bool:
    """Whether an oblong thing would overhang an oblong support for lying across it."""
    if place.shape is not Shape.BOX or held.shape is not Shape.BOX:
        return False
    turn = placements.yaw_at(heading, world)
    sides = held.size[:2] if abs(np.cos(turn - place.pose_in_world.yaw)) > np.sqrt(0.5) else held.size[1::-1]
    overhang, otherwise = (np.maximum(each - place.size[:2], 0).sum() for each in (sides, sides[::-1]))
    return bool(overhang > otherwise + 0.005)


def _laid_out(skill: Skill, variant: list[Stroke], key_in_world: Pose, world: World) -> list[Stroke]:
    """A variant's strokes in the world.

    Fingers close level with each other, as slanted ones would tip the object. What is put down lands upright on the
    key, however it is held.
    """
    righting = quaternions.IDENTITY
    if skill.does(Grip.CLOSE):
        tool = key_in_world @ _pose_at(Grip.CLOSE, variant)
        across = quaternions.rotate(tool.quat_xyzw, [0, 1, 0])
        if abs(across[2]) < np.sin(_SLANT_UNMEANT):
            righting = quaternions.turning(across, across * [1, 1, 0])
    elif skill.does(Grip.OPEN) and world.held:
        tool, held_in_tool = key_in_world @ _pose_at(Grip.OPEN, variant), world.held_in_tool
        carried = (tool @ held_in_tool).quat_xyzw
        righting = quaternions.multiply(quaternions.about_z(quaternions.yaw(carried)), quaternions.inverse(carried))
        bottom = Pose(tool.position, quaternions.multiply(righting, tool.quat_xyzw)).apply(held_in_tool.position)
        shift = key_in_world.position + np.array([0, 0, _SET_DOWN_GAP]) - bottom
        key_in_world = Pose(key_in_world.position + shift, key_in_world.quat_xyzw)
    return [
        replace(stroke, poses=Pose(stroke.poses.position, quaternions.multiply(righting, stroke.poses.quat_xyzw)))
        for stroke in moved(key_in_world, variant)
    ]


@lru_cache(maxsize=64)
def _variants(skill: Skill) -> list[list[Stroke]]:
    """In the key frame: the motion as shown, then straighter, then only the inner part of each."""
    whole, part = shown(skill), inner(shown(skill))
    return [whole, _straightened(whole), part, _straightened(part)]


def _pose_at(grip: Grip, strokes: list[Stroke]) -> Pose:
    return next(stroke for stroke in strokes if stroke.then is grip).poses[-1]


def _straightened(strokes: list[Stroke]) -> list[Stroke]:
    """Straight up and down, without turning, while the fingers are beside the object."""
    key, straight = strokes[0].poses[-1], []
    for stroke in strokes:
        position, quats = stroke.poses.position, stroke.poses.quat_xyzw
        freedom = minimum_jerk(np.clip((position[:, 2:] - 1.75 * GRASP_DEPTH) / 0.04, 0, 1))
        aligned = quaternions.continuing(key.quat_xyzw, quats)
        turned = quaternions.normalized(key.quat_xyzw + freedom * (aligned - key.quat_xyzw))
        straight.append(replace(stroke, poses=Pose(np.hstack([position[:, :2] * freedom, position[:, 2:]]), turned)))
    return straight


def _grasped_width(world: World, tool: Pose) -> float:
    loose = [thing for thing in world.scene.objects if thing.movable]
    thing = min(loose, key=lambda thing: geometry.gap_to(thing, tool.position))
    if (width := geometry.width_between_fingers(thing, tool)) > WIDEST:
        raise Misfit(Stage.EFFECT, f"{thing.name} is {100 * width:.1f} cm wide, too wide for the gripper")
    if thing.height < THINNEST:
        raise Misfit(Stage.EFFECT, f"{thing.name} is {1000 * thing.height:.1f} mm high, too thin for the fingers")
    return width


def _settled(world: World, name: str) -> World:
    """With what was let go standing on the surface beneath it."""
    thing = world.scene[name]
    x, y, z = thing.pose_in_world.position
    surfaces = geometry.surfaces_at(
        thing.pose_in_world.position, [t for t in world.scene.objects if t is not thing], thing.radius
    )
    below = max(height for height in surfaces if height <= max(z, 0) + 0.005)
    return replace(world, scene=world.scene.updated(thing.at(Pose.upright([x, y, below], thing.pose_in_world.yaw))))

"""The ways in which a skill's motion can be laid into a world, the one most like what was shown first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from showhand.dmp import Dmp
from showhand.kinematics.timing import KNOT_SECONDS
from showhand.model import quaternions
from showhand.model.arrays import Array, minimum_jerk
from showhand.model.pose import Pose
from showhand.model.scene import TABLE, ToolKind
from showhand.model.skill import Grip, Skill
from showhand.model.world import World
from showhand.planning.anchors import GRASP_DEPTH, anchor_point, bearing, equivalent_yaws

_SET_DOWN_GAP = 0.0005
_CLOSE_IN = 0.11
"""What is kept of a motion, around its key, where its outer part does not fit."""
_ROOM_ON_TABLE = 0.07
_SLANT_UNMEANT = np.radians(45)


@dataclass(frozen=True, eq=False)
class Stroke:
    times: Array
    poses: Pose
    then: Grip


@dataclass(frozen=True, eq=False)
class Way:
    """One way of doing an action."""

    strokes: list[Stroke]
    """In the world."""
    margin: float
    """Metres that it must keep from everything."""


def distance_from(key: Pose, poses: Pose) -> Array:
    """Metres, with each radian of turning counted as a tenth of one."""
    apart: Array = np.linalg.norm(poses.position - key.position, axis=-1)
    return apart + 0.1 * quaternions.angle_between(poses.quat_xyzw, key.quat_xyzw)


def key_frames(skill: Skill, anchor: str, world: World, base: Pose, random: np.random.Generator) -> Iterator[Pose]:
    """Where in the world the skill could take effect."""
    thing = None if anchor == TABLE else world.scene[anchor]
    for point in _free_places(world, base, random) if thing is None else [anchor_point(thing, skill.does(Grip.CLOSE))]:
        # A gripper turns freely about the vertical. A mounted tool points the way that the arm does.
        swing = bearing(point, base) - skill.bearing if skill.tool is ToolKind.SCOOP else 0.0
        for yaw in equivalent_yaws(thing, skill.heading + swing - skill.key_in_anchor.yaw)[: 10 if thing else 1]:
            yield Pose.upright(point, yaw) @ skill.key_in_anchor


def laid_out(skill: Skill, variant: list[Stroke], key_in_world: Pose, world: World) -> list[Stroke]:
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
        tool = key_in_world @ _pose_at(Grip.OPEN, variant)
        carried = (tool @ world.held_in_tool).quat_xyzw
        righting = quaternions.multiply(quaternions.about_z(quaternions.yaw(carried)), quaternions.inverse(carried))
        bottom = Pose(tool.position, quaternions.multiply(righting, tool.quat_xyzw)).apply(world.held_in_tool.position)
        shift = key_in_world.position + np.array([0, 0, _SET_DOWN_GAP]) - bottom
        key_in_world = Pose(key_in_world.position + shift, key_in_world.quat_xyzw)
    placed = [key_in_world @ stroke.poses for stroke in variant]
    return [
        replace(stroke, poses=Pose(poses.position, quaternions.multiply(righting, poses.quat_xyzw)))
        for stroke, poses in zip(variant, placed, strict=True)
    ]


@lru_cache(maxsize=64)
def shown(skill: Skill) -> list[Stroke]:
    """The skill's motion in its key frame."""
    strokes = []
    for phase in skill.phases:
        times = np.linspace(0, phase.primitive.duration, max(4, round(phase.primitive.duration / KNOT_SECONDS)))
        rollout = Dmp.of(phase.primitive).rollout(times)
        assert rollout.quats_xyzw is not None
        if skill.tool is ToolKind.GRIPPER:
            # A hand may sag below where it finally grips. The arm would press on the table there.
            rollout.positions[:, 2] = np.maximum(rollout.positions[:, 2], 0)
        strokes.append(Stroke(times, Pose(rollout.positions, rollout.quats_xyzw), phase.then))
    return strokes


def moved(frame: Pose, strokes: list[Stroke]) -> list[Stroke]:
    return [replace(stroke, poses=frame @ stroke.poses) for stroke in strokes]


@lru_cache(maxsize=64)
def variants(skill: Skill) -> list[list[Stroke]]:
    whole, part = shown(skill), inner(shown(skill))
    return [whole, _straightened(whole), part, _straightened(part)]


def _pose_at(grip: Grip, strokes: list[Stroke]) -> Pose:
    return next(stroke for stroke in strokes if stroke.then is grip).poses[-1]


def inner(strokes: list[Stroke]) -> list[Stroke]:
    path = strokes[0].poses
    key = path[int(np.linalg.norm(path.position, axis=1).argmin())]
    trimmed = list(strokes)
    for end in (0, -1):
        stroke = trimmed[end]
        near = np.flatnonzero(distance_from(key, stroke.poses) < _CLOSE_IN)
        if len(near) >= 4:
            kept = slice(near[0], None) if end == 0 else slice(near[-1] + 1)
            trimmed[end] = Stroke(stroke.times[kept], stroke.poses[kept], stroke.then)
    return trimmed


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


def _free_places(world: World, base: Pose, random: np.random.Generator) -> list[Array]:
    """Points on the table with room for what is held, those nearest to it first."""
    reach, turn = random.uniform(0.35, 0.6, 200), random.uniform(-1.5, 1.5, 200)
    points = base.apply(np.column_stack([reach * np.cos(turn), reach * np.sin(turn), 0 * turn])) * [1, 1, 0]
    if not world.held:
        return list(points[:8])
    held = world.scene[world.held]
    for thing in world.scene.objects:
        if thing is not held:
            apart = np.linalg.norm((points - thing.pose_in_world.position)[:, :2], axis=1)
            points = points[apart > thing.radius + held.radius + _ROOM_ON_TABLE]
    return list(points[np.argsort(np.linalg.norm(points - held.pose_in_world.position, axis=1))[:8]])

"""Measurements of tools and objects, from which the predicates are decided."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, Mask
from showhand.model.pose import Pose
from showhand.model.scene import WALL, Scene, SceneObject, Shape, Tool
from showhand.model.world import World

LEVEL_WITHIN = np.radians(15)
_FOOTING_WITHIN = 0.004


def beyond_outline(thing: SceneObject, points: Array) -> Array:
    """How far each point lies outside the object's outline, seen from above. Negative inside."""
    pose = thing.pose_in_world
    x, y = points[..., 0] - pose.position[0], points[..., 1] - pose.position[1]
    if thing.shape is Shape.BOX:
        cos, sin = math.cos(yaw := pose.yaw), math.sin(yaw)
        beyond: Array = np.maximum(
            abs(cos * x + sin * y) - thing.size[0] / 2, abs(cos * y - sin * x) - thing.size[1] / 2
        )
    else:
        beyond = np.hypot(x, y) - thing.radius
    return beyond


def gap_to(thing: SceneObject, point: Array) -> float:
    """How far a point lies outside the object, taken as solid. Negative inside."""
    above_middle = point[2] - thing.pose_in_world.position[2] - thing.height / 2
    return float(max(beyond_outline(thing, point), abs(above_middle) - thing.height / 2))


def has_footing(point: Array, scene: Scene) -> bool:
    """Whether the table, an object's top or a container's floor is at this point, so that something can stand there."""
    return any(abs(point[2] - height) < _FOOTING_WITHIN for height in surfaces_at(point, scene.objects))


def surfaces_at(point: Array, things: Iterable[SceneObject], radius: float = 0.0) -> list[float]:
    """The heights at which an object of this radius could stand, over or under a point."""
    heights = [
        float(thing.seat_for(radius)[2])
        for thing in things
        if thing.shape is not Shape.SPOT and beyond_outline(thing, point) < 0
    ]
    return [0.0, *heights]


def surface_height(container: SceneObject, tool: Tool) -> float:
    """Where the loose material in a container reaches, in the world."""
    rise_per_scoop = tool.depth * (tool.radius / (container.radius - WALL)) ** 2
    return float(container.pose_in_world.position[2]) + WALL + rise_per_scoop * sum(container.contents.values())


def scooped_from(contents: Mapping[str, int]) -> str:
    """A scoop takes what there is most of."""
    return max(sorted(contents), key=contents.__getitem__)


def dipped_in(container: SceneObject, tool: Tool, tool_in_world: Pose) -> Mask:
    below: Mask = tool_in_world.position[..., 2] < surface_height(container, tool)
    return below & (beyond_outline(container, tool_in_world.position) < -WALL)


def tilt(world: World, tool_in_world: Pose) -> Array:
    """Radians from upright of what the tool holds or, if it holds no object, from pointing down of the tool."""
    up_in_tool = quaternions.rotate(world.held_in_tool.quat_xyzw, [0, 0, 1]) if world.held else [0, 0, -1]
    return quaternions.tilt(tool_in_world.quat_xyzw, up_in_tool)


def stays_level(world: World, tool_in_world: Pose, within: float = LEVEL_WITHIN) -> bool:
    return bool((tilt(world, tool_in_world) < within).all())


def tilt_allowed(world: World, tool_in_world: Pose) -> float:
    """For a load that must stay level from here on. One that is tilted already may get hardly worse."""
    return max(float(LEVEL_WITHIN), float(tilt(world, tool_in_world)) + 0.02)


def container_under_lip(scene: Scene, tool_in_world: Pose) -> SceneObject | None:
    """The highest container beneath the lowest point of a tipped scoop's rim."""
    down_in_tool = quaternions.rotate(quaternions.inverse(tool_in_world.quat_xyzw), [0, 0, -1]) * [1, 1, 0]
    lip = tool_in_world.apply(scene.tool.radius * down_in_tool / max(float(np.linalg.norm(down_in_tool)), 1e-9))
    beneath = [
        thing
        for thing in scene.objects
        if thing.shape is Shape.CONTAINER
        and beyond_outline(thing, lip) < -WALL
        and thing.pose_in_world.position[2] < lip[2]
    ]
    return max(beneath, key=lambda thing: thing.top_in_world[2], default=None)


def width_between_fingers(thing: SceneObject, tool_in_world: Pose) -> float:
    if thing.shape is not Shape.BOX:
        return float(thing.size[0])
    across = quaternions.rotate((thing.pose_in_world.inverse() @ tool_in_world).quat_xyzw, [0, 1, 0])
    # The fingers square a box up as they close, so what counts is the side that they face.
    return float(thing.size[np.argmax(np.abs(across))])

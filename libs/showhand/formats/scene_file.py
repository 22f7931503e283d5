"""Scene files. docs/scenes.md describes them."""

import re
from itertools import cycle
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from showhand.formats.document import Document, Entry
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.scene import MAX_OBJECTS, NAME, SPOT_RADIUS, WALL, Scene, SceneObject, Shape, Tool, ToolKind
from showhand.predicates.geometry import beyond_outline, surface_height

_COLORS = ("#d9822b", "#3f7fbf", "#4f9d69", "#c4504f", "#8a6bbe", "#b59a3b")
_SIZE_KEYS = {
    Shape.BOX: {"size"},
    Shape.CYLINDER: {"radius", "height"},
    Shape.CONTAINER: {"radius", "height"},
    Shape.SPOT: {"radius"},
}
_SLACK = 0.001
_BASE_RADIUS, _BASE_HEIGHT, _PLATE_HEIGHT = 0.05, 0.15, 0.03
"""The room that any arm's base takes, and the thickest plate that may lie under it."""


def _name(text: str) -> str:
    if not re.fullmatch(NAME, text) or len(text) > 64:
        raise ValueError("a name is up to 64 letters, digits, _ and -, and begins with a letter")
    return text


Name = Annotated[str, AfterValidator(_name)]
AnyCase = BeforeValidator(lambda text: text.lower() if isinstance(text, str) else text)
Length = Annotated[float, Field(gt=0)]


class ToolEntry(Entry):
    kind: Annotated[ToolKind, AnyCase] = ToolKind.GRIPPER
    radius: Length = Tool.radius
    depth: Length = Tool.depth
    length: Length = Tool.length


class ObjectEntry(Entry):
    shape: Annotated[Shape, AnyCase]
    kind: Name | None = None
    size: Annotated[list[Length], Field(min_length=3, max_length=3)] | None = None
    radius: Length | None = None
    height: Length | None = None
    position: Annotated[list[float], Field(min_length=2, max_length=3)] | None = None
    on: str | None = None
    yaw_deg: float = 0.0
    fixed: bool = False
    mass: Length = SceneObject.mass
    color: str | None = None
    contents: dict[Name, Annotated[int, Field(ge=0)]] = Field(default_factory=dict)
    inside: str | None = Field(None, alias="in")


def _tool_entry(given: Any) -> Any:
    return {"kind": given} if isinstance(given, str) else given


class SceneEntry(Entry):
    name: str = ""
    tool: Annotated[ToolEntry, BeforeValidator(_tool_entry)] = ToolEntry()
    objects: Annotated[dict[Name, ObjectEntry], Field(min_length=1, max_length=MAX_OBJECTS)]


def scene_in(document: Document, *keys: str) -> Scene:
    entry = document.parse(SceneEntry, *keys)
    with document.at(*keys, "tool"):
        scene = Scene(entry.name or document.path.stem, Tool(**entry.tool.model_dump()))
    for (name, described), color in zip(entry.objects.items(), cycle(_COLORS)):
        with document.at(*keys, "objects", name):
            if sum(way is not None for way in (described.position, described.on, described.inside)) != 1:
                raise InvalidInput("expected either a position, or 'on' or 'in' with an object listed earlier")
            require_room(thing := build_object(name, described, scene, color), scene)
            scene = scene.updated(thing)
    return scene


def build_object(name: str, entry: ObjectEntry, scene: Scene, color: str = SceneObject.color) -> SceneObject:
    """The object that an entry describes. It may stand on or in one of `scene`."""
    given, needed = {"size", "radius", "height"} & entry.model_fields_set, _SIZE_KEYS[entry.shape]
    if given != needed and (given or entry.shape is not Shape.SPOT):
        raise InvalidInput(f"a {entry.shape} is measured by {' and '.join(sorted(needed))}")
    width = 2 * (entry.radius or SPOT_RADIUS)
    position = scene[entry.on].top_in_world if entry.on else np.array([*(entry.position or (0, 0)), 0][:3])
    if entry.inside:
        if (container := scene[entry.inside]).shape is not Shape.CONTAINER:
            raise InvalidInput(f"{entry.inside!r} is a {container.shape}, not a container")
        position = container.seat_for(0)
    thing = SceneObject(
        name,
        entry.kind or entry.shape.value,
        entry.shape,
        np.array(entry.size or [width, width, entry.height or 0]),
        Pose.upright(position, np.radians(entry.yaw_deg)),
        entry.fixed,
        entry.mass,
        color if entry.color is None else entry.color,
        entry.contents,
    )
    if position[2] < 0:
        raise InvalidInput("it lies below the table, whose top is z = 0")
    if (
        thing.contents
        and scene.tool.kind is ToolKind.SCOOP
        and surface_height(thing, scene.tool) > thing.top_in_world[2]
    ):
        raise InvalidInput(f"{sum(thing.contents.values())} scoopfuls do not fit in it")
    return thing


def require_room(thing: SceneObject, scene: Scene) -> None:
    """Refuses an object that overlaps one of the scene or the arm, or floats."""
    if thing.shape is Shape.SPOT:
        return
    bottom = thing.pose_in_world.position[2]
    is_plate = thing.fixed and thing.top_in_world[2] <= _PLATE_HEIGHT
    if beyond_outline(thing, np.zeros(3)) < _BASE_RADIUS and bottom < _BASE_HEIGHT and not is_plate:
        raise InvalidInput("it overlaps the arm, which stands at x = 0, y = 0; lengths are in metres")
    supported = not thing.movable or bottom < _SLACK
    for other in scene.objects:
        if other.shape is Shape.SPOT:
            continue
        # Its inscribed circle stands for the object, so only a certain overlap is refused.
        outside, inner_radius = beyond_outline(other, thing.pose_in_world.position), thing.size[:2].min() / 2
        inside = other.shape is Shape.CONTAINER and outside + inner_radius < -WALL
        floor = other.pose_in_world.position[2] + WALL if inside else other.top_in_world[2]
        beside = bottom < floor - _SLACK and other.pose_in_world.position[2] < thing.top_in_world[2] - _SLACK
        if beside and outside < inner_radius - _SLACK:
            raise InvalidInput(f"it overlaps {other.name}")
        supported |= bool(outside < 0 and abs(bottom - floor) < _SLACK)
    if not supported:
        raise InvalidInput(
            f"nothing is under its centre at z = {bottom:g}; a position is its bottom's centre, and z may be left out"
        )

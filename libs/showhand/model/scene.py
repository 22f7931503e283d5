"""A description of what is around an arm. The table is the plane z = 0, and the arm stands on it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from showhand.model.arrays import Array, checked
from showhand.model.errors import InvalidInput, unknown
from showhand.model.pose import Pose

TABLE = "table"
NAME = r"[^\W\d][\w-]*"
MAX_OBJECTS = 200
FARTHEST = 20
WALL = 0.005
"""The thickness of a container's wall and floor, in metres."""
GRIPPER_OPENING = 0.08
SPOT_RADIUS = 0.01


class Shape(StrEnum):
    BOX = "box"
    CYLINDER = "cylinder"
    CONTAINER = "container"
    """A cylinder that is hollow and open at the top."""
    SPOT = "spot"
    """A marked place, with no body."""


class ToolKind(StrEnum):
    GRIPPER = "gripper"
    SCOOP = "scoop"


@dataclass(frozen=True)
class Tool:
    """What is mounted on the arm. The sizes, in metres, describe a scoop's round cup and its handle."""

    kind: ToolKind = ToolKind.GRIPPER
    radius: float = 0.022
    depth: float = 0.018
    length: float = 0.16

    def __post_init__(self) -> None:
        if self.kind is ToolKind.SCOOP and not all(0.002 <= s <= 0.6 for s in (self.radius, self.depth, self.length)):
            raise InvalidInput("a scoop's radius, depth and length must each be from 0.002 to 0.6 m")


@dataclass(frozen=True, eq=False)
class SceneObject:
    name: str
    kind: str
    """Objects of one kind share skills."""
    shape: Shape
    size: Array
    """Full extents along its own x, y and z, in metres."""
    pose_in_world: Pose
    """The centre of its bottom face."""
    fixed: bool = False
    mass: float = 0.1
    color: str = "#8a94a6"
    contents: Mapping[str, int] = field(default_factory=dict)
    """Scoopfuls of each loose material."""

    def __post_init__(self) -> None:
        size = checked(f"size of {self.name!r}", self.size, (3,))
        object.__setattr__(self, "size", size)
        object.__setattr__(self, "pose_in_world", self.pose_in_world.checked(f"pose of {self.name!r}"))
        if (size[: 2 if self.shape is Shape.SPOT else 3] <= 0).any() or size.max() > 5:
            raise InvalidInput(f"{self.name!r}: sizes must be above 0 and at most 5 (metres), got {size.tolist()}")
        if np.abs(self.pose_in_world.position).max() > FARTHEST:
            raise InvalidInput(f"{self.name!r} lies over {FARTHEST} m from the arm; positions are in metres")
        if self.shape is Shape.CONTAINER and min(self.radius, self.height) <= WALL:
            raise InvalidInput(f"{self.name!r}: a container's radius and height must be above {WALL} m, its wall")
        if self.contents and self.shape is not Shape.CONTAINER:
            raise InvalidInput(f"{self.name!r} is a {self.shape}; only a container has contents")
        if any(not 0 <= scoops <= 1_000_000 for scoops in self.contents.values()):
            raise InvalidInput(f"{self.name!r}: contents must be from 0 to 1,000,000 scoopfuls")
        if self.movable and not 0 < self.mass <= 1000:
            raise InvalidInput(f"{self.name!r}: mass must be above 0 and at most 1000 kg, got {self.mass}")
        if not re.fullmatch("#[0-9a-fA-F]{6}", self.color):
            raise InvalidInput(f"{self.name!r}: expected a color such as '#cc8844', got {self.color!r}")

    @property
    def height(self) -> float:
        return float(self.size[2])

    @property
    def radius(self) -> float:
        """Of the smallest upright cylinder around it."""
        return float(np.hypot(self.size[0], self.size[1]) if self.shape is Shape.BOX else self.size[0]) / 2

    @property
    def movable(self) -> bool:
        return not self.fixed and self.shape is not Shape.SPOT

    @property
    def top_in_world(self) -> Array:
        """The centre of its top face, or of its rim."""
        return self.above_bottom(self.height)

    def seat_for(self, radius: float) -> Array:
        """Where the bottom of an object of this radius rests at its centre: on its floor if it fits in, else on top."""
        return self.above_bottom(WALL if self.shape is Shape.CONTAINER and radius < self.radius else self.height)

    def above_bottom(self, height: float) -> Array:
        return self.pose_in_world.position + np.array([0, 0, height], dtype=np.float64)

    def at(self, pose_in_world: Pose) -> "SceneObject":
        return replace(self, pose_in_world=pose_in_world)


def spot(name: str, position: Array, radius: float = SPOT_RADIUS) -> SceneObject:
    return SceneObject(name, "spot", Shape.SPOT, np.array([2 * radius, 2 * radius, 0]), Pose.upright(position))


@dataclass(frozen=True, eq=False)
class Scene:
    name: str = ""
    tool: Tool = field(default_factory=Tool)
    objects: tuple[SceneObject, ...] = ()

    def __post_init__(self) -> None:
        if len(self.objects) > MAX_OBJECTS:
            raise InvalidInput(f"a scene may hold {MAX_OBJECTS} objects, got {len(self.objects)}")
        names = [TABLE, *self.names]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise InvalidInput(f"the name {twice!r} is taken" + (": every scene has one" if twice == TABLE else ""))

    @property
    def names(self) -> list[str]:
        return [thing.name for thing in self.objects]

    @property
    def materials(self) -> list[str]:
        return sorted({material for thing in self.objects for material in thing.contents})

    def __getitem__(self, name: str) -> SceneObject:
        for thing in self.objects:
            if thing.name == name:
                return thing
        raise unknown("object", name, self.names)

    def require(self, *names: str) -> None:
        for name in names:
            self[name]

    def updated(self, *things: SceneObject) -> "Scene":
        """This scene with these objects in place of their namesakes, or added."""
        by_name = {thing.name: thing for thing in (*self.objects, *things)}
        return replace(self, objects=tuple(by_name.values()))

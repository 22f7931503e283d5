"""Where on a support, in a container or on the table an object can be put down."""

from collections.abc import Iterator, Sequence

import numpy as np

from showhand.kinematics.profiles import ArmProfile
from showhand.model import quaternions
from showhand.model.arrays import Array, lengths
from showhand.model.facts import Fact
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, WALL, Scene, SceneObject, Shape
from showhand.model.world import World
from showhand.planning.anchors import GRASP_DEPTH
from showhand.predicates import places_under
from showhand.predicates.geometry import beyond_outline

_FINGER = (GRIPPER_OPENING / 2 + 0.006, 0.011)
"""A disc this far to each side of the tool, with this radius, holds an open finger."""
_HAND = ((0.025, 0.033), (0.075, 0.036))
"""The same for the hand, which passes over whatever is not much taller than what it holds."""
_UNDER_THE_HAND = 0.01
_SWING = 0.06
"""Radians by which a tall thing may come to hang askew between the fingers."""
_EASY_REACH = (0.35, 0.62)
_ROOM_ON_TABLE = (0.08, 0.03)
"""Between outlines: enough that nothing is in the way later, and the least."""
_FROM_THE_EDGE = 0.006
_GAPS = (0.025, 0.015, 0.008)
"""Between neighbours. The widest with which all will fit is kept."""
_SAMPLES, _APART = 6, 0.03


def is_roomy(place: SceneObject, thing: SceneObject) -> bool:
    """Whether the thing leaves room on or in the place for another as wide. On a spot, only their centres must be."""
    needed = float(thing.size[:2].sum()) / (2 if place.shape is Shape.SPOT else 1) + 0.02
    return bool(place.size[:2].max() - 2 * WALL * (place.shape is Shape.CONTAINER) >= needed)


def on_table(held: SceneObject, scene: Scene, profile: ArmProfile, random: np.random.Generator) -> Iterator[Array]:
    """Points in easy reach: those with ample room first, and of these the nearest to where the object is."""
    reach, turn = random.uniform(*_easy_reach(profile), 400), random.uniform(-1.7, 1.7, 400)
    points = profile.base_in_world.apply(np.column_stack([reach * np.cos(turn), reach * np.sin(turn), 0 * turn]))
    points[:, 2], room = 0, np.full(len(points), _ROOM_ON_TABLE[0])
    for thing in scene.objects:
        if thing.name != held.name:
            room = np.minimum(room, beyond_outline(thing, points) - held.radius)
    order = np.lexsort([lengths(points - held.pose_in_world.position), -room])
    return _spread(points[order][room[order] >= _ROOM_ON_TABLE[1]])


def on_place(place: SceneObject, world: World, profile: ArmProfile, shown: Pose, count: int) -> Iterator[Array]:
    """Free points, the best first, for what is held, if it is the first of `count` things to be put there.

    `shown` is where the skill would put it, facing as the tool would. The points are level with that.
    """
    load, pitch = _Load(world, shown.yaw, place.seat_for(0)[2]), max(0.007, place.radius / 20)
    steps = np.arange(-(half := int(2 * place.radius / pitch)), half + 1) * pitch
    points = shown.position + (steps[:, None, None] * load.across + steps[None, :, None] * load.along).reshape(-1, 3)
    points = points[beyond_outline(place, points) < -_FROM_THE_EDGE]
    if place.shape is Shape.CONTAINER:
        points = points[load.overhang(place, points) < -WALL - _FROM_THE_EDGE]
    elif place.shape is not Shape.SPOT:  # on a narrow one, along its middle
        overhang = load.overhang(place, points)
        points = points[overhang < max(-_FROM_THE_EDGE, overhang.min(initial=np.inf) + 0.002)]
    if place.shape is Shape.CONTAINER and (inside := load.overhang(place, points, fingers=True) < -WALL - 0.003).any():
        points = points[inside]
    for base in _bearing(place, world.scene):
        points = points[beyond_outline(base, points) < 0]
    room = np.full(len(points), np.inf)
    for thing in neighbours(place, world):
        room = np.minimum(room, load.room(thing, points))
    reach = lengths((points - profile.base_in_world.position) * [1, 1, 0])
    awkward = np.round(np.abs(reach - reach.clip(*_easy_reach(profile))) / 0.15)
    # The last thing goes as near as it can to where it was shown. The others fill the place in rows, from one edge.
    order = np.lexsort([np.arange(len(points)) if count > 1 else lengths(points - shown.position), awkward])
    best = -1, points[:0]
    for gap in _GAPS:
        free = left = points[order][room[order] >= gap]
        fitting = min(1, len(left))
        while 0 < fitting < count and len(left := left[load.room(load.at(left[0]), left) >= gap]):
            fitting += 1
        if fitting > best[0]:
            best = fitting, free
        if fitting == count:
            break
    return _spread(best[1])


def yaw_at(heading: float, world: World) -> float:
    """Which way the held object faces once the tool faces `heading`."""
    assert world.tool_in_world is not None
    return (
        heading + world.scene[world.held].pose_in_world.yaw - float(quaternions.heading(world.tool_in_world.quat_xyzw))
    )


def neighbours(place: SceneObject, world: World) -> Sequence[SceneObject]:
    """The bodies that rise above its surface, at it or near it."""
    surface = place.seat_for(0)
    return [
        thing
        for thing in world.scene.objects
        if thing.shape is not Shape.SPOT
        and thing.name not in (place.name, world.held)
        and thing.pose_in_world.position[2] < surface[2] + 0.05
        and thing.top_in_world[2] > surface[2] + 0.004
        and np.hypot(*(thing.pose_in_world.position - surface)[:2]) < place.radius + thing.radius + GRIPPER_OPENING
        and not (thing.shape is Shape.CONTAINER and beyond_outline(thing, surface) < 0)
    ]


class _Load:
    """What is held, the open fingers and the hand, as discs seen from above, with the tool facing `heading`."""

    def __init__(self, world: World, heading: float, surface: float) -> None:
        self._thing, self._surface = world.scene[world.held], surface
        self._yaw = yaw_at(heading, world)
        self.along, self.across = Pose.upright(yaw=heading).apply(np.eye(3)[:2])
        offsets, radius = np.zeros((1, 3)), self._thing.radius
        if self._thing.shape is Shape.BOX:
            xs, ys = (np.linspace(-side / 2, side / 2, 2 + int(side / 0.025)) for side in self._thing.size[:2])
            offsets, radius = Pose.upright(yaw=self._yaw).apply([(x, y, 0) for x in xs for y in ys]), 0.0
        beside = np.array([(side * out, size) for out, size in (_FINGER, *_HAND) for side in (1, -1)])
        self._offsets = np.vstack([offsets, beside[:, :1] * self.across])
        self._radii, self._own = np.append(np.full(len(offsets), radius), beside[:, 1]), len(offsets)

    def at(self, point: Array) -> SceneObject:
        return self._thing.at(Pose.upright([*point[:2], self._surface], self._yaw))

    def overhang(self, place: SceneObject, points: Array, fingers: bool = False) -> Array:
        discs = slice(self._own + 2 * fingers)
        beyond: Array = (beyond_outline(place, points[:, None] + self._offsets[discs]) + self._radii[discs]).max(axis=1)
        return beyond

    def room(self, other: SceneObject, points: Array) -> Array:
        """The gap to another object, with the load at each point."""
        towers = other.top_in_world[2] > self._surface + self._thing.height + _UNDER_THE_HAND
        discs = slice(None if towers else self._own + 2)
        gaps: Array = (beyond_outline(other, points[:, None] + self._offsets[discs]) - self._radii[discs]).min(axis=1)
        return gaps - _SWING * max(0.0, self._thing.height - 2 * GRASP_DEPTH)


def _bearing(place: SceneObject, scene: Scene) -> Iterator[SceneObject]:
    """What a loose place stands on, all the way down. A load beyond any of these could tip it."""
    for thing in sorted(scene.objects, key=lambda thing: -thing.pose_in_world.position[2]):
        under = places_under(place, place.pose_in_world.position, [thing]) if thing is not place else []
        if place.movable and thing.shape is not Shape.SPOT and Fact("on", (place.name, thing.name)) in under:
            yield (place := thing)


def _spread(points: Array) -> Iterator[Array]:
    """The first few that are not next to an earlier one."""
    for _ in range(_SAMPLES):
        if len(points):
            yield points[0]
            points = points[lengths(points - points[0]) > _APART]


def _easy_reach(profile: ArmProfile) -> tuple[float, float]:
    nearest = max(_EASY_REACH[0], profile.nearest_reach)
    return nearest, nearest + _EASY_REACH[1] - _EASY_REACH[0]

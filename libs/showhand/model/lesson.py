"""A lesson: a scene, what the simulated teacher shows in it, and the tasks to try. No learner sees one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from showhand.model.arrays import Array, checked
from showhand.model.errors import InvalidInput, unknown
from showhand.model.plan import Run
from showhand.model.pose import Pose
from showhand.model.scene import TABLE, WALL, Scene, SceneObject, ToolKind
from showhand.model.sensing import USUAL, Sensing
from showhand.model.skill import Grip, Skill
from showhand.model.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Waypoint:
    offset: Array
    """From the centre of the object's top: x away from the arm, z up. It places the tool, or what the tool holds."""
    pitch: float = 0.0
    """Radians by which the tool is tipped forward."""
    then: Grip = Grip.KEEP

    def __post_init__(self) -> None:
        checked("a waypoint", [*checked("offset", self.offset, (3,)), self.pitch], (4,))


@dataclass(frozen=True, eq=False)
class Gesture:
    waypoints: tuple[Waypoint, ...]

    def __post_init__(self) -> None:
        if not self.waypoints:
            raise InvalidInput("a gesture needs at least one waypoint")


@dataclass(frozen=True)
class Act:
    gesture: str
    target: str

    def check(self, gestures: Mapping[str, Gesture], scene: Scene) -> None:
        if self.gesture not in gestures:
            raise unknown("gesture", self.gesture, gestures)
        if self.target != TABLE:
            scene.require(self.target)
        elif not any(waypoint.then is Grip.OPEN for waypoint in gestures[self.gesture].waypoints):
            raise InvalidInput(
                f"only a gesture that opens the gripper is made at the table, and {self.gesture!r} does not"
            )
        grips = any(waypoint.then is not Grip.KEEP for waypoint in gestures[self.gesture].waypoints)
        if grips and scene.tool.kind is not ToolKind.GRIPPER:
            raise InvalidInput(f"{self.gesture!r} uses a gripper, and the scene's tool is a {scene.tool.kind}")


@dataclass(frozen=True)
class Take:
    """One unbroken recording."""

    name: str
    acts: tuple[Act, ...]


@dataclass(frozen=True)
class Layout:
    """The part of a ring around the arm in which the seed places objects."""

    vary: tuple[str, ...] = ()
    nearest: float = 0.40
    farthest: float = 0.56
    spread: float = 1.4
    """Radians to either side of straight ahead."""
    gap: float = 0.06

    def __post_init__(self) -> None:
        if not (0 < self.nearest <= self.farthest < 5 and 0 < self.spread < 3.2 and 0 < self.gap < 5):
            raise InvalidInput("a layout needs 0 < nearest <= farthest in metres, and a spread and a gap above 0")


@dataclass(frozen=True, eq=False)
class Addition:
    thing: SceneObject
    between: tuple[str, ...] = ()
    """Two objects between which the seed places it."""
    beside: str = ""
    """An object in whose frame its pose is given, and with which it moves."""


@dataclass(frozen=True)
class Put:
    name: str
    place: str
    """The object on whose top, or in which container, it stands. Several stand there in a row."""


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    goal: str
    move: tuple[str, ...] = ()
    add: tuple[Addition, ...] = ()
    put: tuple[Put, ...] = ()
    """Made in order, after the additions and before the moves."""

    def setting(self, scene: Scene) -> Scene:
        """The lesson's scene with this task's objects added and put in place, before the seed moves any."""
        for addition in self.add:
            scene.require(*addition.between)
            frame = scene[addition.beside].pose_in_world if addition.beside else Pose.upright()
            scene = replace(scene, objects=(*scene.objects, addition.thing.at(frame @ addition.thing.pose_in_world)))
        for put in self.put:
            thing, place = scene[put.name], scene[put.place]
            if put.name == put.place:
                raise InvalidInput(f"{put.name!r} cannot be put on itself")
            sharing, axis = [each for each in self.put if each.place == put.place], int(place.size[:2].argmax())
            along = (sharing.index(put) - (len(sharing) - 1) / 2) * (place.size[axis] - 4 * WALL) / len(sharing)
            seat = Pose.upright(place.seat_for(thing.radius), place.pose_in_world.yaw)
            scene = scene.updated(thing.at(seat @ Pose.upright(along * np.eye(3)[axis])))
        scene.require(*self.move)
        return scene


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    scene: Scene
    gestures: Mapping[str, Gesture]
    takes: tuple[Take, ...]
    tasks: tuple[Task, ...]
    layout: Layout = field(default_factory=Layout)
    sensing: Sensing = USUAL

    def __post_init__(self) -> None:
        if not self.takes or not all(take.acts for take in self.takes):
            raise InvalidInput("a lesson needs at least one take, and each take at least one act")
        self.scene.require(*self.layout.vary)
        for take in self.takes:
            for act in take.acts:
                act.check(self.gestures, self.scene)
        for task in self.tasks:
            task.setting(self.scene)


@dataclass(frozen=True, eq=False)
class TaskResult:
    name: str
    goal: str
    verdict: Verdict
    run: Run | None = None
    """Absent where there was no plan."""
    planning_seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class LessonResult:
    name: str
    arm: str
    seed: int
    demonstration_ids: tuple[str, ...]
    skills: tuple[Skill, ...]
    tasks: tuple[TaskResult, ...]

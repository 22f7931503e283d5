"""Lesson files. docs/scenes.md describes them."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from showhand.formats.document import Document, Entry
from showhand.formats.scene_file import AnyCase, Length, Name, ObjectEntry, build_object, require_room, scene_in
from showhand.model.errors import InvalidInput, unknown
from showhand.model.goal import parse_goal
from showhand.model.lesson import Act, Addition, Gesture, Layout, Lesson, Put, Take, Task, Waypoint
from showhand.model.pose import Pose
from showhand.model.scene import MAX_OBJECTS, Scene
from showhand.model.sensing import USUAL, Sensing
from showhand.model.skill import Grip
from showhand.predicates import lab_predicates

_BUILT_IN = {path.stem: path for path in Path(__file__).with_name("lessons").glob("*.yaml")}


class WaypointEntry(Entry):
    at: Annotated[list[float], Field(min_length=3, max_length=3)]
    pitch_deg: Annotated[float, Field(gt=-90, lt=90)] = 0.0
    gripper: Annotated[Grip, AnyCase] = Grip.KEEP


class LayoutEntry(Entry):
    vary: list[str] = Field(default_factory=list)
    nearest: Length = Layout.nearest
    farthest: Length = Layout.farthest
    spread_deg: Annotated[float, Field(gt=0, le=180)] = float(np.degrees(Layout.spread))
    gap: Length = Layout.gap


class SensingEntry(Entry):
    noise: float = USUAL.position_noise
    noise_deg: float = float(np.degrees(USUAL.angle_noise))
    bias: float = USUAL.bias
    dropouts: float = USUAL.dropouts
    lag: float = USUAL.lag
    shape_error: float = USUAL.shape_error


class AdditionEntry(ObjectEntry):
    between: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    beside: str | None = None


class TaskEntry(Entry):
    goal: str
    move: list[str] = Field(default_factory=list)
    add: Annotated[dict[Name, AdditionEntry], Field(max_length=MAX_OBJECTS)] = Field(default_factory=dict)
    put: dict[Name, str] = Field(default_factory=dict)


class LessonEntry(Entry):
    name: str = ""
    scene: Any
    layout: LayoutEntry = LayoutEntry()
    sensing: SensingEntry = SensingEntry()
    gestures: dict[Name, Annotated[list[WaypointEntry], Field(min_length=1, max_length=100)]]
    takes: Annotated[dict[str, Annotated[list[str], Field(min_length=1, max_length=200)]], Field(max_length=100)]
    tasks: Annotated[dict[str, TaskEntry], Field(max_length=200)] = Field(default_factory=dict)


def read_lesson(name_or_path: str | Path) -> Lesson:
    """A lesson file, or a lesson that comes with Showhand."""
    document = _open(name_or_path, "lesson")
    entry, scene = document.parse(LessonEntry), _scene_of(document)
    gestures = {
        name: Gesture(tuple(Waypoint(np.array(w.at), np.radians(w.pitch_deg), w.gripper) for w in waypoints))
        for name, waypoints in entry.gestures.items()
    }
    with document.at("layout"):
        ring = entry.layout
        scene.require(*ring.vary)
        layout = Layout(tuple(ring.vary), ring.nearest, ring.farthest, np.radians(ring.spread_deg), ring.gap)
    with document.at("sensing"):
        seen = entry.sensing
        sensing = Sensing(seen.noise, np.radians(seen.noise_deg), seen.bias, seen.dropouts, seen.lag, seen.shape_error)
    takes = [
        Take(name, tuple(_act(document, name, k, gestures, scene) for k in range(len(acts))))
        for name, acts in entry.takes.items()
    ]
    tasks = [_task(document, name, task, scene, layout) for name, task in entry.tasks.items()]
    with document.at("takes"):
        return Lesson(entry.name or document.path.stem, scene, gestures, tuple(takes), tuple(tasks), layout, sensing)


def read_scene(name_or_path: str | Path) -> Scene:
    """A scene file, or a lesson's scene as it is written."""
    document = _open(name_or_path, "scene")
    return _scene_of(document) if "scene" in document.data else scene_in(document)


def _open(name_or_path: str | Path, what: str) -> Document:
    path = Path(name_or_path)
    if not (path.suffix or path.is_file() or len(path.parts) > 1):
        if path.name not in _BUILT_IN:
            raise unknown(f"{what} or file", path.name, _BUILT_IN)
        path = _BUILT_IN[path.name]
    return Document(path)


def _scene_of(lesson: Document) -> Scene:
    if isinstance(path := lesson.data["scene"], str):
        with lesson.at("scene"):
            document = Document(lesson.path.parent / path)
        return scene_in(document)
    return scene_in(lesson, "scene")


def _act(document: Document, take: str, position: int, gestures: dict[str, Gesture], scene: Scene) -> Act:
    text = document.data["takes"][take][position]
    with document.at("takes", take, position):
        if len(words := text.split()) != 2:
            raise InvalidInput(f"expected a gesture and an object, got {text!r}")
        act = Act(*words)
        act.check(gestures, scene)
    return act


def _task(document: Document, name: str, entry: TaskEntry, scene: Scene, layout: Layout) -> Task:
    task, seeded = Task(name, entry.goal), {*layout.vary, *entry.move}
    for added, described in entry.add.items():
        with document.at("tasks", name, "add", added):
            addition = _addition(added, described, task.setting(scene))
            task = replace(task, add=(*task.add, addition))
            if not (described.position or described.between or addition.beside):
                task = replace(task, move=(*task.move, added))
            if addition.beside in seeded or not (described.position or addition.beside):
                seeded.add(added)
            if added not in task.move and not described.between:
                _require_room(addition, task, scene, seeded)
    for moved, place in entry.put.items():
        with document.at("tasks", name, "put", moved):
            task = replace(task, put=(*task.put, Put(moved, place)))
            task.setting(scene)
    staged = task.setting(scene)
    for moved in entry.put:
        with document.at("tasks", name, "put", moved):
            require_room(staged[moved], replace(staged, objects=tuple(t for t in staged.objects if t.name != moved)))
    task = replace(
        task, move=tuple(dict.fromkeys([*entry.move, *(each for each in task.move if each not in entry.put)]))
    )
    with document.at("tasks", name):
        parse_goal(task.goal, task.setting(scene), lab_predicates())
    return task


def _addition(name: str, entry: AdditionEntry, scene: Scene) -> Addition:
    if sum(way is not None for way in (entry.position, entry.on, entry.inside, entry.between)) > 1:
        raise InvalidInput("expected at most one of a position, 'on', 'in' and 'between'")
    if entry.beside and not entry.position:
        raise InvalidInput(f"expected a position, measured from {entry.beside}")
    thing = build_object(name, entry, scene)
    if support := entry.on or entry.inside:
        height = thing.pose_in_world.position[2] - scene[support].pose_in_world.position[2]
        thing = thing.at(Pose.upright([0, 0, height], thing.pose_in_world.yaw))
    elif not entry.position:
        # Until the seed places it, it waits apart from all else, so that only what is put on it goes with it.
        thing = thing.at(Pose.upright([-10 + (len(scene.objects) % 15), -15 + 2 * (len(scene.objects) // 15), 0]))
    return Addition(thing, tuple(entry.between or ()), support or entry.beside or "")


def _require_room(addition: Addition, task: Task, scene: Scene, seeded: set[str]) -> None:
    """Of an object that the seed places, only those that go with it can be in the way."""
    name, beside, staged = addition.thing.name, addition.beside, task.setting(scene)
    companions = {beside, *(each.thing.name for each in task.add if beside and each.beside == beside)}
    others = [t for t in staged.objects if t.name != name and (t.name in companions or not {t.name, name} & seeded)]
    require_room(staged[name], replace(staged, objects=tuple(others)))

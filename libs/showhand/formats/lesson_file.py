"""Lesson files. docs/scenes.md describes them."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from showhand.formats.document import Document, Entry
from showhand.formats.scene_file import AnyCase, Length, Name, ObjectEntry, build_object, scene_in
from showhand.model.errors import InvalidInput, unknown
from showhand.model.goal import parse_goal
from showhand.model.lesson import Act, Addition, Gesture, Layout, Lesson, Take, Task, Waypoint
from showhand.model.scene import Scene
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


class TaskEntry(Entry):
    goal: str
    move: list[str] = Field(default_factory=list)
    add: dict[Name, ObjectEntry] = Field(default_factory=dict)


class LessonEntry(Entry):
    name: str = ""
    scene: Any
    layout: LayoutEntry = LayoutEntry()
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
    takes = [
        Take(name, tuple(_act(document, name, k, gestures, scene) for k in range(len(acts))))
        for name, acts in entry.takes.items()
    ]
    tasks = [_task(document, name, task, scene, layout) for name, task in entry.tasks.items()]
    with document.at("takes"):
        return Lesson(entry.name or document.path.stem, scene, gestures, tuple(takes), tuple(tasks), layout)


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
    additions, seeded = [], {*layout.vary, *entry.move}
    staying = replace(scene, objects=tuple(thing for thing in scene.objects if thing.name not in seeded))
    for added, described in entry.add.items():
        with document.at("tasks", name, "add", added):
            if described.on in seeded:
                raise InvalidInput(f"it cannot be added on {described.on}, which the seed places")
            additions.append(Addition(build_object(added, described, staying), tuple(described.between or ())))
    task = Task(name, entry.goal, tuple(entry.move), tuple(additions))
    with document.at("tasks", name):
        parse_goal(task.goal, task.setting(scene), lab_predicates())
    return task

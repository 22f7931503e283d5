"""Where a lesson's objects lie, for a seed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from showhand.kinematics.profiles import ArmProfile
from showhand.model.errors import InvalidInput
from showhand.model.lesson import Addition, Layout, Lesson, Task
from showhand.model.pose import Pose
from showhand.model.scene import Scene, SceneObject, Shape

MOVED_AT_LEAST = 0.15
_ATTEMPTS, _THROWS = 300, 30
_ROOM_FOR_THE_WRIST = 0.03
"""More than the layout's gap, around an added object, which may be tall."""


def within_reach(lesson: Lesson, profile: ArmProfile) -> Lesson:
    """The lesson with its ring moved outward, if it begins closer than this arm can work."""
    ring, nearest = lesson.layout, max(lesson.layout.nearest, profile.nearest_reach)
    return replace(lesson, layout=replace(ring, nearest=nearest, farthest=ring.farthest + (nearest - ring.nearest)))


def taught_scene(lesson: Lesson, random: np.random.Generator) -> Scene:
    """The scene in which the takes are shown. It leaves room for what any task adds at a set position."""
    later = [
        addition.thing
        for task in lesson.tasks
        for addition in task.add
        if not (addition.between or addition.beside or addition.thing.name in task.move)
    ]
    return _rearranged(lesson.scene, lesson.layout, dict.fromkeys(lesson.layout.vary, 0.0), (), later, random)


def task_scene(task: Task, taught: Scene, layout: Layout, random: np.random.Generator) -> Scene:
    """Beside what the task moves, the seed places anew an object that needs room for something added at its side."""
    crowded = [each.beside for each in task.add if each.thing.pose_in_world.position[:2].any()]
    throws = dict.fromkeys((name for name in crowded if name in layout.vary), 0.0)
    return _rearranged(
        task.setting(taught), layout, throws | dict.fromkeys(task.move, MOVED_AT_LEAST), task.add, (), random
    )


def _rearranged(
    scene: Scene,
    layout: Layout,
    throws: Mapping[str, float],
    additions: Sequence[Addition],
    avoid: Sequence[SceneObject],
    random: np.random.Generator,
) -> Scene:
    """The scene with each object of `throws`, and all that goes with it, thrown at least that far."""
    between = {addition.thing.name: addition for addition in additions if addition.between}
    piles = {name: _going_with(name, scene, additions, {*throws, *between}) for name in (*throws, *between)}
    lifted = {thing.name for pile in piles.values() for thing in pile}
    for _ in range(_ATTEMPTS):
        placed = {thing.name: thing for thing in scene.objects if thing.name not in lifted}
        for name, pile in piles.items():
            old, bearings, gap = scene[name].pose_in_world, [-layout.spread, layout.spread], layout.gap
            if name in between:
                bearings = [np.arctan2(*placed[end].pose_in_world.position[1::-1]) for end in between[name].between]
                gap += _ROOM_FOR_THE_WRIST
            others = [*placed.values(), *avoid]
            if (found := _throw(pile, layout, bearings, gap, others, random, throws.get(name, 0.0))) is None:
                break
            placed |= {thing.name: thing.at(found @ old.inverse() @ thing.pose_in_world) for thing in pile}
        else:
            return scene.updated(*placed.values())
    raise InvalidInput(f"the lesson's layout has no room for {', '.join(piles)}; widen its ring or narrow its gap")


def _going_with(name: str, scene: Scene, additions: Sequence[Addition], thrown: set[str]) -> list[SceneObject]:
    """The object first, and then what rests on it or was added beside it, unless that is thrown by itself."""
    pile, beside = [scene[name]], {addition.thing.name: addition.beside for addition in additions}
    for base in pile:
        free = (thing for thing in scene.objects if thing not in pile and thing.name not in thrown)
        pile += [t for t in free if beside.get(t.name) == base.name or _rests_on(t, base)]
    return pile


def _rests_on(thing: SceneObject, base: SceneObject) -> bool:
    offset = thing.pose_in_world.position - base.pose_in_world.position
    above = offset[2] > 0 or (base.shape is Shape.SPOT and offset[2] == 0)
    return bool(above and np.hypot(offset[0], offset[1]) < base.radius)


def _throw(
    pile: Sequence[SceneObject],
    layout: Layout,
    bearings: Sequence[float],
    gap: float,
    others: Iterable[SceneObject],
    random: np.random.Generator,
    at_least: float,
) -> Pose | None:
    centre = pile[0].pose_in_world.position[:2]
    radius = max(np.linalg.norm(thing.pose_in_world.position[:2] - centre) + thing.radius for thing in pile)
    reach = random.uniform(layout.nearest, layout.farthest, _THROWS)
    turn = random.uniform(min(bearings), max(bearings), _THROWS)
    points = np.column_stack([reach * np.cos(turn), reach * np.sin(turn)])
    fits = np.linalg.norm(points - centre, axis=1) >= at_least
    for other in others:
        fits &= np.linalg.norm(points - other.pose_in_world.position[:2], axis=1) >= radius + other.radius + gap
    return Pose.upright([*points[fits.argmax()], 0], random.uniform(-np.pi, np.pi)) if fits.any() else None

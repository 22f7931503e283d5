"""A lesson's takes as cycles: runs of acts from an empty tool to an empty tool."""

import math
from collections.abc import Sequence

from showhand.model.lesson import Act, Lesson, Take
from showhand.model.scene import TABLE, Scene, Shape, ToolKind
from showhand.model.skill import Grip
from showhand.model.world import World
from showhand.planning.placements import is_roomy
from showhand.predicates import state_of

Cycle = tuple[Act, ...]
Supports = dict[str, str]
"""What each object rests on or in."""


def cycles_of(take: Take, lesson: Lesson) -> list[Cycle]:
    """If the take ends with a loaded tool, so does its last cycle."""
    cycles, under_way, loaded = [], list[Act](), False
    for act in take.acts:
        under_way.append(act)
        if not (loaded := leaves_loaded(act, loaded, lesson)):
            cycles.append(tuple(under_way))
            under_way = []
    return [*cycles, tuple(under_way)] if under_way else cycles


def leaves_loaded(act: Act, loaded: bool, lesson: Lesson) -> bool:
    """Whether the tool holds something after the act, given whether it did before."""
    tool, waypoints = lesson.scene.tool, lesson.gestures[act.gesture].waypoints
    if tool.kind is ToolKind.GRIPPER:
        return next((each.then is Grip.CLOSE for each in waypoints[::-1] if each.then is not Grip.KEEP), loaded)
    upright = [abs(each.pitch) < math.atan2(tool.depth, tool.radius) for each in waypoints]
    if loaded:
        return all(upright)
    dips = any(each.offset[2] < 0 for each in waypoints)
    return (
        dips and upright[-1] and any(t.name == act.target and t.shape is Shape.CONTAINER for t in lesson.scene.objects)
    )


def each_once(lesson: Lesson) -> list[Cycle]:
    """As many of the distinct cycles as can follow each other without a reset.

    One is left out if another take has put something on what it needs. Each take is tried as the first.
    """
    facts = sorted(state_of(World(lesson.scene)).facts)
    start: Supports = {fact.arguments[0]: fact.arguments[1] for fact in facts if fact.is_place}
    shown = []
    for take in lesson.takes:
        supports, own = start, []
        for cycle in cycles_of(take, lesson):
            own.append((cycle, supports))
            supports = _after(cycle, supports, lesson)
        shown.append(own)
    orders = ([each for own in shown[k:] + shown[:k] for each in own] for k in range(len(shown)))
    return max((_in_a_row(order, start, lesson) for order in orders), key=len)


def _in_a_row(order: Sequence[tuple[Cycle, Supports]], now: Supports, lesson: Lesson) -> list[Cycle]:
    row: list[Cycle] = []
    unfinished: list[Cycle] = []
    for cycle, in_its_take in order:
        targets = _needed_bare(cycle, lesson.scene)
        if cycle in row or any(below in targets and in_its_take.get(name) != below for name, below in now.items()):
            continue
        if len(cycles_of(Take("", cycle + cycle), lesson)) == 1:  # nothing can follow a cycle that keeps its load
            unfinished = [cycle]
        else:
            row.append(cycle)
            now = _after(cycle, now, lesson)
    return row + unfinished


def _needed_bare(cycle: Cycle, scene: Scene) -> set[str]:
    """Its targets, but for a last one that has room for several things."""
    first, last = cycle[0].target, cycle[-1].target
    roomy = TABLE in (first, last) or (first != last and is_roomy(scene[last], scene[first]))
    return {act.target for act in cycle} - {last if roomy else TABLE}


def _after(cycle: Cycle, supports: Supports, lesson: Lesson) -> Supports:
    if lesson.scene.tool.kind is not ToolKind.GRIPPER or len(cycle) < 2:
        return supports
    return {**supports, cycle[0].target: cycle[-1].target}

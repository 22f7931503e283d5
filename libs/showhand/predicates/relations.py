"""The facts that hold in a world."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import entry_points

import numpy as np

from showhand.model.facts import LEVEL, Amount, Fact, State
from showhand.model.scene import TABLE, WALL, SceneObject, Shape
from showhand.model.world import World
from showhand.predicates.geometry import beyond_outline, gap_to, stays_level

LabPredicate = Callable[[World], Iterable[tuple[str, ...]]]
"""Gives the arguments for which it holds."""
_RESTING_WITHIN = 0.012
_TOUCHING_WITHIN = 0.005


@cache
def lab_predicates() -> dict[str, LabPredicate]:
    """The predicates that installed packages add, in the entry-point group `showhand.predicates`."""
    return {entry.name: entry.load() for entry in entry_points(group="showhand.predicates")}


def lab_facts(world: World) -> set[Fact]:
    return {Fact(name, tuple(found)) for name, predicate in lab_predicates().items() for found in predicate(world)}


def state_of(world: World) -> State:
    facts = lab_facts(world)
    if world.load:
        facts.add(Fact("carries", (world.load,)))
    for thing in world.scene.objects:
        if thing.name == world.held:
            facts.add(Fact("held", (thing.name,)))
        elif thing.shape is not Shape.SPOT and (resting := _resting_place(thing, world)):
            facts.add(resting)
    amounts = (
        Amount(thing.name, material, scoops)
        for thing in world.scene.objects
        for material, scoops in thing.contents.items()
        if scoops
    )
    return State(frozenset(facts), frozenset(amounts))


def tool_facts(world: World) -> set[Fact]:
    """Where the tool is just now: `level`, `over` and `touching`. No skill is planned for the sake of these."""
    if world.tool_in_world is None:
        return set()
    point = world.tool_in_world.position
    facts = {LEVEL} if stays_level(world, world.tool_in_world) else set()
    for thing in world.scene.objects:
        if beyond_outline(thing, point) <= 0 and point[2] > thing.top_in_world[2]:
            facts.add(Fact("over", (thing.name,)))
        if gap_to(thing, point) < _TOUCHING_WITHIN:
            facts.add(Fact("touching", (thing.name,)))
    return facts


def _resting_place(thing: SceneObject, world: World) -> Fact | None:
    """What an object is on or in. A spot counts before the surface that it marks, and the table last."""
    bottom = thing.pose_in_world.position
    found: list[tuple[bool, float, Fact]] = []
    for other in world.scene.objects:
        offset = bottom - other.pose_in_world.position
        apart = float(np.hypot(offset[0], offset[1]))
        if other.name in (thing.name, world.held) or apart > other.radius or beyond_outline(other, bottom) > 0:
            continue
        if other.shape is Shape.SPOT:
            if abs(offset[2]) < _RESTING_WITHIN:
                found.append((False, apart, Fact("on", (thing.name, other.name))))
        elif other.shape is Shape.CONTAINER and thing.radius < other.radius:
            if WALL - _RESTING_WITHIN < offset[2] < other.height:
                found.append((True, abs(offset[2] - WALL), Fact("in", (thing.name, other.name))))
        elif abs(offset[2] - other.height) < _RESTING_WITHIN and offset[2] > (other.height - thing.height) / 2:
            found.append((True, abs(offset[2] - other.height), Fact("on", (thing.name, other.name))))
    if found:
        return min(found)[2]
    return Fact("on", (thing.name, TABLE)) if abs(bottom[2]) < _RESTING_WITHIN else None

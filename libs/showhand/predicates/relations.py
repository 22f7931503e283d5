"""The facts that hold in a world."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import entry_points

import numpy as np

from showhand.model.arrays import Array
from showhand.model.facts import LEVEL, Amount, Fact, State
from showhand.model.scene import TABLE, WALL, SceneObject, Shape
from showhand.model.world import World
from showhand.predicates.geometry import beyond_outline, gap_to, stays_level

LabPredicate = Callable[[World], Iterable[tuple[str, ...]]]
"""Gives the arguments for which it holds."""
_RESTING_WITHIN = 0.012
_RIM_FIRST = 0.006
"""A lid is on its container, though what stands inside may reach about as high."""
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
        elif thing.shape is not Shape.SPOT:
            others = (other for other in world.scene.objects if other.name not in (thing.name, world.held))
            facts.update(places_under(thing, thing.pose_in_world.position, others))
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


def places_under(thing: SceneObject, bottom: Array, others: Iterable[SceneObject]) -> list[Fact]:
    """What an object is on or in with its bottom here: one surface, and every spot that marks it."""
    spots, surfaces = [], []
    for other in others:
        offset = bottom - other.pose_in_world.position
        if np.hypot(offset[0], offset[1]) > other.radius or beyond_outline(other, bottom) > 0:
            continue
        if other.shape is Shape.SPOT:
            spots.append((offset[2], other.name))
        elif other.shape is Shape.CONTAINER and thing.radius < other.radius:
            if WALL - _RESTING_WITHIN < offset[2] < other.height:
                surfaces.append((abs(offset[2] - WALL), "in", other.name, other.height))
        elif abs(offset[2] - other.height) < _RESTING_WITHIN and offset[2] > (other.height - thing.height) / 2:
            rim = _RIM_FIRST * (other.shape is Shape.CONTAINER)
            surfaces.append((abs(offset[2] - other.height) - rim, "on", other.name, other.height))
    if not surfaces and abs(bottom[2]) < _RESTING_WITHIN:
        surfaces.append((0.0, "on", TABLE, np.inf))
    places, thickness = [], np.inf
    if surfaces:
        _, predicate, name, thickness = min(surfaces)
        places.append(Fact(predicate, (thing.name, name)))
    # A spot on top of a thin object, or under its thin support, is near its bottom too.
    own = WALL if thing.shape is Shape.CONTAINER else thing.height
    below, above = (min(_RESTING_WITHIN, size / 2) for size in (own, thickness))
    return places + [Fact("on", (thing.name, name)) for rise, name in spots if -below < rise < above]

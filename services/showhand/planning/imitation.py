"""The goal that a demonstration reached."""

import numpy as np

from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.facts import Amount, Fact
from showhand.model.scene import TABLE, Scene, Shape
from showhand.predicates import replay, state_of, with_plain_gripper

_MOVED = 0.03


def goal_shown(demonstration: Demonstration) -> str:
    """Where it left each object that it handled, and what it left in each container that it filled."""
    start, trajectory, name = demonstration.start, demonstration.trajectory, demonstration.name or demonstration.id
    if start is None or trajectory.positions is None:
        raise InvalidInput(f"{name} was recorded with no {'tool positions' if start else 'scene'}, so it shows no goal")
    start, trajectory = with_plain_gripper(start, trajectory)
    last = len(trajectory) - 1
    changes, worlds = replay(start, trajectory, [last])
    at_changes = replay(start, trajectory, changes)[1]
    handled = dict.fromkeys(world.held for world in (start, *at_changes.values()) if world.held)
    end, state = worlds[last].scene, state_of(worlds[last])
    effects = state_of(start).changes_to(state)
    clauses = [_place_of(each, state.places[each], start.scene, end) for each in handled if each in state.places]
    clauses += (str(fact) for fact in effects.adds if not fact.is_place)
    gained = (gain for gain in effects.gains if gain.scoops > 0)
    clauses += (str(Amount(g.container, g.material, state.scoops(g.container, g.material))) for g in gained)
    if not clauses:
        raise InvalidInput(f"{name} leaves the scene as it was, so it shows no goal")
    return " and ".join(clauses)


def _place_of(name: str, places: list[Fact], start: Scene, end: Scene) -> str:
    """A spot says more than the surface under it. A move from one place on the table to another is to that point."""

    def vagueness(place: Fact) -> tuple[bool, bool, float]:
        support = None if place.arguments[1] == TABLE else end[place.arguments[1]]
        return support is None, support is None or support.shape is not Shape.SPOT, support.radius if support else 0

    place, before, after = min(places, key=vagueness), start[name].pose_in_world, end[name].pose_in_world
    if (
        TABLE in place.arguments
        and before.position[2] < 0.005
        and np.linalg.norm(after.position - before.position) > _MOVED
    ):
        return f"on({name}, {after.position[0]:.3f}, {after.position[1]:.3f})"
    return str(place)

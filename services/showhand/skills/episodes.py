"""Splits a performance into episodes: runs of segments that together change the world once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from showhand.model.facts import Effects
from showhand.model.pose import Pose
from showhand.model.scene import TABLE
from showhand.model.skill import Grip, Source
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.planning.tool_paths import distance_from
from showhand.predicates import lab_facts, replay, state_of
from showhand.skills.performances import Performance

_FUMBLE_WITHIN = 0.025
"""Changes between which the tool strays less than this are one try at one thing."""
_WITHDRAWN = 0.06
"""Metres from a change at which the tool has left it."""


@dataclass(frozen=True, eq=False)
class Episode:
    source: Source
    trajectory: Trajectory
    key: int
    """The sample at which the change happened."""
    before: World
    at_key: World
    effects: Effects
    anchor: str
    """The object that was worked on."""
    first: int = 0
    """The sample at which it begins, in what it was cut from."""

    @property
    def grip(self) -> Grip:
        if self.at_key.held == self.before.held:
            return Grip.KEEP
        return Grip.CLOSE if self.at_key.held else Grip.OPEN


def episodes_of(performance: Performance) -> list[Episode]:
    start, trajectory, cut_indices = performance.start, performance.trajectory, performance.cuts
    path, last = trajectory.tool_in_world, len(trajectory) - 1
    changes, at_cuts = replay(start, trajectory, [0, *cut_indices, last])
    for earlier, later in pairwise(at_cuts):
        if lab_facts(at_cuts[earlier]) != lab_facts(at_cuts[later]) and not any(earlier < k <= later for k in changes):
            changes.append(later)
    keys = _without_fumbles(sorted(changes), path)
    bounds = [0, *(_boundary(path, a, b, cut_indices) for a, b in pairwise(keys)), last]
    worlds = replay(start, trajectory, [*bounds, *keys])[1]
    episodes: list[Episode] = []
    for key, (first, final) in zip(keys, pairwise(bounds), strict=False):
        before = worlds[first]
        effects = state_of(before).changes_to(state_of(worlds[final]))
        deliberate = effects.gains or not all(fact.is_place for fact in effects.adds + effects.deletes)
        # This replay averages the sightings in other blocks than the first did, so it may see a dip a sample later.
        at_key = replace(worlds[key], load=worlds[final].load)
        if deliberate and (anchor := _anchor(effects, before, at_key)):
            source, shown = performance.source(first, final, key), trajectory[first : final + 1]
            episodes.append(Episode(source, shown, key - first, before, at_key, effects, anchor, first))
            if len(episodes) > 1 and _is_put_back(episodes[-2], path[: key + 1], worlds[final]):
                del episodes[-2:]
    return episodes


def _is_put_back(taking: Episode, path_so_far: Pose, now: World) -> bool:
    """Whether what was taken up is back where it was, without having left."""
    carried = path_so_far[taking.first + taking.key :]
    hardly_moved = distance_from(carried[0], carried).max() < _WITHDRAWN
    return bool(taking.grip is Grip.CLOSE and hardly_moved and state_of(taking.before) == state_of(now))


def _without_fumbles(changes: list[int], path: Pose) -> list[int]:
    settled = [a for a, b in pairwise(changes) if distance_from(path[a], path[a : b + 1]).max() > _FUMBLE_WITHIN]
    return settled + changes[-1:]


def _boundary(path: Pose, earlier: int, later: int, cuts: Sequence[int]) -> int:
    """A segment belongs to the change that it ends nearest to. If the tool leaves without a pause, cut halfway."""
    between = path[earlier:later]
    left, ahead = distance_from(path[earlier], between), distance_from(path[later], between)
    withdrawn = [k for k in cuts if earlier < k < later and _WITHDRAWN < left[k - earlier] < ahead[k - earlier]]
    return withdrawn[-1] if withdrawn else earlier + int(np.minimum(left, ahead).argmax())


def _anchor(effects: Effects, before: World, at_key: World) -> str:
    """The nearest object of which something new is true. A spill or a drop into nowhere has none, and is no skill."""
    named = {name for fact in effects.adds for name in fact.arguments} | {gain.container for gain in effects.gains}
    if at_key.held and at_key.held != before.held:
        return at_key.held
    things = [thing for thing in at_key.scene.objects if thing.name in named and thing.name != before.held]
    if not things:
        return TABLE if TABLE in named else ""
    assert at_key.tool_in_world is not None
    tool = at_key.tool_in_world.position
    return min(things, key=lambda thing: float(np.linalg.norm(thing.top_in_world - tool))).name

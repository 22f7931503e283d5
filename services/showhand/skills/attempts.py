"""The try that worked, without the false starts and failed tries around it."""

import numpy as np

from showhand.model.arrays import Mask
from showhand.model.scene import TABLE, Shape
from showhand.model.skill import Grip
from showhand.planning.tool_paths import distance_from
from showhand.predicates import geometry
from showhand.skills.episodes import Episode

CLOSE_IN = 0.11
"""Metres from the key within which a motion is always the skill's own."""
_NEARLY_THERE, _BACKED_OFF = 0.07, 0.035
_BARELY_MOVED = 0.04
_HOVERING = 0.04
"""Metres a second."""


def last_attempt(episode: Episode) -> tuple[int, int]:
    """Its first and last samples. A halt over another object, before or after, is no part of it."""
    aside, key = np.flatnonzero(_hovers_elsewhere(episode)), episode.key
    first = max(_after_failed_tries(episode), aside[aside < key].max(initial=0))
    return int(first), int(aside[aside > key].min(initial=len(episode.trajectory) - 1))


def is_retried(episode: Episode) -> bool:
    return _after_failed_tries(episode) > 0


def is_cut_short(episode: Episode) -> bool:
    """Whether it begins with the tool already at its work, or ends before the tool has left it."""
    path, key = episode.trajectory.tool_in_world, episode.key
    apart = distance_from(path[key], path)
    if episode.grip is Grip.KEEP and episode.anchor != TABLE:
        thing = episode.at_key.scene[episode.anchor]
        if thing.shape is Shape.CONTAINER and min(geometry.gap_to(thing, path.position[k]) for k in (0, -1)) < 0:
            return True
    return bool(min(apart[: key + 1].max(), apart[key:].max()) < _BARELY_MOVED)


def _after_failed_tries(episode: Episode) -> int:
    """Where the tool had backed off farthest, if it was nearly there before. Otherwise 0."""
    points = episode.trajectory.tool_in_world.position
    backwards = np.linalg.norm(points[episode.key :: -1] - points[episode.key], axis=1)
    earlier = (backwards < _NEARLY_THERE) & (np.maximum.accumulate(backwards) - backwards > _BACKED_OFF)
    return episode.key - int(backwards[: earlier.argmax()].argmax()) if earlier.any() else 0


def _hovers_elsewhere(episode: Episode) -> Mask:
    times, points = episode.trajectory.times, episode.trajectory.tool_in_world.position
    ahead, behind = (np.searchsorted(times, times + shift).clip(0, len(times) - 1) for shift in (0.1, -0.1))
    slow = np.linalg.norm(points[ahead] - points[behind], axis=1) < _HOVERING * (times[ahead] - times[behind])
    over = np.zeros(len(times), dtype=bool)
    for thing in episode.at_key.scene.objects:
        if thing.name not in (episode.anchor, episode.before.held):
            outside = geometry.beyond_outline(thing, points)
            over |= (outside < 0) & (outside[episode.key] > 0)
    hovers: Mask = slow & over & (np.linalg.norm(points - points[episode.key], axis=1) > CLOSE_IN)
    return hovers

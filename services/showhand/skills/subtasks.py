"""A person's own sub-tasks: each recording, or each stretch between its marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from showhand.model.facts import Effects
from showhand.model.skill import Source
from showhand.model.trajectory import Trajectory
from showhand.planning.tool_paths import distance_from
from showhand.skills.changes import net_effects
from showhand.skills.episodes import Episode
from showhand.skills.performances import Performance

_TINY_SECONDS, _TINY_METRES = 0.5, 0.02


@dataclass(frozen=True, eq=False)
class SubTask:
    name: str
    source: Source
    trajectory: Trajectory
    episodes: tuple[Episode, ...]
    """The changes made in it, each cut down to what lies in it. Their `first` counts from its own first sample."""
    is_whole_recording: bool = True

    @cached_property
    def effects(self) -> Effects:
        return net_effects(self.episodes)

    @property
    def is_tiny(self) -> bool:
        path = self.trajectory.tool_in_world
        return self.trajectory.duration < _TINY_SECONDS or bool(distance_from(path[0], path).max() < _TINY_METRES)

    @property
    def is_valid(self) -> bool:
        return bool(self.effects) and not self.is_tiny


def sub_tasks_of(performance: Performance, episodes: Sequence[Episode]) -> Iterator[SubTask]:
    for shown, offset in zip(performance.recordings, performance.firsts.tolist(), strict=True):
        elapsed = shown.trajectory.times - shown.trajectory.times[0]
        marked = {0: ""} | {int(np.searchsorted(elapsed, mark.time)): mark.name for mark in shown.marks}
        starts = sorted(k for k in marked if k == 0 or k < len(elapsed) - 1)
        for number, (start, end) in enumerate(zip(starts, [*starts[1:], len(elapsed)], strict=True), 1):
            first, last = offset + start, offset + end - 1
            part = marked[start] or f"part {number}"
            yield SubTask(
                f"{shown.name}: {part}" if starts[1:] else shown.name,
                performance.source(first, last, first),
                performance.trajectory[first : last + 1],
                tuple(_within(e, first, last, performance) for e in episodes if first <= e.first + e.key <= last),
                is_whole_recording=not starts[1:],
            )


def on_its_own(episode: Episode) -> SubTask:
    """As repair cuts it."""
    return SubTask("", episode.source, episode.trajectory, (replace(episode, first=0),), is_whole_recording=False)


def _within(episode: Episode, first: int, last: int, performance: Performance) -> Episode:
    key = episode.first + episode.key
    start, end = max(first, episode.first), min(last, episode.first + len(episode.trajectory) - 1)
    source, trajectory = performance.source(start, end, key), performance.trajectory[start : end + 1]
    return replace(episode, source=source, trajectory=trajectory, key=key - start, first=start - first)

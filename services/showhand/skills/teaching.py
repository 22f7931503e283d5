"""All that a set of demonstrations shows, both as the person cut it and as the world's changes do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from showhand.model.counts import counted
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.world import World
from showhand.skills.episodes import Episode, episodes_of
from showhand.skills.performances import Segment, in_runs, performance_of
from showhand.skills.subtasks import SubTask, sub_tasks_of


@dataclass(frozen=True, eq=False)
class Teaching:
    episodes: list[Episode] = field(default_factory=list)
    sub_tasks: list[SubTask] = field(default_factory=list)
    unusable: dict[Demonstration, str] = field(default_factory=dict)
    """Why each of these shows nothing. They have no sub-tasks."""
    starts: list[World] = field(default_factory=list)
    """Of the recordings that had a scene."""


def teaching_in(
    demonstrations: Sequence[Demonstration], segment: Segment, progress: Callable[[str], object]
) -> Teaching:
    teaching = Teaching()
    for run in in_runs(demonstrations):
        teaching.starts.extend([run[0].start] if run[0].start else [])
        try:
            performance = performance_of(run, segment)
            if not (episodes := episodes_of(performance)):
                raise InvalidInput(_why_nothing(run[0]))
        except InvalidInput as error:
            teaching.unusable.update(dict.fromkeys(run, str(error)))
            continue
        teaching.episodes.extend(episodes)
        teaching.sub_tasks.extend(sub_tasks_of(performance, episodes))
        name = run[0].name + f" and {counted(len(run) - 1, 'recording')} after it" * (len(run) > 1)
        progress(f"cut {name} into {len(performance.cuts) + 1} segments, which make {len(episodes)} changes")
    return teaching


def _why_nothing(demonstration: Demonstration) -> str:
    trajectory = demonstration.trajectory
    if demonstration.start and (closed := np.flatnonzero(np.diff(trajectory.gripper_closed() * 1) > 0)).size:
        when = trajectory.times[closed[0]] - trajectory.times[0]
        where = ", ".join(f"{metres:.3f}" for metres in trajectory.tool_in_world.position[closed[0]])
        return f"the gripper closes at {when:.1f} s, at ({where}), where the scene has nothing to take"
    return "nothing is taken up or put down in it"

"""The learning workflow."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from showhand import dmp, segmentation
from showhand.model.cuts import Cut
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.skill import Skill
from showhand.model.trajectory import Trajectory
from showhand.planning.anchors import bearing
from showhand.skills.episodes import Episode, episodes_of
from showhand.skills.motions import Fit, motion_of, work_in
from showhand.skills.operators import Lifted, learn_operator, lift, name_for

Segment = Callable[[Trajectory, Sequence[float]], Sequence[Cut]]


def learn(
    demonstrations: Sequence[Demonstration],
    segment: Segment = segmentation.segment,
    fit: Fit = dmp.fit_several,
    progress: Callable[[str], object] = len,
) -> list[Skill]:
    """A skill for each kind of change that the demonstrations make, in the order first shown."""
    if not demonstrations:
        raise InvalidInput("name at least one demonstration to learn from")
    repeats: dict[object, list[Lifted]] = defaultdict(list)
    for demonstration in demonstrations:
        cuts = [cut.time for cut in segment(demonstration.trajectory, [mark.time for mark in demonstration.marks])]
        episodes = _episodes(demonstration, cuts)
        for lifted in map(lift, episodes):
            repeats[lifted.signature].append(lifted)
        progress(f"cut {demonstration.name} into {len(cuts) + 1} segments, which make {len(episodes)} changes")
    return [_skill(alike, fit) for alike in repeats.values()]


def _episodes(demonstration: Demonstration, cuts: Sequence[float]) -> list[Episode]:
    try:
        if episodes := episodes_of(demonstration, cuts):
            return episodes
        trajectory = demonstration.trajectory
        if demonstration.start and (closed := np.flatnonzero(np.diff(trajectory.gripper_closed() * 1) > 0)).size:
            when = trajectory.times[closed[0]] - trajectory.times[0]
            where = ", ".join(f"{metres:.3f}" for metres in trajectory.tool_in_world.position[closed[0]])
            raise InvalidInput(f"the gripper closes at {when:.1f} s, at ({where}), where the scene has nothing to take")
        raise InvalidInput("nothing is taken up or put down in it")
    except InvalidInput as error:
        raise InvalidInput(f"cannot learn from {demonstration.id or demonstration.name}: {error}") from None


def _skill(repeats: Sequence[Lifted], fit: Fit) -> Skill:
    works = work_in([lifted.episode for lifted in repeats])
    operator, anchor = learn_operator(repeats, all(work.arrived_level for work in works))
    typical, phases = motion_of(works, fit)
    return Skill(
        name=name_for(operator.effects),
        tool=typical.episode.before.scene.tool.kind,
        operator=operator,
        anchor=anchor,
        key_in_anchor=typical.key_in_anchor,
        heading=typical.key_in_world.yaw,
        bearing=bearing(typical.key_in_world.position),
        phases=phases,
        sources=tuple(work.episode.source for work in works),
    )

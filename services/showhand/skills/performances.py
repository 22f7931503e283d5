"""Recordings as the learner reads them: where one goes on in the next, the two are one performance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from showhand.model.arrays import Indices
from showhand.model.cuts import Cut
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.skill import Source
from showhand.model.trajectory import Trajectory, concatenate
from showhand.model.world import World
from showhand.planning.tool_paths import distance_from
from showhand.predicates import replay, state_of
from showhand.skills.setting import setting_of

Segment = Callable[[Trajectory, Sequence[float]], Sequence[Cut]]
_SAME_POSE, _SAME_PLACE = 0.01, 0.015
_SECONDS_BETWEEN = 0.03


@dataclass(frozen=True, eq=False)
class Performance:
    recordings: tuple[Demonstration, ...]
    start: World
    trajectory: Trajectory
    cuts: tuple[int, ...] = ()
    """The samples at which segmentation cuts it."""

    @cached_property
    def firsts(self) -> Indices:
        """The sample at which each recording begins."""
        return np.cumsum([0, *(len(each.trajectory) for each in self.recordings[:-1])])

    def source(self, first: int, last: int, inside: int) -> Source:
        """The part of this run of samples that lies in the same recording as the sample `inside`."""
        number = int(np.searchsorted(self.firsts, inside, side="right")) - 1
        shown, times = self.recordings[number], self.recordings[number].trajectory.times
        start, end = times[np.clip([first, last] - self.firsts[number], 0, len(times) - 1)] - times[0]
        return Source(shown.id, float(start), float(end), shown.version)


def in_runs(demonstrations: Sequence[Demonstration]) -> Iterator[list[Demonstration]]:
    """In the order recorded, each with those that go on from it."""
    run: list[Demonstration] = []
    for shown in sorted(demonstrations, key=lambda each: each.recorded):
        if run and not _goes_on(run[-1], shown):
            yield run
            run = []
        run.append(shown)
    if run:
        yield run


def performance_of(run: Sequence[Demonstration], segment: Segment) -> Performance:
    """Segmentation is not told of the person's marks, which may be anywhere."""
    parts = [run[0].trajectory]
    for part in (shown.trajectory for shown in run[1:]):
        parts.append(replace(part, times=part.times - part.times[0] + parts[-1].times[-1] + _SECONDS_BETWEEN))
    whole = concatenate(parts) if run[1:] else parts[0]
    start, trajectory = setting_of(replace(run[0], trajectory=whole))
    cuts = np.searchsorted(whole.times - whole.times[0], [cut.time for cut in segment(whole, ())])
    return Performance(tuple(run), start, trajectory, tuple(np.minimum(cuts, len(whole) - 1).tolist()))


def _stock(world: World) -> object:
    return world.scene.names, world.scene.tool, world.load, state_of(world).amounts


def _goes_on(earlier: Demonstration, later: Demonstration) -> bool:
    a, b = earlier.trajectory, later.trajectory
    if (a.channels, a.joint_names, bool(earlier.start)) != (b.channels, b.joint_names, bool(later.start)):
        return False
    if a.positions is None or distance_from(a.tool_in_world[-1], b.tool_in_world[:1])[0] > _SAME_POSE:
        return False
    if later.start is None:  # with no scene to compare, only a load that is carried over shows it
        return bool(a.gripper_closed()[-1] and b.gripper_closed()[0] and not a.gripper_closed()[0])
    try:
        left, found = replay(*setting_of(earlier), [len(a) - 1])[1][len(a) - 1], later.start
    except InvalidInput:
        return False
    # What the gripper holds is not compared, as the recorder may have stopped while the fingers moved.
    if _stock(left) != _stock(found):
        return False
    pairs = zip(left.scene.objects, found.scene.objects, strict=True)
    return all(np.linalg.norm(x.pose_in_world.position - y.pose_in_world.position) < _SAME_PLACE for x, y in pairs)

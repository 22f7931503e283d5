"""The part of an episode that is work on an object and not travel, in that object's frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, resample
from showhand.model.obstacle import MAX_OBSTACLES, Obstacle
from showhand.model.pose import Pose
from showhand.model.primitive import MAX_EXAMPLES, Example, Primitive
from showhand.model.scene import TABLE, Shape
from showhand.model.skill import Grip, Phase
from showhand.model.trajectory import Trajectory
from showhand.planning.anchors import anchor_point, equivalent_yaws
from showhand.planning.tool_paths import distance_from
from showhand.predicates import geometry
from showhand.skills.attempts import CLOSE_IN, last_attempt
from showhand.skills.episodes import Episode

_RADII = np.arange(0.25, CLOSE_IN - 0.005, -0.01)
"""How far from its key a skill's own motion may reach."""
_AGREE_WITHIN = 0.02
_DAWDLE = 0.04
"""Metres a second. Whatever was shown slower than this, pauses included, is replayed at it."""
_MEANT_CENTRE, _MEANT_SQUARE = 0.008, np.radians(8)
_SAME_WAY = 0.05
"""Metres. Repeats that stay nearer to each other than this leave little room between them, beside the tool."""


class Fit(Protocol):
    def __call__(
        self, examples: Sequence[Example], n_weights: int, *, within: float, obstacles: Sequence[Obstacle]
    ) -> Primitive: ...


@dataclass(frozen=True, eq=False)
class Work:
    episode: Episode
    key_in_world: Pose
    key_in_anchor: Pose
    first: int
    last: int

    @property
    def path_in_anchor(self) -> Pose:
        path = self.episode.trajectory.tool_in_world[self.first : self.last + 1]
        return self.key_in_anchor @ self.key_in_world.inverse() @ path

    @property
    def arrived_level(self) -> bool:
        return stays_level_until(self.episode, self.first)


def stays_level_until(episode: Episode, sample: int) -> bool:
    return geometry.stays_level(episode.before, episode.trajectory.tool_in_world[: sample + 1])


def extent(episode: Episode, attempt: tuple[int, int], approach: float, retreat: float) -> tuple[int, int]:
    """The samples at which an attempt comes this near to the key for good, and first leaves it this far."""
    path, key = episode.trajectory.tool_in_world, episode.key
    apart = distance_from(path[key], path)
    first = np.flatnonzero(apart[:key] > approach).max(initial=-1) + 1
    last = key + np.flatnonzero(apart[key:] > retreat).min(initial=len(apart)) - 1
    return int(max(first, attempt[0])), int(min(last, attempt[1]))


def work_in(repeats: Sequence[Episode]) -> list[Work]:
    """Each repeat from where all of them begin to move alike, on the way in, to where they part, on the way out."""
    shown = [(episode, _key_frames(episode), last_attempt(episode)) for episode in repeats]

    def within(approach: float, retreat: float) -> list[Work]:
        return [Work(each, *keys, *extent(each, attempt, approach, retreat)) for each, keys, attempt in shown]

    def widest_agreeing(end: int) -> float:
        for radius in _RADII:
            points = np.array([work.path_in_anchor.position[end] for work in within(radius, radius)])
            if np.linalg.norm(points - np.median(points, axis=0), axis=1).mean() < _AGREE_WITHIN:
                break
        return float(radius)

    return within(widest_agreeing(0), widest_agreeing(-1))


def most_typical(works: Sequence[Work]) -> Work:
    """The repeat whose path is nearest to all the others."""
    shapes = []
    for work in works:
        points = work.path_in_anchor.position
        along = np.cumsum(np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1))
        shapes.append(resample(np.linspace(0, along[-1], 50), along, points))
    return works[int(np.argmin([np.linalg.norm(np.array(shapes) - shape, axis=2).sum() for shape in shapes]))]


def motion_of(works: Sequence[Work], fit: Fit) -> tuple[Work, tuple[Phase, ...]]:
    """The repeat whose key frame the skill takes, and the mean motion in it of all that go the same way.

    There is one primitive, or one up to the gripper's action and one after it.
    """
    works = works[-MAX_EXAMPLES:]
    while True:
        typical = most_typical(works)
        grip, obstacles = typical.episode.grip, _obstacles(works, typical)
        phases = []
        for then, *examples in zip((grip, Grip.KEEP), *(_examples(work, typical) for work in works), strict=False):
            phases.append(Phase(fit(examples, weights_for(examples), within=_SAME_WAY, obstacles=obstacles), then))
        # The phases only meet if they are means of the same repeats.
        fewest = min((phase.primitive.averaged for phase in phases), key=len)
        if len(fewest) == len(works):
            return typical, tuple(phases)
        works = [works[k] for k in fewest]


def weights_for(examples: Sequence[Example]) -> int:
    return int(np.clip(8 * np.mean([each.times[-1] for each in examples]), 12, 60))


def example_of(trajectory: Trajectory, first: int, last: int, world_in_key: Pose) -> Example:
    rows = np.arange(first, last + 1) if last > first else np.array([first, first])
    path = world_in_key @ trajectory.tool_in_world[rows]
    return Example(_brisk(trajectory.times[rows], path), path.position, path.quat_xyzw)


def _world_in_key(work: Work, typical: Work) -> Pose:
    """Grasps are laid over each other where the fingers act, and other work where its object is."""
    if work.episode.grip is not Grip.KEEP:
        return work.key_in_world.inverse()
    return typical.key_in_anchor.inverse() @ work.key_in_anchor @ work.key_in_world.inverse()


def _examples(work: Work, typical: Work) -> list[Example]:
    episode = work.episode
    spans = pairwise([work.first, *[episode.key] * (episode.grip is not Grip.KEEP), work.last])
    return [example_of(episode.trajectory, *span, _world_in_key(work, typical)) for span in spans]


def _obstacles(works: Sequence[Work], typical: Work) -> list[Obstacle]:
    """What stood nearest to the key, in any repeat."""
    found = []
    for work in works:
        world, world_in_key = work.episode.at_key, _world_in_key(work, typical)
        for thing in world.scene.objects:
            if thing.shape is not Shape.SPOT and thing.name not in (work.episode.anchor, work.episode.before.held):
                found.append(Obstacle.around(thing.at(world_in_key @ thing.pose_in_world)))
    return sorted(found, key=lambda each: float(np.linalg.norm(each.pose_in_world.position)))[:MAX_OBSTACLES]


def _brisk(times: Array, path: Pose) -> Array:
    """Times from zero with the dawdling taken out. Speed is taken over a third of a second, to see past tremor."""
    steps = np.maximum(np.diff(times), 1e-3 * (np.diff(times) == 0))
    ahead, behind = (np.searchsorted(times, times[1:] + shift).clip(0, len(times) - 1) for shift in (1 / 6, -1 / 6))
    behind = np.minimum(behind, np.arange(len(times) - 1))
    speed = distance_from(path[behind], path[ahead]) / np.maximum(times[ahead] - times[behind], 1e-3)
    brisk = np.concatenate([[0], np.cumsum(steps * np.clip(speed / _DAWDLE, 0.02, 1))])
    stretched: Array = brisk * max(1, 0.1 / brisk[-1])
    return stretched


def _key_frames(episode: Episode) -> tuple[Pose, Pose]:
    """The key frame in the world, and in the anchor's frame."""
    tool, world = episode.trajectory.tool_in_world[episode.key], episode.at_key
    heading = float(quaternions.heading(tool.quat_xyzw))
    key_in_world = Pose.upright(tool.position, heading)
    if episode.anchor == TABLE:
        return key_in_world, Pose.upright()
    thing = world.scene[episode.anchor]
    anchor_in_world = Pose.upright(anchor_point(thing, episode.grip is Grip.CLOSE), equivalent_yaws(thing, heading)[0])
    point = world.scene[episode.before.held].pose_in_world.position if episode.grip is Grip.OPEN else tool.position
    key = anchor_in_world.inverse() @ Pose.upright(point, heading)
    if episode.grip is Grip.KEEP:
        return key_in_world, key
    # People aim at centres and square up with faces. Their small misses would add up in a stack.
    offset = key.position * (np.abs(key.position) > _MEANT_CENTRE)
    if episode.grip is Grip.OPEN and any(fact.predicate == "on" for fact in episode.effects.adds):
        offset[2] = 0
    return key_in_world, Pose.upright(offset, key.yaw * (abs(key.yaw) > _MEANT_SQUARE))

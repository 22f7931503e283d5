"""Follows a world through what a lab records of it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, Mask
from showhand.model.pose import Pose
from showhand.model.scene import FARTHEST, GRIPPER_OPENING, SceneObject, Shape, ToolKind
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.predicates import geometry

_BLOCK_SECONDS = 0.5
_MEMORY = 120
"""The most sightings over which the pose of an object at rest is averaged."""
_SHIFT, _TURN = 0.002, np.radians(1)
"""The noise expected of one sighting."""
_GRASP_WITHIN = 0.015
_SHUT, _AJAR = 0.002, GRIPPER_OPENING - 0.003


class Tracker:
    """Keeps `world` current. An object that perception does not report goes with the gripper and stays where left."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._sightings: dict[str, int] = {}

    def update(self, samples: Trajectory) -> list[int]:
        """Takes in the next samples. Returns the indices at which the tool took something up or gave it up."""
        edges = [0, len(samples)]
        if samples.objects:
            blocks = (samples.times - samples.times[0]) // _BLOCK_SECONDS
            edges[1:1] = (np.flatnonzero(np.diff(blocks)) + 1).tolist()
        path, events = samples.tool_in_world, []
        for start, end in pairwise(edges):
            self.look({name: poses[start:end] for name, poses in samples.objects.items()})
            if self.world.scene.tool.kind is ToolKind.SCOOP:
                events += [start + k for k in self._follow_scoop(path[start:end])]
            elif samples.gripper is not None:
                events += [start + k for k in self._follow_gripper(path[start:end], samples.gripper[start:end])]
            self._move_tool(path[end - 1])
        self.world = replace(
            self.world,
            joints=None if samples.joints is None else samples.joints[-1],
            gripper=None if samples.gripper is None else float(samples.gripper[-1]),
        )
        return events

    def look(self, objects: Mapping[str, Pose]) -> None:
        """Takes in a run of sightings of each of these objects."""
        for thing in self.world.scene.objects:
            if thing.name not in objects or thing.name == self.world.held:
                continue
            poses = objects[thing.name]
            if not (seen := np.flatnonzero((np.abs(poses.position) < FARTHEST).all(axis=1))).size:
                continue
            before, quats = thing.pose_in_world, poses.quat_xyzw[seen]
            quats = np.where(np.isfinite(quats).all(axis=1, keepdims=True), quats, before.quat_xyzw)
            position = poses.position[seen].mean(axis=0)
            quat = quaternions.normalized(quaternions.continuing(before.quat_xyzw, quats).mean(axis=0))
            allowance = 1 + 5 / np.sqrt(len(seen))
            at_rest = (
                np.linalg.norm(position - before.position) < allowance * _SHIFT
                and quaternions.angle_between(quat, before.quat_xyzw) < allowance * _TURN
            )
            count = len(seen) + (min(self._sightings.get(thing.name, 0), _MEMORY) if at_rest else 0)
            self._sightings[thing.name], share = count, len(seen) / count
            quat = quaternions.normalized(before.quat_xyzw + share * (quat - before.quat_xyzw))
            self._change(thing.at(Pose(before.position + share * (position - before.position), quat)))
            if thing.name not in self.world.seen:
                self.world = replace(self.world, seen=(*self.world.seen, thing.name))

    def _change(self, *things: SceneObject) -> None:
        self.world = replace(self.world, scene=self.world.scene.updated(*things))

    def _move_tool(self, tool_in_world: Pose) -> None:
        if self.world.held and self.world.tool_in_world is not None:
            self._change(self.world.scene[self.world.held].at(tool_in_world @ self.world.held_in_tool))
        self.world = replace(self.world, tool_in_world=tool_in_world)

    def _follow_gripper(self, path: Pose, gaps: Array) -> list[int]:
        gaps = np.concatenate([[self.world.finger_gap], gaps])
        pinching = (gaps > _SHUT) & (gaps < _AJAR)
        events = []
        for k in np.flatnonzero(np.diff(pinching)).tolist():
            self._move_tool(path[k])
            held = self._between_fingers(path.position[k]) if gaps[k] >= _AJAR and pinching[k + 1] else ""
            if held != self.world.held:
                self._sightings.pop(self.world.held, None)
                self.world = replace(self.world, held=held)
                events.append(k)
        self.world = replace(self.world, gripper=float(gaps[-1]))
        return events

    def _between_fingers(self, point: Array) -> str:
        gaps = [(geometry.gap_to(thing, point), thing.name) for thing in self.world.scene.objects if thing.movable]
        gap, name = min(gaps, default=(np.inf, ""))
        return name if gap < _GRASP_WITHIN else ""

    def _follow_scoop(self, path: Pose) -> list[int]:
        tool, events, at = self.world.scene.tool, list[int](), 0
        tipped = geometry.tilt(self.world, path) > np.arctan2(tool.depth, tool.radius)
        while True:
            rest = path[at:]
            stocked = [t for t in self.world.scene.objects if t.shape is Shape.CONTAINER and any(t.contents.values())]
            dips = np.array([geometry.dipped_in(thing, tool, rest) for thing in stocked], dtype=bool)
            dipped = dips.any(axis=0) if stocked else np.zeros(len(rest.position), dtype=bool)
            # A steeply tipped scoop keeps nothing, and a buried one loses nothing.
            changes = tipped[at:] & ~dipped if self.world.load else dipped & ~tipped[at:]
            if not changes.any():
                return events
            first = int(np.argmax(changes))
            if self.world.load:
                if (beneath := geometry.container_under_lip(self.world.scene, rest[first])) is not None:
                    self._gain(beneath, self.world.load, 1)
                self.world = replace(self.world, load="")
            else:
                source = stocked[int(np.argmax(dips[:, first]))]
                self.world = replace(self.world, load=geometry.scooped_from(source.contents))
                self._gain(source, self.world.load, -1)
            events.append(at + first)
            at += first + 1

    def _gain(self, container: SceneObject, material: str, scoops: int) -> None:
        contents = {**container.contents, material: container.contents.get(material, 0) + scoops}
        self._change(replace(container, contents=contents))


def plain_gaps(closed: Mask) -> Array:
    """Gaps that the tracker reads as closed and open, in place of a gripper's readings on any scale."""
    return np.where(closed, GRIPPER_OPENING / 2, GRIPPER_OPENING)


def replay(start: World, trajectory: Trajectory, stops: Iterable[int]) -> tuple[list[int], dict[int, World]]:
    """The samples at which the tool took up or gave up something, and the world after each of `stops`."""
    tracker, changes, worlds, done = Tracker(start), [], {}, 0
    for stop in sorted(set(stops)):
        changes += [done + k for k in tracker.update(trajectory[done : stop + 1])]
        worlds[stop], done = tracker.world, stop + 1
    return changes, worlds

"""Follows a world through what a lab records of it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from showhand.model.arrays import Array, Mask
from showhand.model.pose import Pose
from showhand.model.scene import FARTHEST, GRIPPER_OPENING, WALL, SceneObject, Shape, ToolKind
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.predicates import geometry
from showhand.predicates.resting import rested
from showhand.predicates.surfaces import surface_if_wider
from showhand.predicates.track import Track

_BLOCK_SECONDS = 0.5
_FRESH_SECONDS, _HIDDEN_SECONDS = 0.15, 2.0
"""How old a sighting may be and stand for now, and after how long without one an object is taken to be out of view."""
_SHARP = 0.002
"""Metres of noise up to which a lab's description of its shapes is taken at its word."""
_GRASP_WITHIN = 0.015
_SHUT, _AJAR = 0.002, GRIPPER_OPENING - 0.003


class Tracker:
    """Keeps `world` current. An object that perception does not report goes with the gripper and stays where left."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._tracks: dict[str, Track] = {}
        self._awaited_since: dict[str, float] = {}
        self._now = 0.0

    @property
    def unsettled(self) -> set[str]:
        """The objects that it pays to watch for longer: they have just moved, been let go or dropped out of view."""
        ages = {name: self._now - since for name, since in self._awaited_since.items() if name != self.world.held}
        return {
            name
            for name, age in ages.items()
            if age < _HIDDEN_SECONDS and (age > _FRESH_SECONDS or not self._tracks[name].settled)
        }

    def update(self, samples: Trajectory) -> list[int]:
        """Takes in the next samples. Returns the indices at which the tool took something up or gave it up."""
        edges = [0, len(samples)]
        if samples.objects:
            changes = np.diff((samples.times - samples.times[0]) // _BLOCK_SECONDS) != 0
            if samples.gripper is not None:  # sightings count up to a grasp, and from a release
                changes |= np.diff(_pinching(np.append(self.world.finger_gap, samples.gripper[:-1])))
            edges[1:1] = (np.flatnonzero(changes) + 1).tolist()
        path, events = samples.tool_in_world, []
        for start, end in pairwise(edges):
            self._now = float(samples.times[end - 1])
            self.look({name: poses[start:end] for name, poses in samples.objects.items()}, samples.times[start:end])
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

    def look(self, objects: Mapping[str, Pose], times: Array | None = None) -> None:
        """Takes in a run of sightings of each of these objects, made at these times or else just now."""
        moved, first = {}, []
        for thing in self.world.scene.objects:
            if (name := thing.name) not in objects or name == self.world.held:
                continue
            poses, known = objects[name], name in self.world.seen
            if not (seen := np.flatnonzero((np.abs(poses.position) < FARTHEST).all(axis=1))).size:
                continue
            quats = poses.quat_xyzw[seen]
            if not (finite := np.isfinite(quats)).all():
                quats = np.where(finite.all(axis=1, keepdims=True), quats, thing.pose_in_world.quat_xyzw)
            if name not in self._tracks:
                self._tracks[name] = Track(thing.pose_in_world if known else None)
            if (pose := self._tracks[name].add(poses.position[seen], quats)) is not None:
                moved[name] = pose
            self._awaited_since[name] = self._now if times is None else float(times[seen[-1]])
            first += [name] * (not known)
        if moved:
            self._change(*rested(self.world, moved, min(self._tracks[name].noise for name in moved)))
        if first:
            self.world = replace(self.world, seen=(*self.world.seen, *first))

    def _change(self, *things: SceneObject) -> None:
        self.world = replace(self.world, scene=self.world.scene.updated(*things))

    def _move_tool(self, tool_in_world: Pose) -> None:
        if self.world.held and self.world.tool_in_world is not None:
            self._change(self.world.scene[self.world.held].at(tool_in_world @ self.world.held_in_tool))
        self.world = replace(self.world, tool_in_world=tool_in_world)

    def _follow_gripper(self, path: Pose, gaps: Array) -> list[int]:
        gaps = np.concatenate([[self.world.finger_gap], gaps])
        pinching, events = _pinching(gaps), []
        for k in np.flatnonzero(np.diff(pinching)).tolist():
            self._move_tool(path[k])
            held = self._between_fingers(path.position[k]) if gaps[k] >= _AJAR and pinching[k + 1] else ""
            if held != self.world.held:
                self._lose_sight_of(self.world.held)
                self.world = replace(self.world, held=held)
                events.append(k)
        self.world = replace(self.world, gripper=float(gaps[-1]))
        return events

    def _lose_sight_of(self, name: str) -> None:
        """Where a thing lies that has left the fingers is assumed until it is seen again."""
        if track := self._tracks.get(name):
            track.forget()
            self._awaited_since[name] = self._now
        self.world = replace(self.world, seen=tuple(other for other in self.world.seen if other != name))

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
            dips = np.array([self._dipped_in(thing, rest.position) for thing in stocked], dtype=bool)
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

    def _dipped_in(self, container: SceneObject, points: Array) -> Mask:
        """Where things are seen poorly, a cup that is well inside counts if it would fill in a narrower container."""
        tool, track = self.world.scene.tool, self._tracks.get(container.name)
        surface = surface_if_wider(container, tool, 0.0)
        if track and track.noise > _SHARP:
            highest = surface_if_wider(container, tool, -3 * (track.noise - _SHARP))
            surface = max(surface, min(highest, container.top_in_world[2] - tool.depth / 2))
        below: Mask = points[:, 2] < surface
        return below & (geometry.beyond_outline(container, points) < -WALL) if below.any() else below

    def _gain(self, container: SceneObject, material: str, scoops: int) -> None:
        contents = {**container.contents, material: container.contents.get(material, 0) + scoops}
        self._change(replace(container, contents=contents))


def _pinching(gaps: Array) -> Mask:
    return (gaps > _SHUT) & (gaps < _AJAR)


def plain_gaps(closed: Mask) -> Array:
    """Gaps that the tracker reads as closed and open, in place of a gripper's readings on any scale."""
    return np.where(closed, GRIPPER_OPENING / 2, GRIPPER_OPENING)


def with_plain_gripper(start: World, trajectory: Trajectory) -> tuple[World, Trajectory]:
    """Both with a gripper's readings, on whatever scale, as gaps that the tracker reads."""
    if start.scene.tool.kind is not ToolKind.GRIPPER or trajectory.gripper is None:
        return start, trajectory
    closed = trajectory.gripper_closed()
    gaps = plain_gaps(closed | (bool(start.held) and not closed.any()))
    return replace(start, gripper=float(gaps[0])), replace(trajectory, gripper=gaps)


def replay(start: World, trajectory: Trajectory, stops: Iterable[int]) -> tuple[list[int], dict[int, World]]:
    """The samples at which the tool took up or gave up something, and the world after each of `stops`."""
    tracker, changes, worlds, done = Tracker(start), [], {}, 0
    for stop in sorted(set(stops)):
        changes += [done + k for k in tracker.update(trajectory[done : stop + 1])]
        worlds[stop], done = tracker.world, stop + 1
    return changes, worlds

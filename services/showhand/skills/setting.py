"""The world in which a demonstration took place, imagined from the gripper where nothing else says."""

from dataclasses import replace

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, Mask
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, Scene, SceneObject, Shape, ToolKind, spot
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.planning.anchors import GRASP_DEPTH
from showhand.predicates import Tracker, plain_gaps, with_plain_gripper

ANY_KIND = ""
_SAME_PLACE = 0.012
_CARRIED = 0.05
"""Metres that a closed gripper must go, before it opens for good, to be taken as carrying something."""


def setting_of(demonstration: Demonstration) -> tuple[World, Trajectory]:
    """The world at the start, and the recording with its gripper as plain open and closed."""
    trajectory, start = demonstration.trajectory, demonstration.start
    if trajectory.positions is None:
        raise InvalidInput("it has no tool positions (x, y, z)")
    if start is not None and start.scene.tool.kind is not ToolKind.GRIPPER:
        return start, trajectory
    if trajectory.gripper is None:
        raise InvalidInput("it has no gripper readings, and no scene with another tool, so nothing shows what it does")
    if start is not None:
        return with_plain_gripper(start, trajectory)
    closed = trajectory.gripper_closed()
    if (releases := np.flatnonzero(closed[:-1] > closed[1:])).size and not closed[: releases[-1]].all():
        closed[releases[-1] + 1 :] = False  # a gripper that shuts after its last release is being put away
    gaps = plain_gaps(closed)
    trajectory = _with_z_out_of_the_gripper(replace(trajectory, gripper=gaps, objects={}), closed)
    return replace(_imagined_world(trajectory, _begins_loaded(trajectory, closed)), gripper=float(gaps[0])), trajectory


def is_imagined(scene: Scene) -> bool:
    return all(thing.kind == ANY_KIND for thing in scene.objects)


def _with_z_out_of_the_gripper(trajectory: Trajectory, closed: Mask) -> Trajectory:
    """Nothing is picked off a table from beneath, so a z axis that points up at the grasp points into the wrist."""
    quats = trajectory.tool_in_world.quat_xyzw
    if quaternions.rotate(quats[closed.argmax()], [0, 0, 1])[2] < np.cos(np.pi / 4):
        return trajectory
    return replace(trajectory, quats_xyzw=quaternions.multiply(quats, quaternions.POINTING_DOWN))


def _begins_loaded(trajectory: Trajectory, closed: Mask) -> bool:
    """A gripper that begins shut and closes again later was only at rest."""
    carried, rest = np.split(trajectory.tool_in_world.position, [int(closed.argmin())])
    return bool(len(carried) and not closed[len(carried) :].any() and np.linalg.norm(carried[0] - rest[0]) > _CARRIED)


def _imagined_world(trajectory: Trajectory, loaded: bool) -> World:
    """A cube wherever the gripper closes on none, and a place under each and wherever one is let go."""
    assert trajectory.gripper is not None
    path, things = trajectory.tool_in_world, list[SceneObject]()

    def next_name(noun: str) -> str:
        return f"{noun} {1 + sum(thing.name.startswith(noun) for thing in things)}"

    def cube_at(k: int) -> SceneObject:
        pose = Pose.upright(path.position[k] - [0, 0, GRASP_DEPTH], float(quaternions.heading(path.quat_xyzw[k])))
        return SceneObject(next_name("object"), ANY_KIND, Shape.BOX, np.full(3, 2 * GRASP_DEPTH), pose)

    start = World(Scene(), gripper=float(trajectory.gripper[0]))
    if loaded:
        things.append(cube := cube_at(0))
        start = replace(start, scene=Scene(objects=(cube,)), tool_in_world=path[0], held=cube.name)
    tracker, done = Tracker(start), 0

    def imagine(thing: SceneObject) -> None:
        things.append(thing)
        tracker.world = replace(tracker.world, scene=tracker.world.scene.updated(thing))

    def mark(bottom: Array) -> None:
        places = (thing for thing in things if thing.shape is Shape.SPOT)
        if not any(np.linalg.norm(place.pose_in_world.position - bottom) < _SAME_PLACE for place in places):
            imagine(replace(spot(next_name("place"), bottom, _SAME_PLACE), kind=ANY_KIND))

    for k in (np.flatnonzero(np.diff(trajectory.gripper)) + 1).tolist():
        earlier, carried = tracker.world, tracker.world.held
        tracker.update(trajectory[done : k + 1])
        if carried:
            mark(tracker.world.scene[carried].pose_in_world.position)
        elif trajectory.gripper[k] < GRIPPER_OPENING and not tracker.world.held:
            tracker.world = earlier
            imagine(cube := cube_at(k))
            mark(cube.pose_in_world.position)
            tracker.update(trajectory[done : k + 1])
        done = k + 1
    return replace(start, scene=Scene(objects=tuple(things)))

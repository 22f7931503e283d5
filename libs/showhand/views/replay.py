"""A recording as the data that replay.js animates."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from showhand.kinematics import urdf
from showhand.kinematics.arm import arm_with
from showhand.kinematics.profiles import ArmProfile
from showhand.model import quaternions
from showhand.model.demonstration import Demonstration
from showhand.model.pose import Pose
from showhand.model.scene import WALL, Scene, SceneObject, Shape
from showhand.model.solids import cylinder, solids_of
from showhand.model.world import World
from showhand.predicates import geometry, replay
from showhand.views.meshes import Surface, link_surfaces, surface_of

_FRAMES_PER_SECOND = 10
_LINK, _TOOL, _VESSEL = "#f1f2f4", "#59616e", "#a9afb8"


def replay_of(recorded: Demonstration, profile: ArmProfile, surfaces: list[Surface]) -> dict[str, Any]:
    """Bodies refer to `surfaces` by index. New ones are appended, so that the replays of one page share them."""
    whole, start = recorded.trajectory, recorded.start
    assert start is not None and whole.joints is not None, "only a gateway's recordings can be replayed"
    frames = np.arange(whole.times[0], whole.times[-1], 1 / _FRAMES_PER_SECOND)  # rounding may give one past the end
    times = np.append(frames[frames < whole.times[-1]], whole.times[-1])
    rows = np.searchsorted(whole.times, times)
    arm = arm_with(profile, start.scene.tool)
    links = arm.links_in_world(whole.joints[rows])

    def body(surface: Surface, color: str, poses: Pose) -> dict[str, Any]:
        if surface not in surfaces:
            surfaces.append(surface)
        track = np.hstack([poses.position, poses.quat_xyzw]).reshape(-1, 7)
        return {
            "surface": surfaces.index(surface),
            "color": color,
            "track": (1000 * track).round().astype(int).tolist(),
        }

    bodies = []
    for name, surface in link_surfaces(arm).items():
        poses = links[name]
        if name in urdf.FINGER_SIDES and whole.gripper is not None:
            opening = np.outer(whole.gripper[rows], [0, urdf.FINGER_SIDES[name] / 2, 0])
            poses = Pose(poses.apply(opening), poses.quat_xyzw)
        bodies.append(body(surface, _TOOL if name in (urdf.TOOL_LINK, *urdf.FINGER_SIDES) else _LINK, poses))
    for thing in start.scene.objects:
        poses = thing.pose_in_world
        if thing.movable and (seen := whole.objects.get(thing.name)) and np.isfinite(seen.quat_xyzw).all():
            quats = quaternions.normalized(uniform_filter1d(quaternions.continuous(seen.quat_xyzw), 5, axis=0))
            poses = Pose(uniform_filter1d(seen.position, 5, axis=0), quats)[rows]
        solids = solids_of(thing) or [cylinder(thing.radius, 0.001, Pose.upright())]
        bodies.append(body(surface_of(solids), _VESSEL if any(thing.contents.values()) else thing.color, poses))

    unobserved = replace(whole, objects={})
    worlds = replay(start, unobserved, [0, *replay(start, unobserved, [len(whole) - 1])[0]])[1]
    return {
        "times": (times - times[0]).round(3).tolist(),
        "bodies": bodies,
        "tool": list(link_surfaces(arm)).index(urdf.TOOL_LINK),
        "scoopRadius": start.scene.tool.radius,
        "moments": [_moment(float(whole.times[k] - times[0]), world, start.scene) for k, world in worlds.items()],
    }


def _moment(time: float, world: World, start: Scene) -> dict[str, Any]:
    """What the scoop and the containers hold from `time` on. A material has the colour of where it began."""
    colors = {m: thing.color for thing in start.objects for m, scoops in thing.contents.items() if scoops}
    containers = [thing for thing in world.scene.objects if thing.shape is Shape.CONTAINER]
    return {
        "time": time,
        "load": colors.get(world.load),
        "fills": [_fill(thing, world, colors) for thing in containers if any(thing.contents.values())],
        "labels": [
            {"at": thing.top_in_world.tolist(), "text": _label(thing) if start.materials else thing.name}
            for thing in containers
        ],
    }


def _fill(container: SceneObject, world: World, colors: dict[str, str]) -> dict[str, Any]:
    shades = [list(bytes.fromhex(colors.get(material, _VESSEL)[1:])) for material in container.contents]
    mixed = np.average(shades, axis=0, weights=list(container.contents.values())).astype(np.uint8)
    centre = [*container.pose_in_world.position[:2], geometry.surface_height(container, world.scene.tool)]
    return {"at": centre, "radius": container.radius - WALL, "color": f"#{mixed.tobytes().hex()}"}


def _label(container: SceneObject) -> str:
    held = ", ".join(f"{scoops} {material}" for material, scoops in sorted(container.contents.items()) if scoops)
    return f"{container.name}: {held or 'empty'}"

"""What geometry knows better than a camera: a thing at rest stands upright, on whatever is under it."""

from collections.abc import Mapping

import numpy as np

from showhand.model import quaternions
from showhand.model.pose import Pose
from showhand.model.scene import TABLE, WALL, SceneObject, Shape
from showhand.model.world import World
from showhand.predicates.relations import places_under

_UPRIGHT_WITHIN = np.radians(10)
_ONTO_A_TOP = 0.006
"""The most that a thing is shifted onto another's top, as errors in described heights add up in a pile."""
_LOWER_WITHIN = 0.003


def rested(world: World, seen_in_world: Mapping[str, Pose], noise: float) -> list[SceneObject]:
    """These objects where they are seen, without the part of the error that would have them lean, float or sink."""
    bodies = [t for t in world.scene.objects if t.shape is not Shape.SPOT and t.name != world.held]
    index = {thing.name: k for k, thing in enumerate(bodies)}
    bottoms = np.array([seen_in_world.get(t.name, t.pose_in_world).position for t in bodies]).reshape(-1, 3)
    radii, found = np.array([thing.radius for thing in bodies]), []
    for name, pose in sorted(seen_in_world.items(), key=lambda entry: entry[1].position[2]):
        if (k := index.get(name)) is None:
            found.append(world.scene[name].at(pose))
            continue
        x, y, z = (pose.position - bottoms).T
        near = [
            bodies[other] for other in np.flatnonzero((np.hypot(x, y) <= radii) & (z > -_LOWER_WITHIN)) if other != k
        ]
        bodies[k] = bodies[k].at(_stood(bodies[k], pose, near, noise))
        bottoms[k] = bodies[k].pose_in_world.position
        found.append(bodies[k])
    return found


def _stood(thing: SceneObject, pose: Pose, near: list[SceneObject], noise: float) -> Pose:
    (x, y, z), quat = pose.position, pose.quat_xyzw
    if np.hypot(quat[0], quat[1]) > np.sin(_UPRIGHT_WITHIN / 2):
        return pose
    if not (places := places_under(thing, pose.position, near)):
        # A camera is rarely calibrated much better than it repeats itself.
        if abs(z) > 3 * noise:
            return pose
        z = 0.0
    elif (name := places[0].arguments[1]) == TABLE:
        z = 0.0
    else:
        support = next(other for other in near if other.name == name)
        if places[0].predicate == "on":
            z += np.clip(support.top_in_world[2] - z, -_ONTO_A_TOP, _ONTO_A_TOP)
        elif abs(z - (floor := support.above_bottom(WALL)[2])) < _ONTO_A_TOP and not any(support.contents.values()):
            z = floor
        else:
            return pose
    return Pose(np.array([x, y, z]), quaternions.normalized(quat * [0, 0, 1, 1]))

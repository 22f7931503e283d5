"""A segment's features in the world's frame and in each object's, and the library that they make."""

from collections.abc import Mapping, Sequence

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, Indices
from showhand.model.demonstration import Demonstration
from showhand.model.pose import Pose
from showhand.model.skill_graph import Abstraction

LENGTHS = ("x", "y", "z", "radius")
"""Every other feature is an angle."""
_MOST_JOINTS_COUPLED = 12


class Frames:
    """Where a demonstration's objects were last seen, or else are first seen, or else stand in its scene."""

    def __init__(self, demonstration: Demonstration) -> None:
        self._poses = demonstration.trajectory.objects
        sightings = {name: np.flatnonzero(np.isfinite(each.position[:, 0])) for name, each in self._poses.items()}
        self._seen = {name: seen for name, seen in sightings.items() if seen.size}
        things = demonstration.start.scene.objects if demonstration.start else ()
        self._described = {thing.name: thing.pose_in_world for thing in things}

    def at(self, sample: int) -> dict[str, Pose]:
        latest = {name: seen[max(int(seen.searchsorted(sample, "right")) - 1, 0)] for name, seen in self._seen.items()}
        return self._described | {name: self._poses[name][int(k)] for name, k in latest.items()}


def features_of(demonstration: Demonstration, samples: Indices, objects: Mapping[str, Pose]) -> dict[str, Array]:
    """The tool's, or the joints' if its position was not recorded. `objects` are their poses in the world."""
    trajectory, features = demonstration.trajectory, {}
    if trajectory.quats_xyzw is not None:
        quats = trajectory.quats_xyzw[samples]
        features["tilt"] = quaternions.tilt(quats)
        turns = quaternions.to_rotvec(quaternions.multiply(quaternions.inverse(quats[:-1]), quats[1:]))
        features["twist"] = np.cumsum(np.append(0, turns[:, 2]))
    if trajectory.positions is not None:
        features |= zip("xyz", trajectory.positions[samples].T, strict=True)
        for name, pose in objects.items():
            x, y, z = pose.inverse().apply(trajectory.positions[samples]).T
            features |= {f"{name}.{key}": each for key, each in zip(LENGTHS, (x, y, z, np.hypot(x, y)), strict=True)}
    elif trajectory.joints is not None:
        features |= zip((f"joint {name}" for name in trajectory.joint_names), trajectory.joints[samples].T, strict=True)
    return features


def frame_of(feature: str) -> str:
    """The object in whose frame a feature is, if any."""
    name, _, key = feature.rpartition(".")
    return name if key in LENGTHS else ""


def is_length(feature: str) -> bool:
    return feature.rpartition(".")[2] in LENGTHS


def library_for(features: Sequence[str]) -> list[Abstraction]:
    """Position, orientation and both, in each frame. Around an object, it is all one from which side the tool comes."""
    choices = {"world": ("x", "y", "z"), "pose in world": ("x", "y", "z", "tilt"), "turning": ("tilt", "twist")}
    for name in filter(None, dict.fromkeys(map(frame_of, features))):
        x, y, z, radius = (f"{name}.{key}" for key in LENGTHS)
        choices |= {
            f"around {name}": (radius, z),
            f"in {name}'s frame": (x, y, z),
            f"pose at {name}": (radius, z, "tilt"),
        }
    library = [Abstraction(name, chosen) for name, chosen in choices.items() if set(chosen) <= set(features)]
    if joints := tuple(name for name in features if name.startswith("joint ") and not frame_of(name)):
        library.append(Abstraction("joints", joints, order=1 + (len(joints) <= _MOST_JOINTS_COUPLED)))
    return library

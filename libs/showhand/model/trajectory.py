"""What a lab records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array, Indices, Mask, checked, checked_quats, checked_times
from showhand.model.errors import InvalidInput
from showhand.model.grasps import closed_samples
from showhand.model.pose import Pose

MAX_SAMPLES = 5_000_000
_CHUNK_VALUES = 2**17
_CHANNELS = ("positions", "quats_xyzw", "gripper", "joints", "wrench")


@dataclass(frozen=True, eq=False)
class Trajectory:
    """n samples of an arm. Every channel but `times` may be absent."""

    times: Array
    """(n,) seconds, rising."""
    positions: Array | None = None
    """(n, 3) metres: the tool in the world."""
    quats_xyzw: Array | None = None
    """(n, 4): the tool in the world."""
    gripper: Array | None = None
    """(n,) how far it is open, on any scale; Showhand's own recordings give metres."""
    joints: Array | None = None
    """(n, len(joint_names)) radians."""
    joint_names: tuple[str, ...] = ()
    wrench: Array | None = None
    """(n, 6) newtons and newton metres at the wrist."""
    objects: Mapping[str, Pose] = field(default_factory=dict)
    """n poses in the world for each object that perception follows, NaN where it was not seen."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "times", checked_times(self.times))
        _check_length(n := len(self.times))
        shapes = ((n, 3), (n, 4), (n,), (n, len(self.joint_names)), (n, 6))
        for name, shape in zip(_CHANNELS, shapes, strict=True):
            if (values := getattr(self, name)) is not None:
                check = checked_quats if name == "quats_xyzw" else checked
                object.__setattr__(self, name, check(name, values, shape))
        for name, poses in self.objects.items():
            if poses.position.shape != (n, 3) or poses.quat_xyzw.shape != (n, 4):
                raise InvalidInput(f"object {name!r}: expected {n} poses, got shape {poses.position.shape}")

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, index: slice | Indices) -> "Trajectory":
        channels = {name: values[index] for name in _CHANNELS if (values := getattr(self, name)) is not None}
        objects = {name: poses[index] for name, poses in self.objects.items()}
        return replace(self, times=self.times[index], objects=objects, **channels)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def channels(self) -> tuple[str, ...]:
        """What was recorded: the channels present, then the objects followed."""
        present = (name for name in _CHANNELS if getattr(self, name) is not None)
        return (*present, *(f"object {name}" for name in sorted(self.objects)))

    @property
    def tool_in_world(self) -> Pose:
        """The tool's poses. A tool whose orientation was not recorded is taken to point down."""
        if self.positions is None:
            raise InvalidInput("the recording has no tool positions (x, y, z)")
        if self.quats_xyzw is None:
            return Pose(self.positions, np.tile(quaternions.POINTING_DOWN, (len(self), 1)))
        return Pose(self.positions, self.quats_xyzw)

    def gripper_closed(self) -> Mask:
        return np.zeros(len(self), dtype=bool) if self.gripper is None else closed_samples(self.times, self.gripper)

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        arrays = (self.times, *(getattr(self, name) for name in _CHANNELS))
        return sum(values.size for values in arrays if values is not None) + 7 * len(self.objects) * len(self)

    @property
    def samples_per_chunk(self) -> int:
        """How many of these samples make a megabyte."""
        return max(1, _CHUNK_VALUES * len(self) // self.size)

    def chunks(self, size: int = 0) -> Iterator["Trajectory"]:
        """Parts of this many samples, or else of a megabyte."""
        if (size := size or self.samples_per_chunk) >= len(self):
            return iter([self])
        return (self[start : start + size] for start in range(0, len(self), size))

    def following(self, names: Iterable[str]) -> "Trajectory":
        """With these objects too, as never seen."""
        unseen = Pose(np.full((len(self), 3), np.nan), np.full((len(self), 4), np.nan))
        return replace(self, objects={**dict.fromkeys(names, unseen), **self.objects})


def concatenate(consecutive: Iterable[Trajectory]) -> Trajectory:
    """Parts of one recording, joined. It stops reading them as soon as they are too many."""
    parts, samples = [], 0
    for part in consecutive:
        parts.append(part)
        _check_length(samples := samples + len(part))
    if not parts:
        raise InvalidInput("the recording has no samples")
    first = parts[0]
    if any((part.channels, part.joint_names) != (first.channels, first.joint_names) for part in parts):
        raise InvalidInput("the parts of one recording must all have the same channels")
    names = ("times", *(name for name in _CHANNELS if name in first.channels))
    channels = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    objects = {
        name: Pose(
            np.concatenate([part.objects[name].position for part in parts]),
            np.concatenate([part.objects[name].quat_xyzw for part in parts]),
        )
        for name in first.objects
    }
    return Trajectory(joint_names=first.joint_names, objects=objects, **channels)


def _check_length(samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InvalidInput(f"a recording may hold {MAX_SAMPLES:,} samples, got {samples:,}")

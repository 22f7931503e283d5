"""Demonstrations set aside as flat columns, so that a writer knows them all before it begins."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from showhand.formats.recordings._field_map import OBJECT
from showhand.formats.recordings._names import AXES, JOINT_PREFIX, POSE_AXES
from showhand.formats.recordings._spool import Scratch, Spool
from showhand.model.arrays import Array
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory

_ORDER = ("time", "position", "orientation", "gripper", "joints", "wrench")


class Slot(NamedTuple):
    """A column of an export."""

    key: str
    """Its channel, as a mapping names it."""
    axis: str
    """Or the joint's name."""

    @property
    def name(self) -> str:
        if self.key.startswith(OBJECT):
            return f"{self.key.removeprefix(OBJECT)}.{self.axis}"
        return JOINT_PREFIX * (self.key == "joints") + self.axis


@dataclass(frozen=True)
class Staged:
    head: Demonstration
    """With only its first sample."""
    slots: list[Slot]
    spool: Spool

    def blocks(self, slots: Sequence[Slot]) -> Iterator[Array]:
        """Of shape (len(slots), samples), NaN in the columns that only other demonstrations have."""
        if list(slots) == self.slots:
            return iter(self.spool)
        rows = [self.slots.index(slot) if slot in self.slots else -1 for slot in slots]
        return (np.vstack([block, np.full(block.shape[1], np.nan)])[rows] for block in self.spool)


def stage(demonstrations: Iterable[Demonstration | DemonstrationStream]) -> list[Staged]:
    scratch, staged = Scratch(), []
    for each in demonstrations:
        stream = each.streamed() if isinstance(each, Demonstration) else each
        first = stream.head.trajectory
        if len(set(first.joint_names)) < len(first.joint_names):
            raise InvalidInput(
                f"{stream.head.name}: two of its joints have one name, so no column could tell them apart"
            )
        slots = list(columns_of(first))
        spool = Spool(scratch, len(slots))
        for part in (chunk for given in stream.parts() for chunk in given.chunks()):
            columns = columns_of(part)
            spool.append(np.array([columns[slot] for slot in slots]))
        staged.append(Staged(replace(stream.head, trajectory=first[np.arange(1)]), slots, spool))
    return staged


def columns_of(part: Trajectory) -> dict[Slot, Array]:
    axes = {"time": ("time",), "gripper": ("gripper",), "joints": part.joint_names, **AXES}
    arrays = (part.times, part.positions, part.quats_xyzw, part.gripper, part.joints, part.wrench)
    channels = {key: values for key, values in zip(_ORDER, arrays, strict=True) if values is not None}
    channels |= {OBJECT + name: np.hstack([pose.position, pose.quat_xyzw]) for name, pose in part.objects.items()}
    return {
        Slot(key, axis): column
        for key, values in channels.items()
        for axis, column in zip(axes.get(key, POSE_AXES), values.reshape(len(part), -1).T, strict=True)
    }


def all_slots(staged: Sequence[Staged]) -> list[Slot]:
    slots = dict.fromkeys(slot for each in staged for slot in each.slots)
    return sorted(slots, key=lambda slot: _ORDER.index(slot.key) if slot.key in _ORDER else len(_ORDER))


def names_by_channel(slots: Sequence[Slot]) -> dict[str, list[str]]:
    return {key: [slot.name for slot in slots if slot.key == key] for key in dict.fromkeys(slot.key for slot in slots)}

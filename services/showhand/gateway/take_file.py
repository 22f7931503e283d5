"""A take on disk: frames that are only ever appended, each of which can be checked alone.

A frame is a marker, the length and CRC-32 of a `SpoolEntry`, and that entry. A reader passes over whatever is no frame,
such as the torn end that a power cut leaves.
"""

import mmap
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from showhand.formats.new_files import sync
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.errors import InvalidInput
from showhand.model.labels import MAX_TAGS, Labels, Mark
from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import unpack
from showhand.v1 import demonstration_pb2, spool_pb2

CUT_SHORT = "cut short"
"""The tag of a take that a crash or a full disk ended."""
_MARKER = b"\xf5SH1"
_FRAME = struct.Struct("<4sII")
_PART_BYTES = 2**20


class TakeWriter:
    def __init__(self, path: Path, head: spool_pb2.TakeHead) -> None:
        self._file = path.open("xb", buffering=0)
        try:
            self.append([spool_pb2.SpoolEntry(head=head)])
            sync(path.parent)
        except OSError:
            self.close()
            path.unlink()
            raise

    def append(self, entries: Iterable[spool_pb2.SpoolEntry]) -> None:
        """Returns when they would outlast a power cut."""
        payloads = (entry.SerializeToString() for entry in entries)
        rest = b"".join(_FRAME.pack(_MARKER, len(each), zlib.crc32(each)) + each for each in payloads)
        while rest:
            rest = rest[self._file.write(rest) :]
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class Take:
    head: spool_pb2.TakeHead
    ended: bool
    """Whether it was ended in good order."""
    shown: DemonstrationStream


def read_head(path: Path) -> spool_pb2.TakeHead | None:
    return next((entry.head for entry in _entries(path) if entry.HasField("head")), None)


def read_take(path: Path) -> Take | None:
    """None if it has no samples."""
    head = spool_pb2.TakeHead(demonstration={"name": path.stem})  # in case its own is damaged
    marks, objects, ended = list[Mark](), set[str](), False
    for entry in _entries(path):
        objects.update(entry.samples.objects)
        ended |= entry.ended
        if entry.HasField("head"):
            head = entry.head
        elif entry.HasField("mark"):
            marks.append(Mark(entry.mark.time, entry.mark.name))
        if entry.samples.times:
            last = entry.samples.times[-1]

    def parts() -> Iterator[demonstration_pb2.Trajectory]:
        return _joined(entry.samples for entry in _entries(path) if entry.HasField("samples"))

    def rest() -> Iterator[Trajectory]:
        next(later := parts())
        return (unpack(Trajectory, part).following(objects) for part in later)

    if (first := next(parts(), None)) is None:
        if read_head(path) is None and path.stat().st_size:
            raise InvalidInput("nothing in it can be read")
        return None
    message = demonstration_pb2.Demonstration(trajectory=first)
    message.MergeFrom(head.demonstration)
    shown, began = unpack(Demonstration, message), first.times[0]
    shown = replace(
        shown,
        trajectory=shown.trajectory.following(objects),
        marks=tuple(Mark(max(0.0, min(mark.time, last) - began), mark.name) for mark in marks),
        labels=shown.labels if ended else Labels(tags=(CUT_SHORT,)).over(_with_room(shown.labels)),
    )
    return Take(head, ended, DemonstrationStream(shown, rest))


def _with_room(labels: Labels) -> Labels:
    return replace(labels, tags=labels.tags[: MAX_TAGS - 1])


def _entries(path: Path) -> Iterator[spool_pb2.SpoolEntry]:
    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        at = 0
        while 0 <= (at := data.find(_MARKER, at)) <= len(data) - _FRAME.size:
            _, length, checksum = _FRAME.unpack_from(data, at)
            payload = data[at + _FRAME.size : at + _FRAME.size + length]
            if payload and zlib.crc32(payload) == checksum:
                yield spool_pb2.SpoolEntry.FromString(payload)
                at += _FRAME.size + length
            else:
                at += 1


def _joined(batches: Iterable[demonstration_pb2.Trajectory]) -> Iterator[demonstration_pb2.Trajectory]:
    """Runs of small batches as one. Merging messages appends their numbers, and is much faster than unpacking each."""
    part, size = demonstration_pb2.Trajectory(), 0
    for batch in batches:
        if size and (size >= _PART_BYTES or set(batch.objects) != set(part.objects)):
            yield part
            part, size = demonstration_pb2.Trajectory(), 0
        size += batch.ByteSize()
        for name, poses in batch.objects.items():
            part.objects[name].MergeFrom(poses)
        batch.ClearField("objects")
        part.ClearField("joint_names")
        part.MergeFrom(batch)
    if size:
        yield part

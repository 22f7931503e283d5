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
from itertools import islice
from pathlib import Path

from showhand.formats.new_files import sync
from showhand.model.demonstration import Demonstration, DemonstrationStream
from showhand.model.errors import InvalidInput
from showhand.model.labels import MAX_TAGS, Mark
from showhand.model.trajectory import Trajectory
from showhand.rpc.convert import unpack
from showhand.v1 import demonstration_pb2, spool_pb2

CUT_SHORT, DAMAGED = "cut short", "damaged"
"""Tags."""
_MARKER = b"\xf5SH1"
_FRAME = struct.Struct("<4sII")
_PART_BYTES = 2**20


class TakeWriter:
    def __init__(self, path: Path, head: spool_pb2.TakeHead) -> None:
        self._file = path.open("xb", buffering=0)
        try:
            self.append([spool_pb2.SpoolEntry(head=head)] * 2)  # twice, as all the samples depend on it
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
class SpooledTake:
    head: spool_pb2.TakeHead
    whole: bool | None
    """None if its gateway never ended it."""
    damaged: bool
    """Whether frames were lost before its end."""
    shown: DemonstrationStream


def read_head(path: Path) -> spool_pb2.TakeHead | None:
    return next((entry.head for entry, _ in _entries(path) if entry.HasField("head")), None)


def read_take(path: Path) -> SpooledTake | None:
    """None if it has no samples."""
    head, whole, damaged = None, None, False
    marks, objects = list[Mark](), set[str]()
    for entry, after_gap in _entries(path):
        damaged |= after_gap
        objects.update(entry.samples.objects)
        match entry.WhichOneof("entry"):
            case "head":
                head = entry.head
            case "mark":
                marks.append(Mark(entry.mark.time, entry.mark.name))
            case "whole":
                whole = entry.whole
            case "samples":
                last = entry.samples.times[-1]

    def parts() -> Iterator[demonstration_pb2.Trajectory]:
        return _joined(entry.samples for entry, _ in _entries(path) if entry.HasField("samples"))

    def rest() -> Iterator[Trajectory]:
        return (unpack(Trajectory, part).following(objects) for part in islice(parts(), 1, None))

    if (first := next(parts(), None)) is None:
        if damaged or (head is None and path.stat().st_size):
            raise InvalidInput("no samples in it can be read")
        return None
    head = head or spool_pb2.TakeHead(demonstration={"name": path.stem})
    message = demonstration_pb2.Demonstration(trajectory=first)
    message.MergeFrom(head.demonstration)
    shown, began = unpack(Demonstration, message), first.times[0]
    flaws = (CUT_SHORT,) * (not whole) + (DAMAGED,) * damaged
    shown = replace(
        shown,
        trajectory=shown.trajectory.following(objects),
        marks=tuple(Mark(max(0.0, min(mark.time, last) - began), mark.name) for mark in marks),
        labels=replace(shown.labels, tags=shown.labels.tags[: MAX_TAGS - len(flaws)] + flaws),
    )
    return SpooledTake(head, whole, damaged, DemonstrationStream(shown, rest))


def _entries(path: Path) -> Iterator[tuple[spool_pb2.SpoolEntry, bool]]:
    """Each with whether something unreadable came just before it."""
    with path.open("rb") as file:
        at, expected, size = 0, 0, path.stat().st_size
        while 0 <= at <= size - _FRAME.size:
            file.seek(at)
            marker, length, checksum = _FRAME.unpack(file.read(_FRAME.size))
            if marker == _MARKER and 0 < length <= size - at and zlib.crc32(payload := file.read(length)) == checksum:
                yield spool_pb2.SpoolEntry.FromString(payload), at != expected
                at = expected = file.tell()
            else:
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                    at = data.find(_MARKER, at + 1)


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

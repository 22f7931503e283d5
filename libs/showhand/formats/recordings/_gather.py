"""One pass over a source, which sorts the chosen columns by demonstration and by topic."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._channels import TEXTS
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._marks import MarkLog, as_text
from showhand.formats.recordings._names import from_cell, legible
from showhand.formats.recordings._source import STAMPS, Batch, Channels, Column, Source
from showhand.formats.recordings._spool import Scratch, Spool
from showhand.model.arrays import Array, Indices
from showhand.model.errors import InvalidInput

INDEX, CLOCK = 0, 1
"""The first rows of a track: where each sample stands in the source, and its time in the source's unit."""
_LARGEST_EXACT = 1e14


@dataclass
class Track:
    """The samples of one demonstration that share a clock."""

    topic: str
    rows: dict[Column, int]
    spool: Spool
    step: float = 0.0
    """The usual time between samples."""


@dataclass
class Take:
    """One demonstration, as the file has it."""

    key: str
    marks: MarkLog
    tracks: dict[str, Track] = field(default_factory=dict)
    is_name: bool = False
    """Whether its key is marked as text, however much it looks like a number."""
    origin: int | None = None
    """Taken from every stamp, because a float cannot hold all the digits of one in nanoseconds."""


def gather(source: Source, chosen: Channels, *, events_only: bool) -> list[Take]:
    texts = {key: columns[0] for key, columns in chosen.items() if key in TEXTS and columns[0]}
    numbers = [*dict.fromkeys(each for key in chosen if key not in TEXTS for each in chosen[key] if each)]
    _check_lengths([*numbers, *texts.values()], "demonstration" in texts)
    time = chosen["time"][0] if "time" in chosen else None
    by_topic: dict[str, dict[Column, int]] = {}
    for column in [*numbers, *texts.values()]:
        rows = by_topic.setdefault(column.field.topic, {})
        if column in numbers:
            rows[column] = CLOCK if column == time and not column.field.topic else max([CLOCK, *rows.values()]) + 1
    topic_of = {each.name: each.topic for each in source.fields}
    takes: dict[str, Take] = {}
    scratch, read = Scratch(), dict.fromkeys(by_topic, 0)
    as_numbers = dict.fromkeys(each.field.name for each in numbers)
    for batch in source.read(as_numbers, sorted({each.field.name for each in texts.values()} - as_numbers.keys())):
        name = next(name for name in batch if name != STAMPS)
        topic, size = topic_of[name], len(batch[name])
        rows, start = by_topic[topic], read[topic]
        read[topic] += size
        block = np.empty((max([CLOCK, *rows.values()]) + 1, size))
        block[INDEX] = np.arange(start, start + size)
        for column, row in rows.items():
            if row != CLOCK:
                if (values := _values(batch, column)).dtype.kind == "M":
                    raise InvalidInput(f"{column}: expected numbers, got date-times")
                block[row] = values
        stamps = batch[STAMPS] if topic else _stamps(batch, chosen.get("time", []))
        words = {key: _values(batch, column) for key, column in texts.items() if column.field.topic == topic}
        for key, at in _split(source, words.get("demonstration"), start) if size else ():
            if not (take := takes.get(from_cell(key))):
                check_limit("demonstrations in a file", len(takes) + 1)
                marks = MarkLog(every_row=events_only or bool(topic))
                take = takes[from_cell(key)] = Take(from_cell(key), marks, is_name=key.startswith("'"))
            part = block[:, at]
            if not (track := take.tracks.get(topic)):
                track = take.tracks[topic] = Track(topic, rows, Spool(scratch, len(part)))
            counted = track.spool.samples + np.arange(part.shape[1])
            part[CLOCK] = counted if stamps is None else _clock(take, stamps[at], exact=bool(topic))
            track.spool.append(part)
            if "marks" in words:
                take.marks.add(
                    part[CLOCK], words["marks"][at], words["mark_times"][at] if "mark_times" in words else None
                )
        check_limit("bytes of samples, uncompressed", scratch.size)
    if not takes:
        raise InvalidInput("it holds no samples")
    return list(takes.values())


def _check_lengths(columns: list[Column], several: bool) -> None:
    sized = [each.field for each in columns if each.field.samples is not None and not each.field.topic]
    for each in sized:
        assert each.samples is not None
        check_limit("bytes of samples, uncompressed", 8 * each.samples * max(each.width, len(sized)))
        check_limit("samples in a demonstration", 0 if several else each.samples)
        if each.samples != sized[0].samples:
            raise InvalidInput(
                f"{each.name}: expected {sized[0].samples} samples like {sized[0].name}, got {each.samples}"
            )


def _values(batch: Batch, column: Column) -> NDArray[Any]:
    values = batch[column.field.name]
    return values if values.ndim == 1 else values[:, column.index]


def _stamps(batch: Batch, columns: list[Column | None]) -> NDArray[Any] | None:
    """One column as it is, or two as whole seconds and nanoseconds."""
    found = [_values(batch, each) for each in columns if each]
    if len(found) == 2 and found[0].dtype.kind != "M":
        return np.asarray(np.datetime64(0, "ns") + found[0].astype("m8[s]") + found[1].astype("m8[ns]"))
    return found[0] if found else None


def _split(source: Source, keys: NDArray[Any] | None, start: int) -> Iterator[tuple[str, slice | Indices]]:
    """The rows of each demonstration in a batch, in order of first appearance."""
    if keys is None:
        yield source.key, slice(None)
        return
    edges = [0, *(np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist(), len(keys)]
    runs: dict[str, list[slice]] = {}
    for first, end in pairwise(edges):
        if not (key := as_text(keys[first]).strip()):
            raise InvalidInput(f"{source.place(start + first)}: the demonstration is not named; fill it in")
        runs.setdefault(legible(key), []).append(slice(first, end))
    for key, slices in runs.items():
        yield key, np.r_[tuple(slices)] if slices[1:] else slices[0]


def _clock(take: Take, stamps: NDArray[Any], *, exact: bool) -> Array:
    missing = np.isnan(stamps)
    if stamps.dtype.kind == "M":
        stamps, exact = stamps.astype("datetime64[ns]").view(np.int64), True
    elif stamps.dtype.kind in "bu":
        stamps = stamps.astype(np.int64)
    if take.origin is None and not missing.all():
        first = stamps[missing.argmin()]
        take.origin = int(first) if exact or (stamps.dtype.kind == "i" and abs(first) > _LARGEST_EXACT) else 0
    return np.where(missing, np.nan, stamps - take.origin if take.origin else stamps)

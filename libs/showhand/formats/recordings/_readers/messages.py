"""A log of messages on topics, as a source: ROS bags and MCAP alike."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._names import in_natural_order
from showhand.formats.recordings._readers.decoders import Decoder, decoder
from showhand.formats.recordings._source import STAMPS, Batch, Field, Source, brief
from showhand.formats.recordings._units import calendar_unit
from showhand.model import dates
from showhand.model.errors import InvalidInput

Message = tuple[str, int, bytes]
"""Its topic, when it was received in nanoseconds, and its bytes."""
_BULKY = re.compile(
    r"Image|Video|PointCloud|LaserScan|Grid|MarkerArray|SceneUpdate|Audio|CameraInfo|[/.]Log$|Diagnostic"
)
_STANDARD = re.compile(r"geometry_msgs/|tf2?_msgs/|sensor_msgs/(msg/)?JointState|foxglove\.")
_STAMP_PATHS = [
    (f"{stem}.{seconds}", f"{stem}.{nanoseconds}")
    for stem in ("header.stamp", "timestamp")
    for seconds, nanoseconds in (("sec", "nanosec"), ("sec", "nsec"), ("secs", "nsecs"), ("seconds", "nanos"))
]
_LOOKED_AT, _BATCH, _BATCH_BYTES, _WIDEST = 20_000, 8192, 2_000_000, 256
_SAME_CLOCK = 5 * 10**9


@dataclass(frozen=True)
class Topic:
    type: str
    encoding: str
    definition: bytes
    count: int | None = None


@dataclass(frozen=True)
class Log:
    topics: Mapping[str, Topic]
    messages: Callable[[Collection[str]], Iterator[Message]]
    """Those on these topics, in the order of the file."""


@dataclass
class _Stream:
    """Messages of one topic that hold the same things: one publisher's joints, or one frame of /tf."""

    topic: str
    fields: dict[str, Field]
    """By path."""
    received: int
    lag: int | None
    """How long after its stamp the first was received. None if the stamps are absent, zero or stuck."""


def log_source(log: Log, field_map: FieldMap, *, exported: bool = False) -> Source:
    return _Reader(log, field_map, exported).source()


class _Reader:
    def __init__(self, log: Log, field_map: FieldMap, exported: bool) -> None:
        self._log, self._map, self._exported = log, field_map, exported
        self._decoders: dict[str, Decoder] = {}
        self._streams: dict[str, _Stream] = {}
        self._joint_sets: dict[str, dict[frozenset[str], str]] = {}
        self._notes: dict[str, str] = {}
        for name, topic in log.topics.items():
            if topic.count != 0 and not _BULKY.search(topic.type):
                try:
                    if decode := decoder(topic.encoding, topic.type, topic.definition):
                        self._decoders[name] = decode
                except Exception:  # one topic with a definition that cannot be parsed should not bar the others
                    self._notes["types"] = f"the type of {name}, {topic.type}, cannot be read"

    def source(self) -> Source:
        self._survey(
            islice(self._log.messages(self._decoders), len(self._decoders) * 2 if self._exported else _LOOKED_AT)
        )
        for name in sorted(self._decoders.keys() - {each.topic for each in self._streams.values()}):
            self._survey(islice(self._log.messages([name]), 10))
        offered = {each.topic for each in self._streams.values() if each.fields}
        left_out = [f"{name} ({topic.type})" for name, topic in self._log.topics.items() if name not in offered]
        if not offered:
            raise InvalidInput(f"no topic holds numbers that can be read; it has {brief(left_out) or 'none'}")
        began = min(each.received for each in self._streams.values())
        about = (
            {"recorded": dates.stamp(datetime.fromtimestamp(began / 1e9, UTC))} if calendar_unit(began) == 1e9 else {}
        )
        fields = [field for name in sorted(self._streams) for field in self._streams[name].fields.values()]
        # Drivers often publish a state twice.
        hints = FieldMap(repeats="drop")
        return Source(fields, self._read, hints=hints, left_out=left_out, notes=self._notes, about=lambda _: about)

    def _survey(self, messages: Iterator[Message]) -> None:
        for topic, received, data in _batches(messages):
            for name, at, values, labels in self._split(topic, data):
                if name in self._streams:
                    continue
                stamps, kind = _stamps(values), self._log.topics[topic]
                sound = stamps is not None and _are_sound(stamps)
                fields = {
                    path: Field(
                        f"{name}.{path}",
                        width,
                        labels if width == len(labels) and not isinstance(value, str) else (),
                        "text" if isinstance(value, str) else "number",
                        kind.count if name == topic else None,
                        name,
                        bool(_STANDARD.match(kind.type)),
                    )
                    for path, value in values.items()
                    if not isinstance(value, list) and not re.match(r"header\.|timestamp\.|\w*frame_id", path)
                    if (width := 1 if isinstance(value, str) else value.shape[1]) <= _WIDEST
                }
                lag = int(received[at[0]] - stamps[0]) if sound and stamps is not None else None
                self._streams[name] = _Stream(topic, dict(islice(fields.items(), _WIDEST)), int(received[at[0]]), lag)

    def _split(self, topic: str, data: Sequence[bytes]) -> Iterator[tuple[str, Any, dict[str, Any], tuple[str, ...]]]:
        """Each stream's name, messages, values and joint names. Joints are put in the order of their names."""
        for at, values in self._decoders[topic](data):
            names = _names_joints(values)
            if "transforms.0.child_frame_id" in values:
                frames: dict[str, dict[str, Any]] = {}
                for path, value in values.items():
                    _, number, rest = path.split(".", 2)
                    frames.setdefault(number, {})[rest] = value
                yield from ((f"{topic}/{each['child_frame_id'].lstrip('/')}", at, each, ()) for each in frames.values())
            elif isinstance(names, list):
                order = sorted(range(len(names)), key=lambda k: [] if self._exported else in_natural_order(names[k]))
                known = self._joint_sets.setdefault(topic, {})
                name = known.setdefault(frozenset(names), f"{topic}#{len(known) + 1}" if known else topic)
                per_joint = {
                    path: each[:, order]
                    for path, each in values.items()
                    if getattr(each, "shape", ())[1:] == (len(names),)
                }
                yield name, at, values | per_joint, tuple(names[k] for k in order)
            else:
                yield topic, at, values, ()

    def _read(self, numbers: Collection[str], texts: Collection[str]) -> Iterator[Batch]:
        wanted = {
            name: fields
            for name, stream in self._streams.items()
            if (
                fields := {
                    path: each for path, each in stream.fields.items() if each.name in numbers or each.name in texts
                }
            )
        }
        by_header, strays = self._trusts_headers([self._streams[name] for name in wanted]), Counter[str]()
        frames, seen = dict[str, str](), Counter[str]()
        for topic, received, data in _batches(self._log.messages({self._streams[name].topic for name in wanted})):
            found: dict[str, list[tuple[Any, Batch]]] = {}
            for name, at, values, _ in self._split(topic, data):
                if name in wanted:
                    frame = values.get("header.frame_id") or frames.get(name)
                    if frame and frames.setdefault(name, frame) != frame and not _names_joints(values):
                        message = seen[topic] + at[0] + 1
                        raise InvalidInput(
                            f"{name}, message {message}: its frame is {frame!r}, and was {frames[name]!r}"
                        )
                    stamps = _stamps(values) if by_header and self._streams[name].lag is not None else None
                    batch = {
                        each.name: _column(each, values.get(path), len(at), each.name in texts)
                        for path, each in wanted[name].items()
                    }
                    found.setdefault(name, []).append(
                        (at, batch | {STAMPS: received[at] if stamps is None else stamps})
                    )
                elif name not in self._streams and topic in wanted:
                    strays[topic] += len(at)
            seen[topic] += len(data)
            for parts in found.values():
                order = np.argsort(np.concatenate([at for at, _ in parts]), kind="stable") if parts[1:] else slice(None)
                yield {key: np.concatenate([batch[key] for _, batch in parts])[order] for key in parts[0][1]}
        for topic, count in strays.items():
            self._notes["strays"] = f"left out {count:,} later messages of {topic} that name other joints"

    def _trusts_headers(self, streams: list[_Stream]) -> bool:
        """Stamps say when a value was measured, but serve only if all the topics in use are on one clock."""
        if self._map.stamps:
            return self._map.stamps == "header"
        lags = [each.lag or 0 for each in streams]
        if max(lags) - min(lags) > _SAME_CLOCK:
            self._notes["stamps"] = "the topics' stamps are not on one clock, so the times of receipt were used"
        return max(lags) - min(lags) <= _SAME_CLOCK


def _batches(messages: Iterator[Message]) -> Iterator[tuple[str, NDArray[np.int64], list[bytes]]]:
    held: dict[str, tuple[list[int], list[bytes]]] = {}
    for topic, received, data in messages:
        if (own := held.get(topic)) is None:
            own = held[topic] = ([], [])
        own[0].append(received)
        own[1].append(data)
        if (count := len(own[0])) == _BATCH or count * len(data) > _BATCH_BYTES:
            yield topic, np.array(own[0], dtype=np.int64), held.pop(topic)[1]
    yield from ((topic, np.array(times, dtype=np.int64), data) for topic, (times, data) in held.items())


def _names_joints(values: dict[str, Any]) -> Any:
    return values.get("name") or values.get("joint_names")


def _stamps(values: dict[str, Any]) -> NDArray[np.int64] | None:
    for seconds, nanoseconds in _STAMP_PATHS:
        if seconds in values and nanoseconds in values:
            return np.asarray(
                values[seconds][:, 0].astype(np.int64) * 10**9 + values[nanoseconds][:, 0].astype(np.int64)
            )
    return None


def _are_sound(stamps: NDArray[np.int64]) -> bool:
    """A clock may begin at zero, but a publisher that never sets the stamp stays there."""
    if not stamps[0]:
        return len(stamps) > 1 and bool(0 < stamps[1] < _SAME_CLOCK)
    return len(stamps) < 10 or bool(stamps[-1] != stamps[0])


def _column(field: Field, value: Any, count: int, as_text: bool) -> NDArray[Any]:
    """A message that lacks the value, or has another number of them, has it missing."""
    if isinstance(value, str) and as_text:
        return np.full(count, value, dtype=object)
    if isinstance(value, np.ndarray) and value.shape[1] == field.width:
        return value
    return np.full(count, None) if field.kind == "text" and as_text else np.full((count, field.width), np.nan)

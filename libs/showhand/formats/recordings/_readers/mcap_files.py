"""MCAP files, whose index lets chunks of other topics be passed over."""

import json
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from mcap import records
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader, breakup_chunk

from showhand.formats.recordings import _about
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import LIMITS, check_limit
from showhand.formats.recordings._readers.inflate import inflated
from showhand.formats.recordings._readers.messages import Log, Message, Topic, log_source
from showhand.formats.recordings._source import Channels, Source

_BLOCK = "bytes in one block, uncompressed"


def read_mcap(path: Path, field_map: FieldMap) -> Iterator[Source]:
    with path.open("rb") as stream:
        file = McapFile(stream)
        log, exports = file.log(), file.exports()
        if not exports or not all(topic in log.topics for each in exports for topic, _ in each["channels"].values()):
            yield log_source(log, field_map)
            return
        for number, export in enumerate(exports):
            topics = {topic: log.topics[topic] for topic, _ in export["channels"].values()}
            source = log_source(replace(log, topics=topics), field_map, exported=True)
            named = {each.name: each.columns for each in source.fields}
            channels: Channels = {
                key: [column for path in paths for column in named[f"{topic}.{path}"]]
                for key, (topic, paths) in export["channels"].items()
            }
            about = _about.about(export)
            key = str(number) if exports[1:] else ""
            yield replace(source, key=key, exported=channels, about=lambda _, about=about: about)  # type: ignore[misc]


class McapFile:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        summary = SeekingReader(stream, record_size_limit=LIMITS[_BLOCK]).get_summary()
        self._summary: Any = summary if summary and summary.channels else None
        self._schemas: dict[int, Any] = dict(summary.schemas) if summary else {}
        self._channels: dict[int, Any] = dict(summary.channels) if summary else {}
        self._metadata: list[Any] = []
        if self._summary and all(each.schema_id in (0, *self._schemas) for each in self._channels.values()):
            self._metadata = [next(self._from(each.offset)) for each in self._summary.metadata_indexes]
            return
        for record in self._records(None):
            if isinstance(record, records.Schema | records.Channel):
                (self._schemas if isinstance(record, records.Schema) else self._channels)[record.id] = record
            elif isinstance(record, records.Metadata):
                self._metadata.append(record)

    def log(self) -> Log:
        statistics = self._summary and self._summary.statistics
        counts = statistics.channel_message_counts if statistics else {}
        topics: dict[str, Topic] = {}
        for channel in self._channels.values():
            schema = self._schemas.get(channel.schema_id)
            count = counts.get(channel.id, 0) if counts and channel.topic not in topics else None
            topics[channel.topic] = Topic(
                schema.name if schema else "", channel.message_encoding, schema.data if schema else b"", count
            )
        return Log(topics, self._messages)

    def exports(self) -> list[dict[str, Any]]:
        return [json.loads(each.metadata["json"]) for each in self._metadata if each.name == _about.KEY]

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        """The channels of each topic."""
        numbers: dict[str, list[int]] = {}
        for channel in self._channels.values():
            numbers.setdefault(channel.topic, []).append(channel.id)
        return numbers

    @cached_property
    def _chunks(self) -> dict[int | None, list[int]]:
        """Where the chunks of each channel begin. Those under None may hold any."""
        chunks: dict[int | None, list[int]] = {}
        for index in self._summary.chunk_indexes if self._summary else ():
            for number in index.message_index_offsets or [None]:
                chunks.setdefault(number, []).append(index.chunk_start_offset)
        return chunks

    def _messages(self, names: Collection[str]) -> Iterator[Message]:
        topics = {number: name for name in names for number in self._numbers.get(name, ())}
        for record in self._records(topics) if topics else ():
            if type(record) is records.Message and (topic := topics.get(record.channel_id)):
                yield topic, record.log_time, record.data

    def _records(self, channels: Collection[int] | None) -> Iterator[Any]:
        offsets = sorted({at for number in (None, *(channels or ())) for at in self._chunks.get(number, ())})
        for record in (next(self._from(at)) for at in offsets) if channels and self._chunks else self._from(0):
            if not isinstance(record, records.Chunk):
                yield record
                continue
            check_limit(_BLOCK, record.uncompressed_size)
            data = inflated(record.compression, record.data)
            if record.uncompressed_crc not in (0, zlib.crc32(data)):
                raise ValueError("a chunk fails its checksum")
            yield from breakup_chunk(replace(record, compression="", data=data))

    def _from(self, offset: int) -> Iterator[Any]:
        self._stream.seek(offset)
        return StreamReader(
            self._stream, skip_magic=offset > 0, emit_chunks=True, record_size_limit=LIMITS[_BLOCK]
        ).records

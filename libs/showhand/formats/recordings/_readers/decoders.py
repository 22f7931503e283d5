"""Messages in each encoding, as groups of one shape with their values side by side."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from showhand.formats.recordings._readers.records import flattened
from showhand.model.arrays import Indices

Group = tuple[Indices, dict[str, Any]]
"""Which messages, and by dotted path their numbers as (n, count), or the text or list of texts that they share."""
Decoder = Callable[[Sequence[bytes]], Iterator[Group]]


def decoder(encoding: str, type_name: str, definition: bytes) -> Decoder | None:
    if encoding in ("ros1", "cdr"):
        from showhand.formats.recordings._readers import ros_layout

        name = type_name if type_name.count("/") != 1 else type_name.replace("/", "/msg/")
        types = ros_layout.types_of(name, definition.decode())
        return partial(ros_layout.decode, types, name, cdr=encoding == "cdr") if name in types else None
    if encoding == "json":
        return lambda messages: _grouped(map(json.loads, messages))
    if encoding == "protobuf":
        from google.protobuf import descriptor_pb2, message_factory

        files = descriptor_pb2.FileDescriptorSet.FromString(definition).file
        parse = message_factory.GetMessages(list(files))[type_name].FromString
        return lambda messages: _grouped(_as_record(parse(each)) for each in messages)
    return None


def _as_record(message: Any) -> dict[str, Any]:
    """With the zeros that protobuf leaves unwritten."""
    record: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value, nested = getattr(message, field.name), field.message_type
        if nested and nested.GetOptions().map_entry:
            record[field.name] = {
                key: _as_record(each) if hasattr(each, "DESCRIPTOR") else each for key, each in value.items()
            }
        elif field.is_repeated:
            record[field.name] = [_as_record(each) if nested else each for each in value]
        elif field.type != field.TYPE_BYTES and (not nested or message.HasField(field.name)):
            record[field.name] = _as_record(value) if nested else value
    return record


def _grouped(records: Iterable[Any]) -> Iterator[Group]:
    groups: dict[tuple[Any, ...], tuple[list[int], list[dict[str, Any]]]] = {}
    for at, record in enumerate(records):
        flat = dict(flattened(record if isinstance(record, dict) else {"data": record}))
        shape = tuple((path, str(value) if _is_text(value) else np.size(value)) for path, value in flat.items())
        indices, members = groups.setdefault(shape, ([], []))
        indices.append(at)
        members.append(flat)
    for indices, members in groups.values():
        values = {
            path: first if _is_text(first) else _numbers([each[path] for each in members]).reshape(len(members), -1)
            for path, first in members[0].items()
        }
        yield np.array(indices), values


def _is_text(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) else value, str | bytes)


def _numbers(values: list[Any]) -> Any:
    array = np.array(values)
    return array.astype(np.float64) if array.dtype.hasobject else array

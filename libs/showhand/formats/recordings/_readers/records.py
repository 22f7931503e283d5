"""Nested records, as JSON and protobuf give them, in flat form."""

from collections.abc import Iterator
from typing import Any


def flattened(record: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each value or list of values, by its dotted path."""
    if isinstance(record, list) and record and isinstance(record[0], dict | list):
        record = dict(enumerate(record))
    if isinstance(record, dict):
        for key, value in record.items():
            yield from flattened(value, f"{name}.{key}" if name else str(key))
    elif record is not None and record != []:
        yield name, record

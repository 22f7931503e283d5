"""JSON and JSON lines: a list of samples, an object of arrays, or a list of either for several demonstrations."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._names import SINGLE, plain
from showhand.formats.recordings._readers.arrays import Lazy, array_sources
from showhand.formats.recordings._readers.records import flattened
from showhand.formats.recordings._source import Source
from showhand.model.errors import InvalidInput

_WIDEST_SAMPLE = 64


def read_json(path: Path, field_map: FieldMap) -> Iterator[Source]:
    check_limit("bytes of JSON", path.stat().st_size)
    documents = _parsed(path.read_text(encoding="utf-8-sig"))
    whole = documents[0] if len(documents) == 1 and path.suffix.lower() == ".json" else documents
    arrays = {name: Lazy.of(values) for name, values in _arrays("", whole)}
    yield from array_sources(arrays, field_map, place=_sample)


def _sample(index: int) -> str:
    return f"sample {index + 1}"


def _parsed(text: str) -> list[Any]:
    """The documents that follow one another."""
    decoder, documents, at = json.JSONDecoder(), [], 0
    try:
        while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
            document, at = decoder.raw_decode(text, at)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"line {error.lineno}, column {error.colno}: not JSON, or cut short: {error.msg}") from None
    return documents


def _arrays(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    prefix = f"{name}." if name else ""
    if isinstance(value, dict) and isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        value = [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
    elif isinstance(value, dict) and value and all(key.isdecimal() for key in value):  # rows by their index
        value = list(value.values())
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _arrays(prefix + key, each)
    elif not isinstance(value, list) or not value:
        yield name, np.zeros(())
    elif _is_demonstration(value[0]):
        check_limit("demonstrations in a file", len(value))
        for number, each in enumerate(value):
            yield from _arrays(f"{prefix}{number}", each)
    elif isinstance(value[0], dict):
        columns: dict[str, list[Any]] = {}
        for at, record in enumerate(value):
            for key, each in flattened(record):
                if key not in columns:
                    check_limit("columns", len(columns) + 1)
                    check_limit("bytes of samples, uncompressed", 8 * len(value) * (len(columns) + 1))
                    columns[key] = [None] * len(value)
                columns[key][at] = each
        for key, column in columns.items():  # such as items.0.x, where 0 is no demonstration
            yield prefix + ".".join(f"#{part}" if part.isdecimal() else part for part in key.split(".")), _array(column)
    else:
        yield name or "data", _array(value)


def _is_demonstration(item: Any) -> bool:
    """As against one sample, which has a single time, or else only short lists of plain values."""
    if isinstance(item, list):
        return bool(item) and isinstance(item[0], dict | list)
    if not isinstance(item, dict):
        return False
    times = [value for key, value in item.items() if plain(key) in SINGLE["time"]]
    if times:
        return isinstance(times[0], list)
    lists = [value for value in item.values() if isinstance(value, list) and value]
    long = any(len(each) > _WIDEST_SAMPLE or (isinstance(each[0], dict | list) and len(each) > 4) for each in lists)
    return long or any(map(_is_demonstration, (value for value in item.values() if isinstance(value, dict))))


def _array(values: list[Any]) -> NDArray[Any]:
    """Numbers, with NaN for null. Anything else becomes text, which is refused with its place only if it is used."""
    first = next((each for each in values if each is not None), None)
    if isinstance(first, list):
        width = len(first)
        check_limit("bytes of samples, uncompressed", 8 * len(values) * width)
        rows = (
            each if isinstance(each, list) and len(each) == width else [f"not {width} values" if each else None] * width
            for each in values
        )
        return _array([each for row in rows for each in row]).reshape(len(values), width)
    kinds = set(map(type, values))
    if kinds == {int} and max(map(abs, values)) < 2**63:
        return np.array(values, dtype=np.int64)
    if kinds <= {int, float, bool, type(None)}:
        return np.array(values, dtype=np.float64)
    return np.array(["" if each is None else str(each)[:500] for each in values])

"""Parquet tables, whose columns may be structs or lists of one length."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from showhand.formats.recordings import _about
from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._readers import cells
from showhand.formats.recordings._source import BATCH_VALUES, Batch, Field, Kind, Source
from showhand.model.errors import InvalidInput


def read_parquet(path: Path, field_map: FieldMap) -> Iterator[Source]:
    source = parquet_source(path, field_map)
    if description := (pq.read_schema(path).metadata or {}).get(_about.KEY.encode()):
        source = replace(source, **_about.exported_table(description, source.columns))
    yield source


def opened(path: Path) -> Any:
    return pq.ParquetFile(path, buffer_size=2**18, pre_buffer=False, page_checksum_verification=True)


def parquet_source(path: Path, field_map: FieldMap) -> Source:
    fields, left_out, tops = [], [], {}
    with opened(path) as file:
        check_limit("columns", file.metadata.num_columns)
        samples, schema = file.metadata.num_rows, file.schema_arrow
        if not samples:
            raise InvalidInput("it holds no samples")
        for top in schema:
            for name, empty in _leaves(top.name, pa.array([], top.type)):
                listed = hasattr(empty.type, "value_field")
                if not (kind := _kind(empty.type.value_type if listed else empty.type)) or (
                    listed and kind != "number"
                ):
                    left_out.append(name)
                    continue
                width, example = 1, ""
                if listed or kind == "text":
                    _check_values(file, top.name)
                    first = dict(_leaves(top.name, next(file.iter_batches(1, columns=[top.name]))[top.name]))[name][0]
                    width, example = (len(first) if first.is_valid else 0, "") if listed else (1, first.as_py() or "")
                if width:
                    fields.append(Field(name, width, kind=cells.kind_of(example) if example else kind, samples=samples))
                    tops[name] = (top.name, width, example)

    def values(name: str, array: Any, start: int, as_number: bool) -> NDArray[Any]:
        _, width, example = tops[name]
        if as_number and _kind(array.type) == "text":
            return cells.parse(
                name, array.cast(pa.string()), cells.type_of(example), lambda at: _row(start + at), field_map
            )
        return _values(name, array, width, start)

    def read(numbers: Collection[str], texts: Collection[str]) -> Iterator[Batch]:
        wanted, start = [*numbers, *texts], 0
        columns = [*dict.fromkeys(tops[name][0] for name in wanted)]
        size = max(1, BATCH_VALUES // sum(tops[name][1] for name in wanted))
        with opened(path) as file:
            for rows in file.iter_batches(size, columns=columns, use_threads=False):
                leaves = dict(leaf for top in columns for leaf in _leaves(top, rows[top]))
                yield {name: values(name, leaves[name], start, name in numbers) for name in wanted}
                start += len(rows)

    return Source(fields, read, _row, left_out=left_out)


def _row(index: int) -> str:
    return f"row {index + 1}"


def _check_values(file: Any, top: str) -> None:
    """A few bytes can stand for a list of any length, and the footer tells how long before it is built."""
    group = file.metadata.row_group(0)
    for chunk in map(group.column, range(group.num_columns)):
        if chunk.path_in_schema.startswith(top):
            check_limit("bytes of samples, uncompressed", max(8 * chunk.num_values, chunk.total_uncompressed_size))
            check_limit(
                "bytes in one block, uncompressed",
                max(8 * chunk.num_values, chunk.total_uncompressed_size) // max(group.num_rows, 1),
            )


def _leaves(name: str, array: Any) -> Iterator[tuple[str, Any]]:
    if pa.types.is_struct(array.type):
        for member, child in zip(array.type, array.flatten(), strict=True):
            yield from _leaves(f"{name}.{member.name}", child)
    else:
        yield name, array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def _kind(of: Any) -> Kind | None:
    types = pa.types
    if types.is_timestamp(of):
        return "date" if of.tz else "local date"
    if types.is_string(of) or types.is_large_string(of) or types.is_string_view(of):
        return "text"
    numeric = (types.is_integer, types.is_floating, types.is_boolean, types.is_decimal, types.is_duration)
    return "number" if any(test(of) for test in numeric) else None


def _values(name: str, array: Any, width: int, start: int) -> NDArray[Any]:
    if hasattr(array.type, "value_field"):
        lengths = array.value_lengths().to_numpy(zero_copy_only=False)
        if (wrong := (lengths != width) & (lengths > 0)).any():
            at = int(wrong.argmax())
            raise InvalidInput(f"{_row(start + at)}: {name}: expected {width} values, got {lengths[at]:g}")
        flat = _values(name, array.flatten(), 1, start).reshape(-1, width)
        if len(flat) == len(array):
            return flat
        values = np.full((len(array), width), np.nan)
        values[lengths > 0] = flat
        return values
    if pa.types.is_decimal(array.type) or pa.types.is_boolean(array.type):
        array = array.cast(pa.float64())
    plain: NDArray[Any] = array.to_numpy(zero_copy_only=False)
    return plain / np.timedelta64(1, "s") if plain.dtype.kind == "m" else plain

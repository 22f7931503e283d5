"""CSV and TSV tables, a stretch of lines at a time. Arrow reads the cells; the `csv` module only finds lines."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from showhand.formats.recordings._field_map import Doubt, FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._parallel import in_parallel
from showhand.formats.recordings._readers import cells, joint_names, qualisys
from showhand.formats.recordings._readers.header import SEARCHED_CHARACTERS, Header, find_header, rows, spaced_once
from showhand.formats.recordings._source import Batch, Field, Source
from showhand.model.errors import InvalidInput

_STRETCH = 1_000_000
_LONGEST_ROW = 1_000_000
_BODY_ROWS = 5


@dataclass(frozen=True)
class _Stretch:
    """Whole rows of the file."""

    position: int
    lines_above: int
    lines: int
    text: str


def read_table(path: Path, field_map: FieldMap) -> Iterator[Source]:
    check_limit("bytes of samples, uncompressed", path.stat().st_size)
    with _opened(path) as file:
        header = qualisys.with_names(
            find_header(_checked(re.sub(r"\n[^\n\0]*\0+\Z", "\n", file.read(SEARCHED_CHARACTERS))), field_map)
        )
    table = _Table(path, header, field_map)
    fields = [Field(name, kind=cells.kind_of(cell)) for name, cell in zip(header.names, header.examples, strict=False)]
    yield qualisys.described(Source(fields, table.read, table.place, notes=table.notes), header)


def _opened(path: Path) -> TextIO:
    # Numbers and plain names are ASCII, so a title or a note in another encoding does no harm.
    return path.open(encoding="utf-8-sig", errors="replace", newline="")


def _checked(text: str) -> str:
    if "\0" in text:
        raise InvalidInput("not a UTF-8 text table, or a damaged one; save it as CSV UTF-8")
    return text


class _Table:
    def __init__(self, path: Path, header: Header, field_map: FieldMap) -> None:
        self._path, self._header, self._map = path, header, field_map
        self._types = dict(zip(header.names, map(cells.type_of, header.examples), strict=False))
        self._read: list[tuple[int, int, _Stretch]] = []
        """The index of each stretch's first sample, and how many it has."""
        self.notes: dict[str, str] = {}
        self._lines_at = lru_cache(maxsize=1)(self._lines_again)

    def read(self, numbers: Collection[str], texts: Collection[str]) -> Iterator[Batch]:
        self._read, start = [], 0
        latest = {name: np.empty(0) for name in numbers if self._types[name] == pa.time64("ns")}
        naming = joint_names.naming_columns(self._header.names, self._header.examples)
        wanted = [*texts, *(naming.keys() - {*texts, *numbers})]
        for stretch, batch in in_parallel(lambda each: (each, self._batch(each, numbers, wanted)), self._stretches()):
            for name, before in latest.items():  # a time of day goes on past midnight
                times, known = np.r_[before, batch[name]], np.isfinite(np.r_[before, batch[name]])
                times[known] = np.unwrap(times[known], period=86_400)
                batch[name], latest[name] = times[len(before) :], times[known][-1:]
            size = len(next(iter(batch.values())))
            self._read.append((start, size, replace(stretch, text="")))
            for name, joint in naming.items():
                if (other := np.char.strip(batch[name].astype(str)) != joint).any():
                    where = self.place(start + int(other.argmax()))
                    raise InvalidInput(f"{where}: {name} is no longer {joint!r}; import the bag, or split the table")
            start += size
            yield {name: batch[name] for name in (*numbers, *texts)}

    def place(self, index: int) -> str:
        start, size, stretch = self._read[bisect_right(self._read, index, key=lambda each: each[0]) - 1]
        line = index - start + 1 if size == stretch.lines else self._lines_at(stretch.position)[index - start]
        return f"line {stretch.lines_above + line}"

    def _lines_again(self, position: int) -> list[int]:
        with _opened(self._path) as file:
            file.seek(position)
            return [line for line, _ in rows(_whole_rows(file), self._header.delimiter)]

    def _stretches(self) -> Iterator[_Stretch]:
        with _opened(self._path) as file:
            for _ in range(above := self._header.line):
                file.readline()
            position = file.tell()
            while text := _checked(self._without_torn_end(_whole_rows(file), above)):
                lines = (text.count("\n") or text.count("\r")) + (text[-1] not in "\r\n")
                yield _Stretch(position, above, lines, text)
                position, above = file.tell(), above + lines

    def _without_torn_end(self, text: str, lines_above: int) -> str:
        """A program that dies as it writes leaves a last row with no end, and a power cut zeros after that."""
        if not text or text[-1] in "\r\n":
            return text
        *before, last = text.splitlines(keepends=True)[-_BODY_ROWS - 1 :]
        whole, width = text[: -len(last)], len(self._types)
        if '"' in last or not last.replace(self._header.delimiter, "").strip():
            return text
        *others, cells = (
            spaced_once(row.rstrip("\r\n"), self._header.delimiter).split(self._header.delimiter)
            for row in (*before, last)
        )
        line = f"line {lines_above + (whole.count(chr(10)) or whole.count(chr(13))) + 1}"
        if not (torn := "\0" in last or len(cells) < width) and (
            len(others) < _BODY_ROWS or any(len(row[-1]) <= len(cells[-1]) + 1 for row in others)
        ):
            return text
        if self._map.missing in ("drop", "hold"):
            self.notes["torn"] = f"dropped {line}, which is cut short"
            return whole
        if torn:
            got = "" if "\0" in last else f"expected {width} cells, got {len(cells)}, so "
            raise Doubt(f"{line}: {got}the file is cut short", "missing", ["drop"], guess="drop")
        self.notes["torn"] = f"{line} has no end, and its last cell is short; if it was cut, add --map missing=drop"
        return text

    def _batch(self, stretch: _Stretch, numbers: Collection[str], texts: Collection[str]) -> Batch:
        """Clean numbers are parsed at once. A stretch with anything else is read as text, and tidied."""
        delimiter, quoted = self._header.delimiter, '"' in stretch.text

        def place(index: int) -> str:
            return f"line {stretch.lines_above + [line for line, _ in rows(stretch.text, delimiter)][index]}"

        if quoted and stretch.text.count('"') % 2:  # Arrow would take all the rest for one cell
            *_, before, last = 0, *(line for line, _ in rows(stretch.text + "\n\n", delimiter))
            if last > stretch.lines:
                raise InvalidInput(f"line {stretch.lines_above + before + 1}: a quotation mark is never closed")
        types = {name: self._types[name] for name in numbers} | dict.fromkeys(texts, pa.string())
        table = self._parsed(stretch, types, quoted) if pa.time64("ns") not in types.values() else None
        if table is not None and any(not table[name].null_count for name in numbers):  # so no row is blank
            return {name: table[name].to_numpy() for name in types}
        if (table := self._parsed(stretch, dict.fromkeys(self._header.names, pa.string()), quoted)) is None:
            for line, row in rows(stretch.text, delimiter):
                if len(row) != len(self._types):
                    raise InvalidInput(
                        f"line {stretch.lines_above + line}: expected {len(self._types)} cells, got {len(row)}"
                    )
            raise InvalidInput(f"line {stretch.lines_above + 1} and on: the rows cannot be told apart")
        table = _without_blank_rows(table)
        comma = self._header.decimal_comma
        parsed = {
            name: cells.parse(name, table[name], types[name], place, self._map, decimal_comma=comma) for name in numbers
        }
        return parsed | {name: table[name].to_numpy() for name in texts}

    def _parsed(self, stretch: _Stretch, types: dict[str, Any], quoted: bool) -> Any:
        header, data = self._header, spaced_once(stretch.text, self._header.delimiter).encode()
        try:
            return pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(column_names=header.names, use_threads=False, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=header.delimiter,
                    newlines_in_values=quoted,
                    invalid_row_handler=lambda row: (
                        "error" if row.text.replace(header.delimiter, "").strip() else "skip"
                    ),
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    check_utf8=False,
                    decimal_point="," if header.decimal_comma else ".",
                ),
            )
        except pa.ArrowInvalid:
            return None


def _whole_rows(file: TextIO) -> str:
    """The next stretch. It ends with a line, and outside quotation marks if that can be had."""
    parts = [file.read(_STRETCH), file.readline(_LONGEST_ROW)]
    if len(parts[1]) == _LONGEST_ROW:
        raise InvalidInput(f"a row is longer than {_LONGEST_ROW:,} characters")
    quotes, room = sum(part.count('"') for part in parts if '"' in part), _LONGEST_ROW // 10
    while quotes % 2 and room > 0 and (line := file.readline(_LONGEST_ROW)):
        parts.append(line)
        quotes, room = quotes + line.count('"'), room - len(line)
    return "".join(parts)


def _without_blank_rows(table: Any) -> Any:
    filled = pa.scalar(False)
    for column in table.columns:
        filled = pc.or_(filled, pc.not_equal(pc.utf8_trim_whitespace(column), ""))
        if pc.all(filled).as_py():
            return table
    return table.filter(filled)

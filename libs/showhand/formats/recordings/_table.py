"""CSV and TSV tables. Arrow reads the cells; the slower `csv` module only finds the line of a fault."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from showhand.formats.recordings._header import Header, find_header, rows
from showhand.formats.recordings._source import Source, check_size
from showhand.model.errors import InvalidInput

_MISSING = ["", "na", "n/a", "#n/a", "null", "none", "-"]


def read_table(path: Path) -> Source:
    # Numbers and plain names are ASCII, so a title or a note in another encoding does no harm.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InvalidInput("not a UTF-8 text table, or a damaged one; save it as CSV UTF-8 or as .npz")
    header = find_header(text)

    def body() -> Iterator[tuple[int, list[str]]]:
        return (row for row in rows(text, header.delimiter) if row[0] > header.line)

    def place(index: int) -> str:
        return f"line {next(islice(body(), index, None))[0]}"

    try:
        table = _cells(text, header)
    except pa.ArrowInvalid:
        for line, cells in body():
            if len(cells) != len(header.names):
                raise InvalidInput(f"line {line}: expected {len(header.names)} cells, got {len(cells)}") from None
        raise InvalidInput("the rows cannot be told apart; look for an unclosed quotation mark") from None
    if "\n" in table.columns[-1][-1].as_py() and text.count('"') % 2:  # Arrow takes the rest of the file for one cell
        raise InvalidInput(f"sample {len(table)} opens a quotation mark that is never closed")
    shapes = dict.fromkeys(header.names, (len(table),))
    return Source(shapes, lambda name: _values(name, table[name], header.decimal_comma, place), place)


def _cells(text: str, header: Header) -> Any:
    """The rows that are not blank, as text."""
    table = pyarrow.csv.read_csv(
        pa.py_buffer(text.encode()),
        pyarrow.csv.ReadOptions(column_names=header.names, skip_rows=header.line, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=header.delimiter,
            newlines_in_values='"' in text,
            invalid_row_handler=lambda row: "error" if row.text.replace(header.delimiter, "").strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(header.names, pa.string()), check_utf8=False),
    )
    filled = pa.scalar(False)
    for column in table.columns:
        filled = pc.or_(filled, pc.not_equal(pc.utf8_trim_whitespace(column), ""))
        if pc.all(filled).as_py():
            break
    else:
        table = table.filter(filled)
    check_size(samples=len(table))
    return table


def _values(name: str, cells: Any, decimal_comma: bool, place: Callable[[int], str]) -> NDArray[Any]:
    first = cells[0].as_py().strip()
    if re.match(r"\d{4}-\d\d-\d\d[T ]", first):
        expected, kind = "an ISO date-time", pa.timestamp("ns", "UTC" if re.search(r"[-+Z]", first[10:]) else None)
    else:  # a float cannot hold every digit of a nanosecond stamp
        expected, kind = "a number", pa.int64() if re.fullmatch(r"[1-8]\d{18}", first) else pa.float64()
    if (values := _cast(cells, kind)) is not None:
        return values
    tidy = pc.replace_substring(pc.utf8_trim(cells, ' \t"\u00a0'), "\u2212", "-")
    if pa.types.is_timestamp(kind) or (decimal_comma and not pc.any(pc.match_substring(tidy, ".")).as_py()):
        tidy = pc.replace_substring(tidy, ",", ".")
    lower = pc.ascii_lower(tidy)
    for words, value in ((_MISSING, pa.scalar(None, pa.string())), (["true"], "1"), (["false"], "0")):
        tidy = pc.if_else(pc.is_in(lower, pa.array(words)), value, tidy)
    if (values := _cast(tidy, kind)) is not None:
        return values
    low, high = 0, len(tidy)  # Arrow does not say which cell failed
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _cast(tidy[low:middle], kind) is None else (middle, high)
    cell = cells[low].as_py()[:40]
    advice = "; use one decimal mark and no thousands separators" if re.search(r"\d[, ']\d", cell) else ""
    if re.search(r"\d:\d\d|\d/\d", cell):
        advice = "; write times in seconds, or like 2024-05-31T10:00:00.250"
    raise InvalidInput(f"{place(low)}: {name}: expected {expected}, got {cell!r}{advice}")


def _cast(cells: Any, kind: Any) -> NDArray[Any] | None:
    try:
        values: NDArray[Any] = cells.cast(kind).to_numpy()
    except pa.ArrowInvalid:
        return None
    return values

"""Finding a table's header, delimiter and decimal mark among its first lines."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._names import PLAIN, UNITS, from_cell, plain, split_unit
from showhand.formats.recordings._readers.cells import DECIMAL_COMMA, MISSING, NUMBER
from showhand.formats.recordings._readers.joint_names import in_columns
from showhand.model.errors import InvalidInput

SEARCHED_CHARACTERS = 1_000_000
_SEARCHED_ROWS = 200
_BODY_ROWS = 5
Row = tuple[int, list[str]]
"""The number of a row's last line, and its cells."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    """One for each cell of a row, all different."""
    examples: list[str]
    """The first cell of each column that is not missing."""
    line: int
    """The last line above the samples."""
    delimiter: str
    decimal_comma: bool
    titles: list[list[str]]
    """The rows above it."""


def spaced_once(text: str, delimiter: str) -> str:
    """Columns that are aligned with spaces, as cells with one between them."""
    return re.sub(r"(?m)^ +| +(?=[ \r]|$)", "", text) if delimiter == " " else text


def rows(text: str, delimiter: str) -> Iterator[Row]:
    """Those that are not blank."""
    reader = csv.reader((spaced_once(line, delimiter) for line in io.StringIO(text, newline="")), delimiter=delimiter)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip())


def find_header(text: str, field_map: FieldMap) -> Header:
    """The header is a row with more numbers beneath it than in it; of several, the one with most known names."""
    candidates = []
    if text.count('"') % 2:  # one that a title leaves open would swallow the table
        titles = re.match(r'(?:(?!\s*"?[-+]?\d).*\n)*', text)
        text = re.sub(r'(?m)^([^"\n]*)"([^"\n]*)$', r"\1\2", titles[0]) + text[titles.end() :] if titles else text
    for delimiter in ",;\t| ":
        head = _first_rows(text, delimiter) if delimiter in text or delimiter == "," else []
        counts = [*(_numbers(cells) for _, cells in head), 0]
        for at, ((line, cells), (_, below)) in enumerate(pairwise([*head, (0, [])])):
            is_sample = at and counts[at] >= counts[at - 1] > len(cells) / 2  # as most rows are
            passed_over = line != int(field_map.header) if field_map.header else is_sample
            if passed_over:
                continue
            known = sum(plain(cell) in PLAIN for cell in cells)
            fits = delimiter != " " or len(cells) == len(below)  # or any title would be a row of many words
            above_numbers = counts[at + 1] > counts[at]
            score = (
                fits and (above_numbers or known > 1) and not _is_title(head, counts, at),
                known,
                min(counts[at + 1], 2),
                sum(map(bool, cells)) - counts[at],
            )
            candidates.append((score, delimiter, head, at))
    if not candidates:
        raise InvalidInput(f"line {field_map.header} is no header" if field_map.header else "the file is empty")
    (above_numbers, known, _, words), delimiter, head, at = max(candidates, key=lambda each: each[0])
    (line, cells), *body = head[at:]
    if not known and not (above_numbers and words) and not field_map.header:
        delimiter, head = max(((each[1], each[2]) for each in candidates), key=lambda each: _numbers(each[1][0][1]))
        if not _numbers(head[0][1]):
            raise InvalidInput("expected a table with a header such as time,x,y,z above rows of numbers")
        line, cells, body, at = head[0][0] - 1, [], head, 0
    if not body:
        raise InvalidInput(f"no samples below the header on line {line}")
    first = body[0][1]
    if not cells or (not any(cells[len(first) :]) and not any(first[len(cells) :])):  # one has a trailing delimiter
        cells = (cells + [""] * len(first))[: len(first)]
    check_limit("columns", len(cells))
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = from_cell(cell.lstrip("#% ").strip('"')) or f"column {number}"
        names[f"{name} (column {number})" if name in names else name] = None
    columns = list(zip_longest(*(row for _, row in body), fillvalue=""))
    examples = [next((cell for cell in column if cell.lower() not in MISSING), "") for column in columns]
    every = [cell for column in columns for cell in column]
    commas = any(map(DECIMAL_COMMA.fullmatch, every)) or (
        delimiter == ";" and not any(re.fullmatch(r"-?\d*\.\d+", cell) for cell in every)
    )
    commas = field_map.decimal == "comma" if field_map.decimal else commas
    titles_above = [row for _, row in head[: at + 1]]
    return Header(in_columns([*names], examples), examples + [""] * len(names), line, delimiter, commas, titles_above)


def _is_title(head: list[Row], numbers: list[int], at: int) -> bool:
    """Whether only a few rows of numbers stand beneath this row, and then another header with many."""
    below = [cells for _, cells in head[at + 1 : at + 4 * _BODY_ROWS]]
    counts = numbers[at + 1 : at + 1 + len(below)]
    return 0 < ([*counts, 0]).index(0) < _BODY_ROWS and any(
        not counts[k]
        and below[k] != head[at][1]
        and len(body := counts[k + 1 : k + 1 + _BODY_ROWS]) == _BODY_ROWS
        and 0 < min(body) <= sum(map(bool, below[k]))
        for k in range(len(below))
    )


def _first_rows(text: str, delimiter: str) -> list[Row]:
    """With a row of units joined to the names above it."""
    head: list[Row] = []
    try:
        for line, cells in islice(rows(text, delimiter), _SEARCHED_ROWS):
            cells = cells[1:] if delimiter == " " and cells[0] in ("#", "%") else cells
            if head and _are_units(cells) and not _numbers(head[-1][1]):
                named = zip_longest(head.pop()[1], (cell.strip("[]()-") for cell in cells), fillvalue="")
                cells = [f"{name} [{unit}]" if unit else name for name, unit in named]
            head.append((line, cells))
    except csv.Error:  # a cell too long, as the wrong delimiter makes
        pass
    return head


def _numbers(cells: list[str]) -> int:
    return sum(map(bool, map(NUMBER.fullmatch, cells)))


def _are_units(cells: list[str]) -> bool:
    """Whether this is a row such as `s, mm, mm, -`."""
    if any(map(NUMBER.fullmatch, cells)):
        return False
    units = [split_unit(f"_ [{unit}]")[1] for cell in cells if (unit := cell.strip("[]()-"))]
    return 2 * sum(unit in table for unit in units for table in UNITS.values()) >= min(4, len(units))

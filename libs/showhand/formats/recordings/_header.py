"""Finding a table's header, delimiter and decimal mark among its first lines."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

from showhand.formats.recordings._names import PLAIN, UNITS, plain, split_unit
from showhand.model.errors import InvalidInput

_SEARCHED_ROWS = 200
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[-+\d.,:eETZ ]*")
_DECIMAL_COMMA = re.compile(r"(?!-?[1-9]\d{0,2},\d{3}$)-?\d+,\d+([eE].*)?")  # 1,234 could be either


@dataclass(frozen=True)
class Header:
    names: list[str]
    """One for each cell of a row, all different."""
    line: int
    """The last line above the samples."""
    delimiter: str
    decimal_comma: bool


def rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not blank."""
    reader = csv.reader((line[0] for line in re.finditer(r".*\n|.+", text)), delimiter=delimiter)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip())


def find_header(text: str) -> Header:
    """The header is a row with more numbers beneath it than in it; of several, the one with most known names."""
    candidates = []
    for delimiter in ",;\t|":
        head: list[tuple[int, list[str]]] = []
        for line, cells in islice(rows(text[:130_000], delimiter), _SEARCHED_ROWS):
            if head and _are_units(cells) and not _numbers(head[-1][1]):
                named = zip_longest(head.pop()[1], (cell.strip("[]()-") for cell in cells), fillvalue="")
                cells = [f"{name} [{unit}]" if unit else name for name, unit in named]
            head.append((line, cells))
        for at, ((_, cells), (_, below)) in enumerate(pairwise([*head, (0, [])])):
            known = sum(plain(cell) in PLAIN for cell in cells)
            score = (_numbers(below) > _numbers(cells) or known > 1, known, sum(map(bool, cells)) - _numbers(cells))
            candidates.append((score, delimiter, head[at:]))
    if not candidates:
        raise InvalidInput("the file is empty")
    (above_numbers, known, words), delimiter, ((line, cells), *body) = max(candidates, key=lambda each: each[0])
    if not known and not (above_numbers and words):
        raise InvalidInput("expected a table with a header such as time,x,y,z above rows of numbers, or an npz file")
    if not body:
        raise InvalidInput(f"no samples below the header on line {line}")
    first = body[0][1]
    if not any(cells[len(first) :]) and not any(first[len(cells) :]):  # a trailing delimiter on only one of them
        cells = (cells + [""] * len(first))[: len(first)]
    names: list[str] = []
    for number, cell in enumerate(cells, 1):
        name = cell.lstrip("#% ").strip('"') or f"column {number}"
        names.append(f"{name} (column {number})" if name in names else name)
    commas = delimiter == ";" or any(_DECIMAL_COMMA.fullmatch(cell) for _, row in body for cell in row)
    return Header(names, line, delimiter, commas)


def _numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _are_units(cells: list[str]) -> bool:
    """Whether this is a row such as `s, mm, mm, -`."""
    units = [split_unit(f"_ [{unit}]")[1] for cell in cells if (unit := cell.strip("[]()-"))]
    known = sum(unit in table for unit in units for table in UNITS.values())
    return not _numbers(cells) and 2 * known >= min(4, len(units))

"""CSV and TSV: the samples and the marks."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from showhand.formats.recordings._assemble import assemble
from showhand.formats.recordings._field_map import NONE, OBJECT, FieldMap
from showhand.formats.recordings._marks import as_cells
from showhand.formats.recordings._names import OBJECT_PREFIX, as_cell
from showhand.formats.recordings._parallel import in_parallel
from showhand.formats.recordings._source import Field, Source
from showhand.formats.recordings._writers.staged import Slot, Staged, all_slots, columns_of
from showhand.model.errors import InvalidInput
from showhand.model.labels import Labels

_UNITS = {"time": "s", "position": "m", "orientation": "signed", "gripper": "open", "joints": "rad", "wrench": ""}


def write(path: Path, staged: Sequence[Staged]) -> list[str]:
    slots, delimiter = all_slots(staged), "\t" if path.suffix == ".tsv" else ","
    is_plain = all(each.slots == slots and _reads_back_plain(each) for each in staged)
    names = [_plain(slot) if is_plain else _explicit(slot) for slot in slots]
    marked = any(each.head.marks or len(each.slots) == 1 for each in staged)
    names = ["demonstration"] * (len(staged) > 1) + names + ["event", "event_time"] * marked
    header, quoting = (
        io.StringIO(),
        csv.QUOTE_MINIMAL if is_plain or not re.search("[;\t|]", "".join(names)) else csv.QUOTE_ALL,
    )
    csv.writer(header, delimiter=delimiter, quoting=quoting).writerow(map(as_cell, names))  # type: ignore[arg-type]

    def printed(columns: list[Any]) -> Any:
        text = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter)
        pyarrow.csv.write_csv(pa.table(columns, names=names), text, options)
        return text.getvalue()

    with path.open("wb") as file:
        file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        file.writelines(in_parallel(printed, _batches(staged, slots, marked)))
    return _losses(staged)


def _batches(staged: Sequence[Staged], slots: list[Slot], marked: bool) -> Iterator[list[Any]]:
    taken: set[str] = set()
    for number, each in enumerate(staged, 1):
        name = each.head.name.strip()
        while not name or name in taken:
            name = f"{name} ({number})".strip()
        taken.add(name)
        marks, (first, last) = list(each.head.marks), (each.spool.low[0], each.spool.high[0])
        for block in each.blocks(slots):
            size = block.shape[1]
            columns = [pa.repeat(as_cell(name), size)] * (len(staged) > 1)
            columns += [pa.array(values, from_pandas=True) for values in block]  # NaN is left empty
            if marked:
                cells: list[list[str | None]] = [[None] * size, [None] * size]
                at = np.searchsorted(block[0] - first, [mark.time for mark in marks])
                at = np.minimum(at, size - 1) if block[0, -1] == last else at[at < size]
                for row, group in groupby(zip(at, marks, strict=False), lambda pair: pair[0]):
                    cells[0][row], cells[1][row] = as_cells([mark for _, mark in group])
                marks = marks[len(at) :]
                columns += [pa.array(column, pa.string()) for column in cells]
            yield columns


def _plain(slot: Slot) -> str:
    return slot.axis if slot.key == "joints" else slot.name


def _explicit(slot: Slot) -> str:
    """It states all that the reader might ask about or tidy, and no name of a user's begins it."""
    if slot.key.startswith(OBJECT):
        return f"{OBJECT_PREFIX}{slot.name} [{'signed' if slot.axis[0] == 'q' else 'm'}]"
    return f"{slot.name} [{unit}]" if (unit := _UNITS[slot.key]) else slot.name


def _reads_back_plain(staged: Staged) -> bool:
    names = [_plain(slot) for slot in staged.slots]
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[^\W\d]([\w ,.-]*\w)?", name) for name in names):
        return False
    source = Source([*map(Field, names)], lambda *_: (dict(zip(names, block, strict=True)) for block in staged.spool))
    try:
        (recording,) = assemble(source, FieldMap(arm=NONE), "")
        for part, block in zip(recording.stream.parts(), staged.spool, strict=True):
            columns = columns_of(part)
            if list(columns) != staged.slots or np.array([*columns.values()]).tobytes() != block.tobytes():
                return False
    except (InvalidInput, ValueError):
        return False
    return True


def _losses(staged: Sequence[Staged]) -> list[str]:
    heads = [each.head for each in staged]
    held = {
        "the labels": any(each.labels != Labels() for each in heads),
        "the date": any(each.recorded for each in heads),
        "the arm": any(each.arm for each in heads),
        "the scene": any(each.start for each in heads),
        "that the robot ran it": any(each.by_robot for each in heads),
    }
    lost = ", ".join(what for what, present in held.items() if present)
    return [f"a table has no room for {lost}; Parquet and MCAP do"] if lost else []

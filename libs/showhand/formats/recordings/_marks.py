"""Marks from a column of text or of states, and marks as such a column."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._names import as_cell, from_cell, legible
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput
from showhand.model.labels import Mark


def as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)


def as_cells(marks: Sequence[Mark]) -> tuple[str, str]:
    """The `event` and `event_time` of the sample at which these marks fall."""
    names = json.dumps([mark.name for mark in marks], ensure_ascii=False) if marks[1:] else marks[0].name
    return as_cell(names), " ".join(repr(float(mark.time)) for mark in marks)


class MarkLog:
    """In a log of events every row is a mark. Beside other channels, a mark is where the column changes."""

    def __init__(self, *, every_row: bool) -> None:
        self._every_row, self._last = every_row, ""
        self._at_samples: list[tuple[float, str]] = []
        self._timed: list[Mark] = []

    def add(self, clock: Array, names: NDArray[Any], times: NDArray[Any] | None) -> None:
        changes = np.r_[as_text(names[0]) != self._last, names[1:] != names[:-1]]
        self._last = as_text(names[-1])
        timed = np.zeros(len(names), dtype=bool) if times is None else ~np.isin(times.astype(str), ("", "nan", "None"))
        for at in np.flatnonzero(changes | timed | self._every_row):
            name = as_text(names[at])
            if times is not None and timed[at]:
                self._timed += _from_cells(name, as_text(times[at]))
            elif name.strip() and np.isfinite(clock[at]):
                self._at_samples.append((float(clock[at]), from_cell(legible(name).strip().replace("\u00a0", " "))))
            check_limit("marks in a demonstration", len(self._timed) + len(self._at_samples))

    def marks(self, first: float, per_second: float) -> tuple[Mark, ...]:
        """Given the clock at the first sample."""
        return (*self._timed, *(Mark(max(0.0, (at - first) / per_second), name) for at, name in self._at_samples))


def _from_cells(names: str, times: str) -> list[Mark]:
    try:
        seconds = [float(each.replace(",", ".")) for each in times.split()]
        return [
            Mark(*each)
            for each in zip(seconds, json.loads(from_cell(names)) if seconds[1:] else [from_cell(names)], strict=True)
        ]
    except (ValueError, TypeError):
        raise InvalidInput(
            f"event_time: expected the seconds at which {names[:40]!r} falls, got {times[:40]!r}"
        ) from None

"""What a file holds, and a mapping for it. Unlike an import, this may infer, and says where it did."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from showhand.formats.recordings._assemble import assemble
from showhand.formats.recordings._channels import MOTION, choose, shortest_spec
from showhand.formats.recordings._field_map import Doubt, FieldMap
from showhand.formats.recordings._guesses import guesses
from showhand.formats.recordings._read import NO_MAP, blaming, format_of, sources, stem_of
from showhand.formats.recordings._source import STAMPS, Batch, Column, Source
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput

_BATCHES = 16
"""Only the beginning of a long file is tried."""
_OF_READERS = {"decimal", "date_order", "missing", "stamps"}
"""The keys that change how a file is parsed."""


@dataclass
class Inspection:
    path: str
    format: str
    demonstrations: int = 0
    """In the part that was tried, if a column tells them apart."""
    fields: list[dict[str, Any]] = field(default_factory=list)
    mapping: FieldMap = NO_MAP
    inferred: list[str] = field(default_factory=list)
    """The keys of the mapping that are guesses, each with its ground."""
    undecided: list[str] = field(default_factory=list)
    """What must still be said before the file imports."""
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def inspect_file(path: str | Path, field_map: FieldMap = NO_MAP) -> Inspection:
    """Tries the file's first demonstration, settling one doubt after another, and stores nothing."""
    path = Path(path)
    with blaming(path):
        found = Inspection(str(path), format_of(path), mapping=field_map)
        every = sources(path, field_map)
        if not (whole := next(every, None)):
            raise InvalidInput("it holds no demonstration")
        source = _beginning(whole)
        values = _some_values(source)
        found.fields = list(_described(source, values))
        _propose(found, source, values, path)
        found.demonstrations = max(found.demonstrations, whole.holds) + sum(each.holds for each in every)
    return found


def _beginning(whole: Source) -> Source:
    return replace(whole, read=lambda *wanted: islice(whole.read(*wanted), _BATCHES))


def _some_values(source: Source) -> dict[Column, Array]:
    names = [each.name for each in source.fields if each.kind == "number"]
    first: Batch = {}
    for group in chain([names], ([name] for name in names[:200])):  # one by one, if one of them is faulty
        if wanted := [name for name in group if name not in first]:
            with suppress(InvalidInput):
                for batch in source.read(wanted, ()):
                    first = {name: each for name, each in batch.items() if name != STAMPS and len(each)} | first
    arrays = {name: each.reshape(len(each), -1).astype(np.float64) for name, each in first.items()}
    return {each: arrays[each.field.name][:, each.index] for each in source.columns if each.field.name in arrays}


def _described(source: Source, values: dict[Column, Array]) -> Iterator[dict[str, Any]]:
    for each in source.fields:
        seen = np.concatenate([values.get(column, []) for column in each.columns])
        span = [float(f(seen[np.isfinite(seen)])) for f in (np.min, np.max)] if np.isfinite(seen).any() else None
        yield {
            "name": each.name,
            "kind": each.kind,
            "width": each.width,
            "samples": each.samples,
            "columns": list(each.labels),
            "range": span,
        }


def _propose(found: Inspection, source: Source, values: dict[Column, Array], path: Path) -> None:
    readers = []  # a source lasts only as long as its reader
    assumed = NO_MAP  # stands in for what is undecided, so that the doubts behind it come to light
    settled: set[str] = set()
    while True:
        trial = found.mapping.over(assumed)
        try:
            if settled & _OF_READERS:
                readers.append(sources(path, trial))
                source = _beginning(next(readers[-1]))
            chosen = choose(source, trial.over(source.hints))
            for guess in guesses(source, chosen, values, timed=bool(found.mapping.over(source.hints).rate)):
                if guess.key not in settled and not getattr(trial, guess.key):
                    raise guess
            recordings = [(each.left_out, each.notes) for each in assemble(source, trial, stem_of(path))]
            break
        except InvalidInput as error:
            if not isinstance(error, Doubt) or error.key in settled:
                found.undecided = [*dict.fromkeys([*found.undecided, str(error)])]
                return
            settled.add(error.key)
            if error.guess:
                found.mapping = FieldMap.of([f"{error.key}={error.guess}"]).over(found.mapping)
                found.inferred.append(f"{error.key}={error.guess}: {error.cause.split(';')[0]}")
            else:
                found.undecided.append(str(error))
                assumed = FieldMap.of([f"{error.key}={30 if error.key == 'rate' else error.options[0]}"]).over(assumed)
    keys = [key for key in ("demonstration", "time", *MOTION, "marks") if key in chosen and not getattr(trial, key)]
    keys = [key for key in keys if key != "orientation" or not assumed.position]  # it goes with the position
    specs = (f"{key}={shortest_spec(source, key, chosen[key])}" for key in keys if None not in chosen[key])
    found.mapping, found.demonstrations = (
        found.mapping.over(FieldMap.of(() if source.exported else specs)),
        len(recordings),
    )
    for left_out, notes in recordings[:1]:
        found.left_out, found.notes = list(left_out), list(notes.values())

"""What a file holds, and a mapping for it. Unlike an import, this may infer, and says where it did."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from showhand.formats.recordings._assemble import assemble
from showhand.formats.recordings._candidates import Fit, candidates
from showhand.formats.recordings._channels import MOTION, choose, open_to, shortest_spec, unused
from showhand.formats.recordings._field_map import OBJECT, Doubt, FieldMap
from showhand.formats.recordings._read import NO_MAP, blaming, format_of, sources, stem_of
from showhand.formats.recordings._source import STAMPS, Batch, Channels, Column, Source, brief, spec_of
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput

_BATCHES = 16
"""Only the beginning of a long file is tried."""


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
        source = replace(whole, read=lambda *wanted: islice(whole.read(*wanted), _BATCHES))
        values = _some_values(source)
        found.fields = list(_described(source, values))
        _propose(found, source, values, stem_of(path))
        found.demonstrations = max(found.demonstrations, whole.holds) + sum(each.holds for each in every)
    return found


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


def _propose(found: Inspection, source: Source, values: dict[Column, Array], stem: str) -> None:
    assumed = NO_MAP  # stands in for what is undecided, so that the doubts behind it come to light
    settled: set[str] = set()
    while True:
        trial = found.mapping.over(assumed)
        try:
            chosen = choose(source, trial.over(source.hints))
            for guess in _guesses(source, chosen, values):
                if guess.key not in settled and not getattr(trial, guess.key):
                    raise guess
            recordings = [(each.left_out, each.notes) for each in assemble(source, trial, stem)]
            break
        except InvalidInput as error:
            if not isinstance(error, Doubt) or error.key in settled:
                found.undecided.append(str(error))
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


def _guesses(source: Source, chosen: Channels, values: dict[Column, Array]) -> Iterator[Doubt]:
    """Channels that an import would not take by itself."""
    if source.exported is not None:
        return
    rest = unused(source, chosen)
    for key in ("time", *MOTION):
        likely = [
            shortest_spec(source, key, each.columns)
            for each in candidates(key, open_to(key, source, chosen))
            if each.fit <= Fit.LIKELY
        ]
        if key == "position" and not likely:
            likely = list(source.hints.objects)
        if key not in chosen and likely and (key != "time" or not any(each.topic for each in source.fields)):
            yield Doubt(
                "its name suggests so" if not likely[1:] else f"the {key} may be any of {brief(likely, 20)}",
                key,
                likely,
                guess="" if likely[1:] else likely[0],
            )
    numbers = [each for each in rest if each in values]
    for at in range(len(numbers) - 3):
        four = numbers[at : at + 4]
        if "orientation" not in chosen and len({len(values[each]) for each in four}) == 1:
            quats = np.array([values[each] for each in four])
            if np.allclose(np.linalg.norm(quats, axis=0), 1, atol=2e-3) and np.count_nonzero(quats.any(axis=1)) > 1:
                yield _guess("these four have unit length", "orientation", four)
    if "position" not in chosen and (first := chosen.get("orientation", [None])[0]):
        at = source.columns.index(first)
        if len(before := [each for each in source.columns[max(0, at - 3) : at] if each in numbers]) == 3:
            yield _guess("these three stand before the quaternion", "position", before)
    if "time" not in chosen and not any(each.topic for each in source.fields):
        for each in numbers:
            steps = np.diff(values[each])
            if each.index == 0 and len(steps) > 8 and (steps > 0).all() and steps.max() < 3 * steps.min() < 3:
                yield _guess("it rises steadily", "time", [each])
    if not chosen.keys() & {*MOTION, "marks"} and not any(key.startswith(OBJECT) for key in chosen):
        for owner in source.fields:
            if owner.width == 3:
                yield _guess("it has three values a sample", "position", owner.columns)


def _guess(ground: str, key: str, columns: list[Column]) -> Doubt:
    return Doubt(ground, key, [spec_of(columns)], guess=spec_of(columns))

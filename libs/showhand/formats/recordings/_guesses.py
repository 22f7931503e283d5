"""Channels that an import would not take by itself, but a proposal may."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from showhand.formats.recordings._candidates import SOMETHING_ELSE, Fit, candidates
from showhand.formats.recordings._channels import MOTION, open_to, shortest_spec, unused
from showhand.formats.recordings._faults import no_rotation
from showhand.formats.recordings._field_map import OBJECT, Doubt
from showhand.formats.recordings._names import words
from showhand.formats.recordings._source import Channels, Column, Source, brief, spec_of
from showhand.model.arrays import Array


def guesses(source: Source, chosen: Channels, values: dict[Column, Array], *, timed: bool) -> Iterator[Doubt]:
    if source.exported is not None:
        return
    rest = [each for each in unused(source, chosen) if not SOMETHING_ELSE.intersection(words(each.field.name))]
    timed = timed or "time" in chosen or any(each.topic for each in source.fields)
    yield from (guess for guess in _transforms(source, values) if guess.key not in chosen)
    if not timed and (pair := _seconds_and_nanoseconds(rest)):
        yield _guess("their names suggest whole seconds and nanoseconds", "time", pair)
    for key in ("time", *MOTION):
        likely = [
            shortest_spec(source, key, each.columns)
            for each in candidates(key, open_to(key, source, chosen))
            if each.fit <= Fit.LIKELY
        ]
        if key == "position" and not likely:
            likely = list(source.hints.objects)
        if key not in chosen and likely and not (key == "time" and timed):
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
    if not timed:
        for each in numbers:
            steps = np.diff(values[each])
            if each.index == 0 and len(steps) > 8 and (steps > 0).all() and steps.max() < 3 * steps.min() < 3:
                yield _guess("it rises steadily", "time", [each])
    if not chosen.keys() & {*MOTION, "marks"} and not any(key.startswith(OBJECT) for key in chosen):
        for owner in source.fields:
            if owner.width == 3:
                yield _guess("it has three values a sample", "position", owner.columns)


def _transforms(source: Source, values: dict[Column, Array]) -> Iterator[Doubt]:
    """Sixteen values in a row that are a 4 x 4 pose, by rows or by columns."""
    numbers = [
        each for each in source.columns if each in values and not SOMETHING_ELSE.intersection(words(each.field.name))
    ]
    for end in (at + 1 for at in range(15, len(numbers)) if (values[numbers[at]] == 1).all()):
        cells = np.array(numbers[end - 16 : end], dtype=object).reshape(4, 4)
        for matrix in (cells, cells.T):
            turning = [values[each] for each in matrix[:3, :3].flat]
            if (
                not any(values[each].any() for each in matrix[3, :3])
                and len(set(map(len, turning))) == 1
                and not no_rotation(np.array(turning)).any()
            ):
                yield _guess("sixteen values are a 4 x 4 pose", "position", list(matrix[:3, 3]))
                yield _guess("sixteen values are a 4 x 4 pose", "orientation", list(matrix[:3, :3].flat))
                return


def _seconds_and_nanoseconds(columns: list[Column]) -> list[Column]:
    pairs = (pair for pair in pairwise(columns) if re.search("secs?$", pair[0].label.lower()))
    return next(([*pair] for pair in pairs if re.search("n(ano)?secs?$", pair[1].label.lower())), [])


def _guess(ground: str, key: str, columns: list[Column]) -> Doubt:
    return Doubt(ground, key, [spec_of(columns)], guess=spec_of(columns))

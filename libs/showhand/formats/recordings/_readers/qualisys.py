"""What the title lines of a Qualisys motion-capture table say: markers in millimetres, the rate, the date, events."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._readers.header import Header
from showhand.formats.recordings._source import Batch, Source
from showhand.model.labels import Mark

_MARKERS = "MARKER_NAMES"


def with_names(header: Header) -> Header:
    """Without a row of column names, the last title was taken for one. The frame and the time are optional."""
    if header.names[0] not in (_MARKERS, "TRAJECTORY_TYPES"):
        return header
    markers = next((row[1:] for row in header.titles if row[0] == _MARKERS), [])
    names = [f"{marker} {axis}" for marker in markers if marker for axis in "XYZ"]
    extra = sum(map(bool, header.examples)) - len(names)
    return replace(header, names=["Frame", "Time"][: max(extra, 0)] + names)


def described(source: Source, header: Header) -> Source:
    titles = {row[0]: row[1:] for row in header.titles}
    columns = {marker: [f"{marker} {axis}" for axis in "XYZ"] for marker in titles.get(_MARKERS, [])}
    if not (markers := {marker: names for marker, names in columns.items() if set(names) <= set(header.names)}):
        return source

    def read(numbers: Collection[str], texts: Collection[str]) -> Iterator[Batch]:
        for batch in source.read(numbers, texts):
            for names in (names for names in markers.values() if set(names) <= set(numbers)):
                unseen = ~np.any([batch[name] for name in names], axis=0)  # a gap may be written as three zeros
                batch |= {name: np.where(unseen, np.nan, batch[name]) for name in names}
            yield batch

    rate = titles.get("FREQUENCY", [""])[0]
    about = {
        "recorded": titles.get("TIME_STAMP", [""])[0].replace(", ", "T"),
        "marks": [Mark(float(row[3]), row[1]) for row in header.titles if row[0] == "EVENT"],
    }
    hints = FieldMap(
        length_unit="mm",
        rate=float(rate) if rate[:1].isdecimal() else None,
        objects={marker: "+".join(names) for marker, names in markers.items() if "+" not in marker},
    )
    return replace(source, read=read, hints=hints, about=lambda _: about)

"""Finding each channel among a source's arrays."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._field_map import FieldMap
from showhand.formats.recordings._names import AXES, WHOLE, joint_columns, plain
from showhand.formats.recordings._source import Source
from showhand.model.errors import InvalidInput, unknown

_WIDTHS = {"time": 1, "gripper": 1} | {key: len(axes) for key, axes in AXES.items()}


def find(source: Source, wanted: Sequence[str]) -> list[str]:
    """The source's name for each plain name, or "" where it has none."""
    found = [[name for name in source.shapes if plain(name) == plain(each)] for each in wanted]
    for names in found:
        if len(names) > 1:
            raise InvalidInput(f"{names[0]!r} and {names[1]!r} name the same thing; rename one, or choose with --map")
    return [names[0] if names else "" for names in found]


def choose(source: Source, field_map: FieldMap) -> dict[str, list[str]]:
    """The names that hold each channel present, with "" for an axis that was not recorded."""
    chosen = {key: _mapped(source, key, spec) for key in WHOLE if (spec := getattr(field_map, key))}
    taken = {name for names in chosen.values() for name in names}
    rest = Source({name: shape for name, shape in source.shapes.items() if name not in taken}, source.load)
    for key in (key for key in WHOLE if key not in chosen):
        names = find(rest, joint_columns(rest.shapes) if key == "joints" else AXES.get(key, ()))
        if not any(names):
            names = next((found for alias in WHOLE[key] if any(found := find(rest, [alias]))), [])
        if names:
            chosen[key] = names
    return {key: chosen[key] for key in WHOLE if key in chosen}


def _mapped(source: Source, key: str, spec: str) -> list[str]:
    parts = [spec] if spec in source.shapes else re.split(r"\s*\+\s*", spec)
    names = [part if part in source.shapes else find(source, [part])[0] for part in parts]
    if "" in names:
        raise InvalidInput(f"--map {key}: {unknown('column or array', parts[names.index('')], source.shapes)}")
    return names


def load(source: Source, key: str, names: list[str], n: int | None) -> list[tuple[str, NDArray[Any]]]:
    """A channel's columns of n samples, each with the name that it came from. Arrays may lie either way round."""
    columns: list[tuple[str, NDArray[Any]]] = []
    for name in filter(None, names):
        shape = source.shapes[name]
        if len(shape) not in (1, 2) or 0 in shape or (n and n not in shape):
            raise InvalidInput(f"{name}: expected {n or 'some'} samples along one of at most two axes, got {shape}")
        n = n or (shape[0] if shape[1:] == (_WIDTHS.get(key),) else max(shape))
        values = source.load(name)
        if values.dtype.kind == "M" and key != "time":
            raise InvalidInput(f"{name}: expected numbers, got date-times")
        columns += [(name, column) for column in (values.reshape(n, -1).T if shape[0] == n else values.reshape(-1, n))]
    for at in (at for at, name in enumerate(names) if not name):
        if key == "orientation":
            raise InvalidInput(f"{'+'.join(filter(None, names))}: a quaternion also needs {AXES[key][at]}")
        columns.insert(at, ("", np.zeros(len(columns[0][1]))))
    if (key, len(columns)) == ("position", 2):
        columns.append(("", np.zeros(len(columns[0][1]))))
    if len(columns) != _WIDTHS.get(key, len(columns)):
        raise InvalidInput(f"{'+'.join(names)}: {key} takes {_WIDTHS[key]} values a sample, got {len(columns)}")
    return columns

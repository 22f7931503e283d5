"""Named arrays, from whichever format: which axis is the samples, and how they divide into demonstrations."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.formats.recordings._field_map import NONE, FieldMap
from showhand.formats.recordings._limits import check_limit
from showhand.formats.recordings._names import SINGLE, in_natural_order, words
from showhand.formats.recordings._readers import joint_names
from showhand.formats.recordings._source import BATCH_VALUES, Batch, Field, Kind, Source, at_index, brief
from showhand.model.errors import InvalidInput

Index = tuple[int | slice, ...]
_ALL = slice(None)
_FEW = 16
_WIDEST = 256
"""An array with more values a sample is taken for a picture or a scan."""
_NUMBERED = re.compile(
    r"(?:^|(?<=[./]))(?:(?:demo|demonstration|episode|ep|traj|trajectory|trial|take|run)[-_ ]?(\d+)(?:[./_]|$)"
    r"|(\d+)(?:[./]|$))",
    re.I,
)


@dataclass(frozen=True)
class Lazy:
    """An array that is read a slice at a time."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    get: Callable[[Index], NDArray[Any]]

    @staticmethod
    def of(array: Any) -> "Lazy":
        return Lazy(array.shape, array.dtype, array.__getitem__)

    @property
    def transposed(self) -> "Lazy":
        return Lazy(self.shape[::-1], self.dtype, lambda index: self.get(index[::-1]).T)

    def at(self, axis: int, number: int) -> "Lazy":
        shape = self.shape[:axis] + self.shape[axis + 1 :]
        return Lazy(shape, self.dtype, lambda index: self.get((*index[:axis], number, *index[axis:])))


def with_members(name: str, array: Lazy) -> dict[str, Lazy]:
    """A structured array as one array for each of its members."""
    if not array.dtype.names:
        return {name: array}

    def member(key: str) -> Lazy:
        kind, axes = array.dtype[key], len(array.shape)
        return Lazy(array.shape + kind.shape, kind.base, lambda index: array.get(index[:axes])[key])

    return {f"{name}.{key}".removeprefix("data."): member(key) for key in array.dtype.names}


def array_sources(
    arrays: Mapping[str, Lazy],
    field_map: FieldMap,
    *,
    stacked_last: bool = False,
    place: Callable[[int], str] = at_index,
) -> Iterator[Source]:
    """A source for each numbered group, cell or layer of a stack, or else one."""
    arrays = {name: _unrolled(array) for name, array in arrays.items()}
    groups = {} if field_map.demonstration == NONE else _groups(arrays)
    shared = groups.pop("", {})
    if max(map(_longest, groups.values()), default=0) * 2 > _longest(shared) and not _has_time(shared, groups):
        check_limit("demonstrations in a file", len(groups))
        for key in sorted(groups, key=in_natural_order):
            yield _source(shared | groups[key], key, place, field_map)
    elif (stack := _stack(arrays, field_map, stacked_last)) is not None:
        axis, count = stack
        check_limit("demonstrations in a file", count)
        for number in range(count):
            yield _source(
                {name: _layer(array, axis, count, number) for name, array in arrays.items()},
                str(number),
                place,
                field_map,
            )
    else:
        yield _source(arrays, "", place, field_map)


def _groups(arrays: Mapping[str, Lazy]) -> dict[str, dict[str, Lazy]]:
    """By number, or by name where two share one. Arrays of an outer group serve all the groups within it."""
    found: dict[tuple[str, ...], dict[str, Lazy]] = {}
    for name, array in arrays.items():
        way: list[str] = []
        while (match := _NUMBERED.search(name)) and (match[1] or not way):
            way.append(match[0].rstrip("./_"))
            name = name[: match.start()] + name[match.end() :]
        found.setdefault(tuple(way), {})[name.rstrip("./") or "data"] = array
    outer = {way[:depth] for way in found for depth in range(1, len(way))}
    numbers = {way: "_".join(str(int(re.sub(r"\D", "", each))) for each in way) for way in found.keys() - outer}
    distinct = len(set(numbers.values())) == len(numbers)
    return {
        number if distinct else "_".join(way): {
            name: array
            for depth in range(bool(way), len(way) + 1)
            for name, array in found.get(way[:depth], {}).items()
        }
        for way, number in numbers.items()
    }


def _unrolled(array: Lazy) -> Lazy:
    """A pose or rotation matrix for each sample as one row of values."""
    if array.shape[1:] not in ((4, 4), (3, 3)) or array.shape[0] <= _FEW:
        return array
    width = array.shape[1] ** 2
    return Lazy(
        (array.shape[0], width), array.dtype, lambda at: array.get((at[0], _ALL, _ALL)).reshape(-1, width)[:, at[1]]
    )


def _longest(arrays: Mapping[str, Lazy]) -> int:
    return max((size for array in arrays.values() for size in array.shape), default=0)


def _times(arrays: Mapping[str, Lazy]) -> list[Lazy]:
    return [each for name, each in arrays.items() if each.shape and set(words(name)[-1:]) & set(SINGLE["time"])]


def _has_time(shared: Mapping[str, Lazy], groups: Mapping[str, Mapping[str, Lazy]]) -> bool:
    """Whether the numbered arrays are only columns or cameras of one recording, which has its time and more beside."""
    return bool(_times(shared)) and all(len(each) == 1 for each in groups.values()) and len(shared) > 1


def _stack(arrays: Mapping[str, Lazy], field_map: FieldMap, last: bool) -> tuple[int, int] | None:
    """The axis along which 3-D arrays hold their demonstrations, and how many."""
    stacks = [each.shape for each in arrays.values() if len(each.shape) == 3 and each.dtype.kind == "f"]
    if not stacks or field_map.demonstration == NONE:
        return None
    shape = max(stacks, key=max)
    if match := re.fullmatch(r"axis ?([012])", field_map.demonstration or ""):
        return int(match[1]), shape[int(match[1])]
    axis = 2 if last else 0
    beside = [each.shape for each in arrays.values() if 0 < len(each.shape) < 3]
    # A matrix or a picture for each sample stands beside arrays that have only a few values for each.
    a_sample_each = any(
        shape[axis] in each and each != (shape[1:] if last else shape[:2]) for each in beside
    ) and shape[axis] == max(shape)
    lengths = np.delete(shape, axis)
    if any(max(each) > max(shape) for each in beside) or any(
        not set(each.shape) & set(lengths) for each in _times(arrays)
    ):
        return None  # pictures, taken at a rate of their own
    return None if a_sample_each or min(lengths) > 64 else (axis, shape[axis])


def _layer(array: Lazy, axis: int, count: int, number: int) -> Lazy:
    axis = min(axis, len(array.shape) - 1)
    return array.at(axis, number) if len(array.shape) > 1 and array.shape[axis] == count else array


def _source(arrays: Mapping[str, Lazy], key: str, place: Callable[[int], str], field_map: FieldMap) -> Source:
    flat = {name: _squeezed(array) for name, array in arrays.items()}
    usable = {
        name: each
        for name, each in flat.items()
        if 0 < len(each.shape) < 3 and 0 not in each.shape and each.dtype.kind in "biufMmUS"
    }
    # The samples are as many as the times, or else as the length that most of the arrays share.
    weights = Counter(size for each in usable.values() for size in set(each.shape))
    samples = (
        max(_times(usable)[0].shape)
        if _times(usable)
        else max(weights, key=lambda size: size * weights[size], default=0)
    )
    fields, oriented = [], {}
    for name, array in usable.items():
        length = samples if samples in array.shape else max(array.shape)
        array = array if array.shape[0] == length else array.transposed
        if (width := array.shape[1] if array.shape[1:] else 1) <= _WIDEST:
            oriented[name] = array
            fields.append(Field(name, width, kind=_kind(array), samples=length))

    lists = {name: _joint_names(name, each) for name, each in usable.items() if joint_names.may_name_joints(name)}
    fields = [joint_names.labelled(each, lists) for each in fields]

    def read(numbers: Collection[str], texts: Collection[str]) -> Iterator[Batch]:
        wanted = {name: oriented[name] for name in (*numbers, *texts)}
        size = max(1, BATCH_VALUES // sum(each.width for each in fields if each.name in wanted))
        for start in range(0, max(each.shape[0] for each in wanted.values()), size):
            batch = {
                name: each.get((slice(start, start + size), _ALL)[: len(each.shape)]) for name, each in wanted.items()
            }
            yield batch | {name: _numbers(name, batch[name], wanted[name], start, place, field_map) for name in numbers}

    pickled = [name for name, each in arrays.items() if each.dtype.hasobject]
    notes = {"pickled": f"pickled objects are never loaded: {brief(pickled)}"} if pickled else {}
    return Source(fields, read, place, key, left_out=[name for name in arrays if name not in oriented], notes=notes)


def _joint_names(name: str, array: Lazy) -> tuple[str, ...]:
    """Its texts, if it is a short list of them, or one such list for each sample."""
    if array.dtype.kind not in "US" or array.shape[-1] > _WIDEST:
        return ()
    rows = array.get((_ALL,) * len(array.shape)).astype(str).reshape(-1, array.shape[-1])
    if (other := (rows != rows[0]).any(axis=1)).any():
        raise InvalidInput(
            f"{name}: sample {other.argmax() + 1} lists other joints than the first, or in another order"
        )
    return tuple(rows[0].tolist())


def _squeezed(array: Lazy) -> Lazy:
    while len(array.shape) > 2 and 1 in array.shape:
        array = array.at(array.shape.index(1), 0)
    return array


def _example(array: Lazy) -> str:
    return next((text for text in array.get((slice(0, 100), _ALL)[: len(array.shape)]).astype(str).flat if text), "")


def _kind(array: Lazy) -> Kind:
    if array.dtype.kind not in "US":
        return "local date" if array.dtype.kind == "M" else "number"
    from showhand.formats.recordings._readers import cells  # Arrow is slow to import

    return cells.kind_of(_example(array))


def _numbers(
    name: str, values: NDArray[Any], array: Lazy, start: int, place: Callable[[int], str], field_map: FieldMap
) -> NDArray[Any]:
    if values.dtype.kind not in "US":
        return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values
    from showhand.formats.recordings._readers import cells

    kind, width = cells.type_of(_example(array)), values[0].size
    return cells.parse(
        name, values.astype(str).ravel().tolist(), kind, lambda at: place(start + at // width), field_map
    ).reshape(values.shape)

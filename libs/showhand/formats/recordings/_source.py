"""What the reader of each format yields."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from numpy.typing import NDArray

from showhand.formats.recordings._field_map import FieldMap

Batch = dict[str, NDArray[Any]]
"""Consecutive samples by field, each (n,) or (n, width). Numbers are NaN where missing."""
STAMPS = ""
"""In the batch of a topic: when each sample was taken, in nanoseconds."""
BATCH_VALUES = 2**18
Kind = Literal["number", "text", "open or closed", "date", "local date"]


@dataclass(frozen=True)
class Field:
    """A column, an array, or a part of a message."""

    name: str
    width: int = 1
    labels: tuple[str, ...] = ()
    """The name of each of its columns, where the file gives them."""
    kind: Kind = "number"
    samples: int | None = None
    """Where that is known before reading."""
    topic: str = ""
    """The fields of a topic share a clock of their own, and their names begin with it."""
    si: bool = False
    """Whether the format prescribes metres, radians and seconds for it."""

    def __str__(self) -> str:
        return self.name if self.width == 1 else f"{self.name}[0:{self.width}]"

    @property
    def columns(self) -> list["Column"]:
        if self.labels:
            return [Column(self, index, label) for index, label in enumerate(self.labels)]
        return [Column(self, index, self.name if self.width == 1 else "") for index in range(self.width)]


@dataclass(frozen=True, eq=False)
class Column:
    """One value a sample."""

    field: Field
    index: int
    label: str
    """Its own name, if it has one."""

    def __str__(self) -> str:
        return spec_of([self])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and (self.field.name, self.index) == (other.field.name, other.index)

    def __hash__(self) -> int:
        return hash((self.field.name, self.index))


Channels = dict[str, list[Column | None]]
"""The columns of each channel, by its key in a mapping. None stands for an axis that was not recorded."""


def spec_of(columns: Sequence[Column | None]) -> str:
    """These columns as a mapping names them."""
    runs: list[list[Column]] = []
    for column in filter(None, columns):
        if runs and (runs[-1][-1].field.name, runs[-1][-1].index + 1) == (column.field.name, column.index):
            runs[-1].append(column)
        else:
            runs.append([column])
    return "+".join(map(_spec_of_run, runs))


def _spec_of_run(run: list[Column]) -> str:
    first, owner = run[0], run[0].field
    if len(run) == owner.width:
        return owner.name
    return (
        f"{owner.name}[{first.index}:{run[-1].index + 1}]" if run[1:] else f"{owner.name}[{first.label or first.index}]"
    )


def at_index(index: int) -> str:
    return f"index {index}"


@dataclass(frozen=True)
class Source:
    """Fields that are read together: one demonstration, or several that a column tells apart."""

    fields: Sequence[Field]
    read: Callable[[Collection[str], Collection[str]], Iterator[Batch]]
    """Reads the fields named first as numbers or date-times, and the others as they stand. The rest are not read."""
    place: Callable[[int], str] = at_index
    """Where a person finds the sample with this index, such as "line 12"."""
    key: str = ""
    """Its number or name, in a file of several."""
    holds: int = 1
    """How many demonstrations, as far as is known before reading."""
    hints: FieldMap = field(default_factory=FieldMap)
    """What the format itself says."""
    left_out: Sequence[str] = ()
    """What is not offered as a field, such as video."""
    notes: dict[str, str] = field(default_factory=dict)
    about: Callable[[str], Mapping[str, Any]] = lambda key: {}
    """Fields of the `Demonstration` with this key. It may add `joint_names`, `objects` and `samples`."""
    exported: Channels | None = None
    """The channels of a file that Showhand wrote, whose values are taken as they are."""

    @cached_property
    def columns(self) -> list[Column]:
        return [column for each in self.fields for column in each.columns]

    def __str__(self) -> str:
        return "; ".join([brief([str(each) for each in self.fields], 30) or "no numbers", *self.notes.values()])


def brief(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")

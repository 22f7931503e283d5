"""What the reader of each format yields, and the limits that it keeps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from showhand.model.errors import InvalidInput
from showhand.model.trajectory import MAX_SAMPLES

MAX_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Source:
    """Named arrays. Only those in use are loaded, so the others may hold anything."""

    shapes: Mapping[str, tuple[int, ...]]
    load: Callable[[str], NDArray[Any]]
    """Numbers, NaN where missing, or `datetime64`."""
    place: Callable[[int], str] = "index {}".format
    """Where a person finds the sample with this index, such as "line 12"."""

    def __str__(self) -> str:
        listed = [f"{name} {shape}" for name, shape in self.shapes.items()]
        return ", ".join(listed[:50]) + (", ..." if listed[50:] else "") or "nothing"


def check_size(*, samples: int = 0, size: int = 0) -> None:
    if samples > MAX_SAMPLES:
        raise InvalidInput(f"a recording may hold {MAX_SAMPLES:,} samples, got {samples:,}; split it")
    if size > MAX_BYTES:
        raise InvalidInput(f"a recording may take {MAX_BYTES:,} bytes uncompressed, got {size:,}; split it")

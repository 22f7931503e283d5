"""A maze in the unit square, and its file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from showhand.model.arrays import Array, checked
from showhand.model.errors import InvalidInput, unknown

_NUMBERS = {"ball": 1, "target": 3, "start": 2, "polygon": None}


@dataclass(frozen=True, eq=False)
class Layout:
    ball_radius: float
    target: Array
    target_radius: float
    start: Array
    polygons: tuple[Array, ...]

    @cached_property
    def edges(self) -> Array:
        """(n, 4): a corner, and the way from it to the next."""
        edges = np.vstack([np.hstack([each, np.roll(each, -1, axis=0) - each]) for each in self.polygons])
        return edges[edges[:, 2:].any(axis=1)]


def read_layout(path: Path) -> Layout:
    """From lines of `ball r`, `target x y r`, `start x y` and `polygon x y x y ...`."""
    try:
        lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    found: dict[str, list[Array]] = {word: [] for word in _NUMBERS}
    for number, line in enumerate(lines, 1):
        if not (words := line.partition("#")[0].split()):
            continue
        word, where = words[0], f"{path}, line {number}"
        if word not in found:
            raise InvalidInput(f"{where}: {unknown('keyword', word[:20], found)}")
        values = checked(f"{where}: {word}", words[1:], (_NUMBERS[word],))
        if word == "polygon" and (len(values) < 6 or len(values) % 2):
            raise InvalidInput(f"{where}: expected x and y for 3 corners or more, got {len(values)} numbers")
        if values.min() < 0 or values.max() > 1 or (word in ("ball", "target") and not values[-1]):
            raise InvalidInput(f"{where}: expected numbers from 0 to 1, and no radius of 0")
        found[word].append(values)
    if missing := [word for word in found if not found[word]]:
        raise InvalidInput(f"{path}: expected a line that begins with {missing[0]!r}")
    ball, target, start = (found[word][-1] for word in ("ball", "target", "start"))
    return Layout(ball[0], target[:2], target[2], start, tuple(each.reshape(-1, 2) for each in found["polygon"]))

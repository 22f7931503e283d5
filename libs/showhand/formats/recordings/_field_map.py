"""What the user says about a file that does not explain itself."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from showhand.model.errors import InvalidInput, unknown

NONE = "none"
"""In place of a name: leave this out, even if the file seems to hold it."""
OBJECT = "object."
CHOICES = {
    "quat_order": ("xyzw", "wxyz"),
    "angles": ("rpy", "rotvec"),
    "length_unit": ("m", "cm", "mm"),
    "object_unit": ("m", "cm", "mm"),
    "time_unit": ("s", "ms", "us", "ns", "days"),
    "angle_unit": ("rad", "deg"),
    "joint_unit": ("rad", "deg"),
    "decimal": ("point", "comma"),
    "gripper_high": ("open", "closed"),
    "date_order": ("dmy", "mdy"),
    "stamps": ("header", "received"),
    "missing": ("refuse", "drop", "hold"),
    "repeats": ("refuse", "drop"),
    "backward": ("refuse", "drop", "sort"),
}
_LONGEST_FILE = 1_000_000


@dataclass(frozen=True)
class FieldMap:
    """Where a file keeps each channel, and how to read it. docs/mapping.md describes each key."""

    time: str | None = None
    position: str | None = None
    orientation: str | None = None
    gripper: str | None = None
    joints: str | None = None
    wrench: str | None = None
    marks: str | None = None
    demonstration: str | None = None
    """The column that tells demonstrations apart, or an axis of a 3-D array."""
    objects: Mapping[str, str] = field(default_factory=dict)
    only: str | None = None
    """The one demonstration to read, by its number or name in the file."""
    rate: float | None = None
    """Samples a second, for a file that has no time."""
    quat_order: str | None = None
    angles: str | None = None
    """What an orientation of three values is."""
    length_unit: str | None = None
    object_unit: str | None = None
    """Where that of the objects is not the tool's."""
    time_unit: str | None = None
    angle_unit: str | None = None
    joint_unit: str | None = None
    """Where that of the joints is not the orientation's."""
    gripper_high: str | None = None
    """What the larger gripper reading means."""
    date_order: str | None = None
    decimal: str | None = None
    header: str | None = None
    """The number of the line that names a table's columns."""
    stamps: str | None = None
    missing: str | None = None
    repeats: str | None = None
    backward: str | None = None
    arm: str | None = None
    """A profile or a URDF file, which gives a pose to joints that have none."""
    tool_link: str | None = None

    def __post_init__(self) -> None:
        for key, choices in CHOICES.items():
            if (value := getattr(self, key)) not in (None, *choices):
                raise InvalidInput(f"--map {key}: expected {' or '.join(choices)}, got {value!r}")
        if self.header is not None and not re.fullmatch(r"[1-9]\d{0,5}", str(self.header)):
            raise InvalidInput(f"--map header: expected the number of a line, counted from 1, got {self.header!r}")
        if self.rate is not None and not 1e-6 <= self.rate < math.inf:
            raise InvalidInput(f"--map rate: expected a positive number of samples a second, got {self.rate}")

    @staticmethod
    def of(pairs: Iterable[str]) -> "FieldMap":
        """From one KEY=VALUE to an item."""
        keys = [each.name for each in fields(FieldMap) if each.name != "objects"]
        values: dict[str, Any] = {}
        for pair in pairs:
            key, _, value = (part.strip() for part in pair.partition("="))
            if not value:
                raise InvalidInput(f"--map: expected KEY=VALUE, or @FILE, got {pair[:80]!r}")
            if not (key.startswith(OBJECT) and key != OBJECT) and (key := key.lower()) not in keys:
                raise unknown("--map key", key, [*keys, f"{OBJECT}NAME"])
            value = value.lower() if key in CHOICES else value
            if values.setdefault(key, value) != value:
                raise InvalidInput(f"--map {key}: given twice, as {values[key]!r} and {value!r}")
        if "rate" in values:
            try:
                values["rate"] = float(values["rate"].lower().removesuffix("hz"))
            except ValueError:
                raise InvalidInput(f"--map rate: expected a number such as 29.97, got {values['rate']!r}") from None
        objects = {key.removeprefix(OBJECT): values.pop(key) for key in list(values) if key.startswith(OBJECT)}
        return FieldMap(**values, objects=objects)

    @staticmethod
    def parse(pairs: Sequence[str]) -> "FieldMap":
        """From items such as `["position=px+py+pz", "rate=30,length_unit=mm"]`. `@FILE` loads a saved mapping."""
        given = (re.split(r",(?=[^,]*=)", item.strip(", ")) for item in pairs if not item.startswith("@"))
        field_map = FieldMap.of(pair for item in given for pair in item)
        for item in reversed(pairs):
            if item.startswith("@"):
                field_map = field_map.over(FieldMap.load(item[1:]))
        return field_map

    @staticmethod
    def load(path: str | Path) -> "FieldMap":
        """From a file with a KEY=VALUE on each line. Lines that begin with # are comments."""
        try:
            with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
                if len(text := file.read(_LONGEST_FILE + 1)) > _LONGEST_FILE:
                    raise InvalidInput("too long to be a mapping")
            return FieldMap.of(line for line in map(str.strip, text.splitlines()) if line and line[0] != "#")
        except (OSError, InvalidInput) as error:
            raise InvalidInput(f"{path}: {getattr(error, 'strerror', error)}") from None

    def save(self, path: str | Path, comments: Iterable[str] = ()) -> None:
        """Writes a new file for `load`."""
        lines = [*self.pairs(), *(f"# {' '.join(comment.splitlines())}" for comment in comments)]
        try:
            with Path(path).open("x", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines)
        except OSError as error:
            raise InvalidInput(f"cannot write {path}: {error.strerror}") from None

    def pairs(self) -> list[str]:
        """As `parse` takes them."""
        values = {**self._stated(), **{OBJECT + name: spec for name, spec in self.objects.items()}}
        return [f"{key}={str(value).removesuffix('.0') if key == 'rate' else value}" for key, value in values.items()]

    def over(self, others: "FieldMap") -> "FieldMap":
        """This where it says anything, else the other."""
        return replace(others, **self._stated(), objects={**others.objects, **self.objects})

    def _stated(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None and key != "objects"}


class Doubt(InvalidInput):
    """The file leaves open something that a key of the mapping settles."""

    def __init__(self, cause: str, key: str, options: Sequence[str] = (), *, guess: str = "") -> None:
        self.cause, self.key, self.options, self.guess = cause, key, options or CHOICES[key], guess
        shown = (f"{key}={option}" for option in self.options[:6])
        advice = " or ".join(
            f"--map {pair}" if re.fullmatch(r"[\w=+./-]+", pair) else f"--map '{pair}'" for pair in shown
        )
        super().__init__(
            f"{cause}{'' if cause.endswith(',') else ';'} add {advice}{' or the like' if self.options[6:] else ''}"
        )

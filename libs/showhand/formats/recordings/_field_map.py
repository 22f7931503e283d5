"""What the user says about a file that does not explain itself."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from showhand.model.errors import InvalidInput, unknown

CHOICES = {
    "quat_order": ("xyzw", "wxyz"),
    "length_unit": ("m", "cm", "mm"),
    "time_unit": ("s", "ms", "us", "ns"),
    "angle_unit": ("rad", "deg"),
    "gripper_high": ("open", "closed"),
}


@dataclass(frozen=True)
class FieldMap:
    """Where a file keeps each channel (an array's name, or column names joined by +), and how to read it."""

    time: str | None = None
    position: str | None = None
    orientation: str | None = None
    gripper: str | None = None
    joints: str | None = None
    wrench: str | None = None
    rate: float | None = None
    """Samples a second, for a file that has no time."""
    quat_order: str | None = None
    length_unit: str | None = None
    time_unit: str | None = None
    angle_unit: str | None = None
    gripper_high: str | None = None
    """What the larger gripper reading means."""

    def __post_init__(self) -> None:
        for key, choices in CHOICES.items():
            if (value := getattr(self, key)) not in (None, *choices):
                raise InvalidInput(f"--map {key}: expected {' or '.join(choices)}, got {value!r}")
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise InvalidInput(f"--map rate: expected a positive number of samples a second, got {self.rate}")

    @staticmethod
    def parse(pairs: Sequence[str]) -> "FieldMap":
        """From items such as `["position=px+py+pz", "rate=30,length_unit=mm"]`."""
        keys = [field.name for field in fields(FieldMap)]
        values: dict[str, Any] = {}
        for pair in (pair for item in pairs for pair in re.split(r",(?=[^,]*=)", item.strip(", "))):
            key, _, value = (part.strip() for part in pair.partition("="))
            if not value:
                raise InvalidInput(f"--map: expected KEY=VALUE, got {pair!r}")
            if (key := key.lower()) not in keys:
                raise unknown("--map key", key, keys)
            value = value.lower() if key in CHOICES else value
            if values.setdefault(key, value) != value:
                raise InvalidInput(f"--map {key}: given twice, as {values[key]!r} and {value!r}")
        if "rate" in values:
            try:
                values["rate"] = float(values["rate"].lower().removesuffix("hz"))
            except ValueError:
                raise InvalidInput(f"--map rate: expected a number such as 29.97, got {values['rate']!r}") from None
        return FieldMap(**values)

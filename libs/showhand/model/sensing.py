"""How badly a simulated lab sees its objects. No learner is told."""

import math
from dataclasses import astuple, dataclass

from showhand.model.errors import InvalidInput


@dataclass(frozen=True)
class Sensing:
    position_noise: float
    """Metres: the standard deviation along each axis."""
    angle_noise: float
    """Radians: the standard deviation about each axis."""
    bias: float
    """Metres by which each object is always seen off its place, in a direction of its own."""
    dropouts: float
    """The share of the time for which an object is not seen."""
    lag: float
    """Seconds by which a sighting is late."""
    shape_error: float
    """The share by which each described size is too large or too small."""

    def __post_init__(self) -> None:
        if not all(
            0 <= value <= most for value, most in zip(astuple(self), (0.1, 1.0, 0.1, 0.95, 2.0, 0.6), strict=True)
        ):
            raise InvalidInput(
                "sensing may be wrong by up to 0.1 m and 57 degrees of noise, 0.1 m of bias, dropouts for 95% of the "
                "time, 2 s of lag, and 60% of each size"
            )

    def scaled(self, factor: float) -> "Sensing":
        """With every flaw this many times as bad: `POOR.scaled(2)`."""
        return Sensing(*(factor * value for value in astuple(self)))


USUAL = Sensing(0.002, math.radians(1), 0.0, 0.0, 0.0, 0.0)
POOR = Sensing(0.005, math.radians(3), 0.005, 0.2, 0.1, 0.1)

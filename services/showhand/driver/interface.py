"""What a driver implements. Register one in the entry-point group `showhand.drivers`; it is called with a profile."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from showhand.model.arrays import Array
from showhand.model.scene import Scene
from showhand.model.truth import Truth


@dataclass(frozen=True, eq=False)
class Reading:
    """The same channels and objects must be present every time."""

    joints: Array
    gripper: float | None = None
    """The gap between the fingers, in metres."""
    wrench: Array | None = None
    objects: Mapping[str, Array] = field(default_factory=dict)
    """x, y, z, qx, qy, qz, qw in the world for each object that perception follows, NaN while it is not seen."""


class ArmDriver(Protocol):
    """It lives in the servo's process, and only one thread calls it."""

    rate_hz: int

    def read(self) -> Reading: ...

    def command(self, joints: Array, velocities: Array) -> None:
        """Called once a tick, also at rest. A real arm ignores it while it is hand guided."""

    def grip(self, closed: bool) -> None:
        """Starts the fingers moving, and returns at once."""

    def set_guiding(self, guiding: bool) -> None: ...

    def close(self) -> None: ...


@runtime_checkable
class SimulatedArm(Protocol):
    """What a simulated arm has besides. Its time passes only in `command`."""

    def reset(self, scene: Scene, seed: int) -> None: ...

    def truth(self) -> Truth: ...

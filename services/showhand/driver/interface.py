"""What a driver implements. It is called with the arm's profile, and the settings' `driver_options` as keywords."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from showhand.model.arrays import Array
from showhand.model.disturbance import Disturbance
from showhand.model.scene import Scene
from showhand.model.sensing import Sensing
from showhand.model.truth import Truth

SLOWEST_HZ, FASTEST_HZ = 10, 1000


@dataclass(frozen=True, eq=False)
class Reading:
    """The same channels must be present every time, for as long as the tool is the same."""

    joints: Array
    gripper: float | None = None
    """The gap between the fingers, in metres."""
    wrench: Array | None = None
    """Force and torque on the tool. Without it, nothing stops the arm for excess force."""
    fault: str = ""
    """Why the arm has stopped itself. One that can be moved meanwhile ignores commands until a reading has none."""


@dataclass(frozen=True)
class Watchdog:
    """What halts the arm when commands cease, as they do if the servo's process dies."""

    name: str
    """As the maker calls it."""
    seconds: float
    """From the last command until it acts."""


class ArmDriver(Protocol):
    """It lives in the servo's process, and only one thread calls it. Every call should return well within a tick."""

    rate_hz: int
    watchdog: Watchdog | None
    """An arm with none is given no velocities: only positions, each one tick beyond the last."""

    def read(self) -> Reading:
        """Called once a tick."""

    def command(self, joints: Array, velocities: Array) -> None:
        """Called once a tick, also at rest. A real arm ignores it while it is hand guided."""

    def grip(self, closed: bool) -> None:
        """Starts the fingers moving, and returns at once."""

    def set_guiding(self, guiding: bool) -> None: ...

    def close(self) -> None: ...


@runtime_checkable
class Camera(Protocol):
    """What a driver has besides if it follows objects."""

    def look(self) -> Mapping[str, Array]:
        """x, y, z, qx, qy, qz, qw in the world for the same objects every time, NaN while one is not seen."""


@runtime_checkable
class SimulatedArm(Protocol):
    """What a simulated arm has besides. Its time passes only in `command`."""

    def reset(self, scene: Scene, seed: int) -> None: ...

    def truth(self) -> Truth: ...


@runtime_checkable
class TroubledArm(Protocol):
    """What a simulated arm has besides if things can be made to go wrong for it. A reset ends both."""

    def impair(self, sensing: Sensing) -> Scene:
        """Called just after `reset`. Gives the scene as a lab that senses like this would describe it."""

    def disturb(self, disturbance: Disturbance) -> None: ...


ENDS_WITH_PROCESS = Watchdog("the simulation ends with the servo's process", 0.0)

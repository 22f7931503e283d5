"""The simulated arm, with a camera's flaws on the poses that it reports."""

from bisect import insort
from collections.abc import Mapping

from showhand.driver.interface import ENDS_WITH_PROCESS, Reading
from showhand.driver.simulated_camera import SimulatedCamera
from showhand.kinematics.profiles import ArmProfile
from showhand.model.arrays import Array
from showhand.model.disturbance import Disturbance
from showhand.model.errors import InvalidInput
from showhand.model.scene import Scene, Shape
from showhand.model.sensing import USUAL, Sensing
from showhand.model.truth import Truth
from showhand.physics.simulator import RATE_HZ, Simulator
from showhand.physics.window import Window

_MAX_PENDING = 1000
_TICKS_PER_FRAME = 4


class PyBulletArm:
    rate_hz, watchdog = RATE_HZ, ENDS_WITH_PROCESS

    def __init__(self, profile: ArmProfile, window: bool = False) -> None:
        self._profile, self._simulator = profile, Simulator(profile, Scene())
        self._begin(Scene(), 0)
        try:
            self._window = Window(profile, self._simulator.snapshot()) if window else None
        except BaseException:
            self._simulator.close()
            raise

    def reset(self, scene: Scene, seed: int) -> None:
        replacement = Simulator(self._profile, scene)
        self._simulator.close()
        self._simulator = replacement
        self._begin(scene, seed)
        self._draw()

    def impair(self, sensing: Sensing) -> Scene:
        self._camera = SimulatedCamera(self._scene, sensing, self._seed)
        return self._camera.described

    def disturb(self, disturbance: Disturbance) -> None:
        if disturbance.name and self._scene[disturbance.name].shape is Shape.SPOT:
            raise InvalidInput(f"{disturbance.name!r} is a spot, which has no body to move")
        if len(self._pending) >= _MAX_PENDING:
            raise InvalidInput(f"{_MAX_PENDING} disturbances are waiting for their time already")
        insort(self._pending, disturbance, key=lambda each: each.at)
        self._disturb_if_due()

    def truth(self) -> Truth:
        return self._simulator.truth()

    def read(self) -> Reading:
        return Reading(*self._simulator.sense())

    def look(self) -> Mapping[str, Array]:
        return self._camera.look(self._ticks / RATE_HZ, self._simulator.object_poses()[1])

    def command(self, joints: Array, velocities: Array) -> None:
        self._simulator.command(joints, velocities)
        self._simulator.step()
        self._ticks += 1
        self._disturb_if_due()
        if self._ticks % _TICKS_PER_FRAME == 0:
            self._draw()

    def grip(self, closed: bool) -> None:
        self._simulator.grip(closed)

    def set_guiding(self, guiding: bool) -> None:
        """Nothing changes: the simulated hand moves the arm through `command`."""

    def close(self) -> None:
        self._simulator.close()
        if self._window:
            self._window.close()

    def _begin(self, scene: Scene, seed: int) -> None:
        self._scene, self._seed, self._ticks = scene, seed, 0
        self._pending: list[Disturbance] = []
        self.impair(USUAL)

    def _disturb_if_due(self) -> None:
        while self._pending and self._pending[0].at <= self._ticks / RATE_HZ:
            if (due := self._pending.pop(0)).pose_in_world is None:
                self._simulator.let_slip()
            else:
                self._simulator.put(due.name, due.pose_in_world)

    def _draw(self) -> None:
        if self._window:
            self._window.show(self._simulator.snapshot())

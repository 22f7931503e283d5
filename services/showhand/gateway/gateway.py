"""An arm under a lease, with one tracker over all that it observes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from threading import Lock

from showhand.driver.driver import Driver
from showhand.gateway.lease import Lease
from showhand.gateway.recorder import Recorder, Save
from showhand.model.demonstration import Demonstration
from showhand.model.errors import Refused, ShowhandError, Unavailable
from showhand.model.plan import Motion
from showhand.model.scene import Scene
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.predicates import Tracker

_FIRST_LOOK_SECONDS = 1.5
"""How long a new scene is watched, so that the noise on its poses averages out before anything is planned."""


class Gateway:
    def __init__(self, driver: str, arm: str, real_time: bool, save: Save) -> None:
        self.lease, self.recorder = Lease(self._let_go), Recorder(save)
        self._tracker, self._tracking = Tracker(World(Scene())), Lock()
        self.driver = Driver(driver, arm, real_time, self._take_in)

    def close(self) -> None:
        self.lease.end()
        self.driver.close()

    def observe(self) -> World:
        with self._tracking:
            return self._tracker.world

    def set_scene(self, lease_id: str, scene: Scene) -> None:
        self.lease.require(lease_id)
        if self.driver.simulated and scene.tool != self.driver.arm.tool:
            raise Refused("the simulated arm carries another tool; reset it with this scene")
        self.recorder.store_all()
        self._watch(scene)

    def reset(self, lease_id: str, scene: Scene, seed: int) -> None:
        self.lease.require(lease_id)
        self.recorder.store_all()
        self.driver.reset(scene, seed)
        self._watch(scene)

    def move(self, lease_id: str, motions: Sequence[Motion], caller_waits: Callable[[], bool]) -> None:
        self.lease.require(lease_id)
        if self.driver.guiding:
            raise Refused("the arm is being guided by hand")
        self.driver.move(motions, lambda: self.lease.held(lease_id) and caller_waits())

    def set_guiding(self, lease_id: str, guiding: bool) -> None:
        self.lease.require(lease_id)
        self.driver.set_guiding(guiding)

    def guide(self, motions: Sequence[Motion], caller_waits: Callable[[], bool]) -> None:
        lease_id = self.lease.id
        if not self.driver.guiding:
            raise Refused("hand guiding is off")
        self.driver.move(motions, lambda: self.lease.held(lease_id) and caller_waits())

    def start_recording(self, lease_id: str, name: str, by_robot: bool, whole_or_none: bool) -> str:
        self.lease.require(lease_id)
        world = self.observe()
        start, arm = world if world.scene.objects else None, self.driver.arm.profile.name
        return self.recorder.start(partial(Demonstration, name, start=start, arm=arm, by_robot=by_robot), whole_or_none)

    def _watch(self, scene: Scene) -> None:
        with self._tracking:
            self.driver.mount(scene.tool)
            self._tracker = Tracker(World(scene))
        self.driver.wait(_FIRST_LOOK_SECONDS)

    def _take_in(self, samples: Trajectory) -> None:
        with self._tracking:
            self._tracker.update(samples)
        self.recorder.add(samples)

    def _let_go(self) -> None:
        """Waits for the arm to brake, ends hand guiding, and stores a recording whose holder has gone."""
        with suppress(Unavailable):
            self.driver.set_guiding(False)
        with suppress(ShowhandError):  # the recorder keeps what the store did not take
            self.recorder.store_all()

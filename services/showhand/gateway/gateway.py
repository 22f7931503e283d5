"""An arm under a lease, with one tracker over all that it observes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from threading import Lock

from showhand.driver.driver import Driver
from showhand.gateway.lease import Lease
from showhand.gateway.perception import Perception
from showhand.gateway.recorder import Intent, Recorder
from showhand.model.errors import Refused, Unavailable
from showhand.model.labels import check_text
from showhand.model.plan import Motion
from showhand.model.pose import Pose
from showhand.model.scene import Scene
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.predicates import Tracker
from showhand.runtime.settings import Settings

_FIRST_LOOK_SECONDS = 1.5
"""How long a new scene is watched, so that the noise on its poses averages out before anything is planned."""


class Gateway:
    def __init__(self, settings: Settings, recorder: Recorder) -> None:
        check_text("robot", settings.robot)
        self.lease, self.recorder, self._robot = Lease(self._let_go), recorder, settings.robot or settings.arm
        self._tracker, self._perception, self._tracking = Tracker(World(Scene())), Perception(), Lock()
        self.driver = Driver(settings.driver, settings.arm, settings.real_time, self._take_in)

    def close(self) -> None:
        self.lease.end()
        self.driver.close()

    def observe(self) -> World:
        with self._tracking:
            return self._tracker.world

    def report_objects(self, poses_in_world: Mapping[str, Pose]) -> None:
        with self._tracking:
            self._tracker.look(self._perception.report(poses_in_world))

    def set_scene(self, lease_id: str, scene: Scene) -> None:
        self.lease.require(lease_id)
        if self.driver.simulated and scene.tool != self.driver.arm.tool:
            raise Refused("the simulated arm carries another tool; reset it with this scene")
        self.recorder.end()
        self._watch(scene)

    def reset(self, lease_id: str, scene: Scene, seed: int) -> None:
        self.lease.require(lease_id)
        self.recorder.end()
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

    def start_recording(self, lease_id: str, intent: Intent) -> str:
        self.lease.require(lease_id)
        world = self.observe()
        return self.recorder.start(
            intent, world if world.scene.objects else None, self.driver.arm.profile.name, self._robot
        )

    def _watch(self, scene: Scene) -> None:
        with self._tracking:
            self.driver.mount(scene.tool)
            self._tracker, self._perception = Tracker(World(scene)), Perception()
        self.driver.wait(_FIRST_LOOK_SECONDS)

    def _take_in(self, samples: Trajectory) -> None:
        self.recorder.add(self._perception.with_reports(samples))
        with self._tracking:
            self._tracker.update(self._perception.without_reported(samples))

    def _let_go(self) -> None:
        """Waits for the arm to brake, ends hand guiding, and ends a recording whose holder has gone."""
        with suppress(Unavailable):
            self.driver.set_guiding(False)
        self.recorder.end()

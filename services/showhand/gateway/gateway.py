"""An arm under a lease, with one tracker over all that it observes."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from threading import BoundedSemaphore, Lock

import numpy as np

from showhand.driver.driver import Driver, Ticks, Turn
from showhand.driver.messages import Setup
from showhand.gateway.commands import Commands
from showhand.gateway.control import Control, OnCancel
from showhand.gateway.journal import Journal
from showhand.gateway.perception import Perception
from showhand.gateway.recorder import Intent, Recorder
from showhand.gateway.runs import Runs
from showhand.model.control import ArmState, Envelope
from showhand.model.errors import Interrupted, InvalidInput, Refused
from showhand.model.labels import check_text
from showhand.model.pose import Pose
from showhand.model.scene import Scene
from showhand.model.sensing import Sensing
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.predicates import Tracker
from showhand.runtime.settings import Settings

_FIRST_LOOK_SECONDS = 1.5
"""How long a new scene is watched, so that the noise on its poses averages out before anything is planned."""
_GLANCE_SECONDS, _MOST_GLANCES = 0.2, 30
"""An object whose pose is in doubt is watched a little at a time, until it no longer is."""
_STREAMS, _STREAM_SECONDS = 32, 0.02


def setup_of(settings: Settings) -> Setup:
    workspace = np.array([settings.workspace_min, settings.workspace_max])
    envelope = Envelope(workspace, settings.force_limit, settings.torque_limit, settings.tracking_limit)
    options = settings.driver_options | ({"window": True} if settings.window else {})
    return Setup(settings.driver, options, settings.profile, envelope, settings.real_time, settings.sample_hz)


class Gateway:
    def __init__(self, settings: Settings, recorder: Recorder) -> None:
        check_text("robot", settings.robot)
        self.recorder, self._robot, self._streams = recorder, settings.robot or settings.arm, BoundedSemaphore(_STREAMS)
        self._tracker, self._perception, self._tracking = Tracker(World(Scene())), Perception(), Lock()
        self.driver = driver = Driver(setup_of(settings))
        self._journal = Journal(settings.spool, driver.arm.profile.name, driver.info.simulated)
        self.control, driver.on_samples = Control(driver, self._journal, self._let_go), self._take_in
        self._watch(replace(self._journal.now.world or World(Scene()), seen=()))
        self.runs = Runs(settings, driver, self.control, self._journal, self.observe)
        self.commands = Commands(driver, self.control, self.runs, self.observe)

    def close(self) -> None:
        self.control.lease.end("the gateway is ending")
        self.driver.close()

    def observe(self) -> World:
        with self._tracking:
            return self._tracker.world

    def state(self, ticks: Ticks | None = None) -> ArmState:
        """With these ticks, or else the latest."""
        driver, control, known = self.driver, self.control, self._journal.now
        if driver.servo.failure:
            raise type(driver.servo.failure)(*driver.servo.failure.args)
        ticks = ticks or driver.ticks()
        return ArmState(
            driver.arm.profile.name,
            driver.info.simulated,
            ticks.sample,
            ticks.commanded,
            ticks.velocities,
            control.activity,
            control.speed,
            control.lease.holder,
            control.lease.latest.epoch,
            known.stopped,
            known.run.state if known.run else None,
            *driver.timing,
        )

    def states(self, rate_hz: float, wanted: Callable[[], bool]) -> Iterator[ArmState]:
        """The state now, and again with each batch of ticks or any other change."""
        if not 0 <= rate_hz < math.inf:
            raise InvalidInput(f"rate_hz: expected 0 or more, got {rate_hz:g}")
        if not self._streams.acquire(blocking=False):
            raise Refused(f"this gateway streams its state to {_STREAMS} readers already")
        try:
            every = max(1, round(min(self.driver.info.rate_hz / rate_hz, 1e9))) if rate_hz else 1
            tick, told = self.driver.tick_count - 1, None
            while wanted():
                due, known = range(tick, self.driver.tick_count, every), self._journal.now
                news = (
                    self.control.activity,
                    self.control.speed,
                    self.control.lease.holder,
                    known.run and known.run.state,
                )
                if due or news != told or self.driver.servo.failure:
                    yield self.state(self.driver.ticks(due))
                tick, told = tick + len(due) * every, news
                time.sleep(_STREAM_SECONDS)
        finally:
            self._streams.release()

    def report_objects(self, poses_in_world: Mapping[str, Pose]) -> None:
        with self._tracking:
            self._tracker.look(self._perception.report(poses_in_world, self.driver.now(), self.recorder.recording))

    def set_scene(self, lease_id: str, scene: Scene) -> None:
        self.control.lease.require(lease_id)
        if self.driver.info.simulated and scene.tool != self.driver.arm.tool:
            raise Refused("the simulated arm carries another tool; reset it with this scene")
        with self.driver.turn() as turn:
            self.runs.require_none(even_waiting=True)
            self.recorder.cut_short("the scene was replaced")
            self._watch(World(scene), turn)

    def reset(self, lease_id: str, scene: Scene, seed: int, sensing: Sensing, on_cancel: OnCancel) -> None:
        """The old world's interrupted run and protective stop go with it. A person's stop does not."""
        self.control.lease.require(lease_id)
        if self._journal.now.protective:
            self._clear_for_reset(scene, seed)
        with self.control.turn(lease_id, on_cancel) as turn:
            self.runs.require_none(even_waiting=False)
            self.recorder.cut_short("the scene was replaced")
            described = self.driver.reset(scene, seed, sensing)
            if self.runs.record:
                self.runs.abandon()
            self._watch(World(described), turn)

    def settled_world(self, lease_id: str, run_id: str, on_cancel: OnCancel) -> World:
        """For a run to decide on. The arm stands still meanwhile."""
        self.runs.require_under_way(run_id)
        with self.control.turn(lease_id, on_cancel) as turn:
            self._settle(turn)
            if turn.halted:
                raise Interrupted(turn.halted)
        return self.observe()

    def start_recording(self, lease_id: str, intent: Intent) -> str:
        self.control.require(lease_id)
        self._perception.begin_take()
        world = self.observe()
        return self.recorder.start(
            intent, world if world.scene.objects else None, self.driver.arm.profile.name, self._robot
        )

    def _clear_for_reset(self, scene: Scene, seed: int) -> None:
        """An arm that is jammed in the old world can be cleared only in the new."""
        try:
            self.control.clear()
        except Refused:
            with self.driver.turn():
                self.runs.require_none(even_waiting=False)
                self.recorder.cut_short("the scene was replaced")
                self.driver.reset(scene, seed)
            self.control.clear()

    def _watch(self, world: World, turn: Turn | None = None) -> None:
        """With a turn at the arm, it takes a good first look."""
        with self._tracking:
            self.driver.mount(world.scene.tool)
            self._tracker, self._perception = Tracker(world), Perception()
        self.driver.wait(_FIRST_LOOK_SECONDS if turn else 0)
        if turn:
            self._settle(turn)
        self._journal.write(world=self.observe())

    def _settle(self, turn: Turn) -> None:
        """Each object need settle only once, as among many there is always one that has just dropped out of view."""
        doubtful = set(self.observe().scene.names)
        for _ in range(_MOST_GLANCES):
            with self._tracking:
                doubtful &= self._tracker.unsettled
            if turn.halted or not doubtful:
                return
            self.driver.wait(_GLANCE_SECONDS)

    def _take_in(self, samples: Trajectory) -> None:
        recorded, from_driver = self._perception.laid_over(samples)
        self.recorder.add(recorded)
        with self._tracking:
            took_or_gave = self._tracker.update(from_driver)
        if took_or_gave:
            self._journal.write(world=self.observe())

    def _let_go(self, why: str) -> None:
        self.runs.interrupt(why)
        self._journal.write(world=self.observe())
        self.recorder.cut_short(why)

"""The servo loop. It needs nothing from its parent to finish a motion or to brake, and never waits for it."""

import select
import time
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from showhand.driver import _kernels
from showhand.driver.cycle import Cycle
from showhand.driver.force import ForceWatch
from showhand.driver.interface import ArmDriver, SimulatedArm, TroubledArm
from showhand.driver.messages import Course, Reply, Request, Setup, Silenced
from showhand.driver.pacing import LEAD_SECONDS, Pacer, take_priority
from showhand.driver.shared import SAMPLE_ROWS, Order, Report, SharedMemory
from showhand.model.arrays import Array, minimum_jerk
from showhand.model.control import ServoInfo
from showhand.model.disturbance import Disturbance
from showhand.model.errors import Interrupted, Refused, ShowhandError
from showhand.model.scene import Scene
from showhand.model.sensing import USUAL, Sensing
from showhand.model.truth import Truth

Task = Generator[Array | None, None, None]
"""Gives the joints wanted for each tick, or None to brake and hold."""
_IDLE_MILLISECONDS = 2
_YIELDING = 0.005
"""Radians by which a reading must change for the arm to have moved."""


class Servo:
    """Its public methods are the requests. Those that give a Task are answered when it ends."""

    def __init__(self, link: Connection, memory: SharedMemory, arm: ArmDriver, setup: Setup) -> None:
        self._link, self._memory, self._arm, self._setup = link, memory, arm, setup
        self._orders, self._simulated = memory.orders, isinstance(arm, SimulatedArm)
        self._real_time, self._cycle = setup.real_time or not self._simulated, Cycle(arm, memory, setup)
        self._guard, self._tasks = self._cycle.guard, deque[tuple[int, Task]]()
        self._fault, self._guiding, self._ending, self._derailed, self._paused = "", False, False, False, False
        self._force, self._following = ForceWatch(setup.envelope, self._cycle.strain[1:], self._guard.joints), False
        self._trouble, self._failed_at = "", self._guard.joints.copy()
        self._sag = 0.0
        """The tracking error when the arm was last well and idle."""
        self._requests = select.poll()
        self._requests.register(link, select.POLLIN)
        knots, clock, joints = np.arange(2.0), np.zeros(3), np.zeros(1)  # loads the compiled code before it is due
        _kernels.advance(knots, memory.cubics[:1], self._guard.limits, clock, 0.0, False, 1.0, joints)
        self._fifo = self._real_time and take_priority()
        self._pacer = Pacer(arm.rate_hz, 0.0 if self._simulated else LEAD_SECONDS)

    def serve(self) -> None:
        """Returns, with the arm at rest, once the parent has gone or `end` is called."""
        try:
            while self._tasks or not self._ending:
                if self._real_time:
                    self._keep_time()
                    self._tick()
                    patience = 0
                elif not self._tasks:
                    patience = 100
                elif self._cycle.samples - self._orders[Order.SAMPLES_TAKEN] > SAMPLE_ROWS / 2 and not self._ending:
                    patience = _IDLE_MILLISECONDS
                else:
                    self._tick()
                    patience = _IDLE_MILLISECONDS * self._paused
                if not self._ending and self._requests.poll(patience):
                    self._take_request()
        finally:
            with suppress(Exception):  # a driver that can no longer read may still take commands
                self._brake_blind()
                self._arm.set_guiding(False)

    def end(self) -> None:
        self._ending = True

    def describe(self) -> ServoInfo:
        dog = self._arm.watchdog
        watchdog = f"{dog.name}, after {dog.seconds:g} s" if dog and dog.seconds else dog.name if dog else ""
        return ServoInfo(round(self._arm.rate_hz), self._simulated, self._real_time, self._fifo, watchdog)

    def follow(self, turn: int, course: Course) -> Task:
        """A stop, a pause and the speed override all slow the path's clock, so the arm stays on the path."""
        memory, dt, joints = self._memory, 1 / self._arm.rate_hz, self._guard.joints.copy()
        knots, cubics = memory.knots[: course.knots], memory.cubics[: course.knots]
        piece = min(np.searchsorted(knots, course.start, side="right") - 1, course.knots - 2)
        # A path begins at rest whatever its pace, so only one that is joined midway must gather speed.
        clock = np.array([course.start, 0.0 if course.start else self._orders[Order.PACE], piece])
        self._guard.confine(course.fence)
        self._derailed = False
        if why := self._reason_to_halt(turn):
            raise why
        self._force.begin_motion()
        self._following = True
        while not self._derailed and clock[0] < knots[-1] and not (why and clock[1] == 0):
            pace = 0.0 if (why := why or self._reason_to_halt(turn)) else self._orders[Order.PACE]
            _kernels.advance(knots, cubics, self._guard.limits, clock, pace, why is not None, dt, joints)
            memory.reports[Report.PATH_TIME] = clock[0]
            yield from (joints,) if clock[1] or why else self._pause(turn, joints)
        yield from self._settle()
        self._following = False
        if self._fault:
            yield from self._ease_off()
        if why := why or self._reason_to_halt(turn):
            raise why

    def grip(self, turn: int, closed: bool) -> Task:
        """Fingers that have started are not halted. It ends once they are at rest, or after 3 s."""
        yield from self._pause(turn, None)
        if why := self._reason_to_halt(turn):
            raise why
        self._arm.grip(closed)
        yield from self.wait(0.2)
        for _ in range(28):
            before = self._cycle.row[self._memory.gripper]
            yield from self.wait(0.1)
            if abs(self._cycle.row[self._memory.gripper] - before) < 2e-4:
                break
        if why := self._reason_to_halt(turn):
            raise why

    def wait(self, seconds: float) -> Task:
        """It ends on a sample, so the parent then has the newest state."""
        for _ in range(max(1, round(seconds * self._arm.rate_hz))):
            yield None
        while not self._cycle.sampled:
            yield None

    def set_guiding(self, guiding: bool) -> None:
        if guiding != self._guiding:
            self._arm.set_guiding(guiding)
            self._guiding = guiding
            if not self._simulated:
                self._guard.seat(self._arm.read().joints)

    def clear(self) -> Task:
        """Forgets the fault, unless its cause lasts."""
        yield from self.wait(0)
        if self._trouble:
            raise Interrupted(f"the arm still reports: {self._trouble}")
        if astray := self._astray():
            raise Interrupted(f"that has not passed: {astray}; if it was moved by other means, restart its gateway")
        self._fault = ""
        self._force.forget()

    def reset(self, scene: Scene, seed: int, sensing: Sensing) -> Scene:
        """Gives the scene as it is to be described."""
        assert isinstance(self._arm, SimulatedArm)
        troubled = None if sensing == USUAL else self._troubled()
        self._arm.reset(scene, seed)
        described = troubled.impair(sensing) if troubled else scene
        self._cycle.restart()
        self._pacer.restart()
        self._fault = ""
        return described

    def disturb(self, disturbance: Disturbance) -> None:
        self._troubled().disturb(disturbance)

    def truth(self) -> Truth:
        assert isinstance(self._arm, SimulatedArm)
        return self._arm.truth()

    def _troubled(self) -> TroubledArm:
        if not isinstance(self._arm, TroubledArm):
            raise Refused(f"the {self._setup.driver} driver simulates neither poor sensing nor disturbances")
        return self._arm

    def _reason_to_halt(self, turn: int) -> Interrupted | None:
        if self._fault:
            return Interrupted(self._fault)
        if self._ending or self._orders[Order.HALTED] >= turn:
            return Interrupted("the gateway is ending")
        if self._real_time and time.monotonic() > self._orders[Order.DEADLINE]:
            return Silenced("the arm's holder fell silent")
        return None

    def _pause(self, turn: int, joints: Array | None) -> Task:
        while True:
            self._paused = not self._orders[Order.PACE] and not self._reason_to_halt(turn)
            yield joints
            if not self._paused:
                return

    def _settle(self) -> Task:
        """Until the commands are at rest, and then the arm, for which it waits a second at most."""
        while not self._guard.still:
            yield None
        for _ in range(30):
            before = self._cycle.joints.copy()
            yield from self.wait(0.02)
            if self._cycle.strain[0] < 1e-3 or np.abs(self._cycle.joints - before).max() < 1e-4:
                return

    def _ease_off(self) -> Task:
        """Brings the command back to a blocked arm, so that it stops pressing. It gives up if that moves the arm."""
        profile, start, found = self._setup.profile, self._guard.joints.copy(), self._cycle.joints.copy()
        way = np.clip(found, *self._guard.limits[:2]) - start
        overrun = self._setup.envelope.tracking + profile.velocity / self._arm.rate_hz + abs(start - self._failed_at)
        if (abs(way) > overrun).any():  # no block leaves it so far behind, so the reading is wrong
            return
        seconds = max(0.5, *(8 * abs(way) / profile.velocity), *np.sqrt(24 * abs(way) / profile.acceleration))
        ticks, self._derailed = int(np.ceil(seconds * self._arm.rate_hz)), False
        for tick in range(1, ticks + 1):
            if self._derailed or not way.any() or np.abs(self._cycle.joints - found).max() > _YIELDING:
                break
            yield start + way * minimum_jerk(np.array(tick / ticks))
        yield from self._settle()

    def _astray(self) -> str:
        if (error := self._cycle.strain[0]) <= self._setup.envelope.tracking:
            return ""
        joint = np.abs(self._cycle.joints - self._guard.joints).argmax() + 1
        return f"joint {joint} is {error:.2f} rad from its command, so it is probably blocked"

    def _fail(self, why: str) -> None:
        if not self._fault:
            self._fault, self._failed_at = why, self._guard.joints.copy()
            self._reply(None, why)

    def _keep_time(self) -> None:
        period, reports = self._pacer.wait(), self._memory.reports
        reports[Report.LOST_TICKS], reports[Report.LONGEST_PERIOD] = self._pacer.lost, self._pacer.longest
        if self._cycle.seat_if_stalled(period):
            self._derailed = True
            self._fail(f"the servo loop stalled for {period:.2f} s")

    def _tick(self) -> None:
        wanted = self._next_wanted()
        if not (self._real_time or self._tasks) or (self._paused and not self._real_time and self._guard.still):
            return
        if breach := self._guard.admit(None if self._derailed else wanted):
            self._derailed = True
            self._fail(f"a command {breach}")
        self._pacer.await_beat()
        self._cycle.command()
        troubled, self._trouble = self._trouble, self._cycle.read()
        if self._trouble:
            self._fail(f"the arm reports: {self._trouble}")
        # To seat the command on an arm that obeys it would add up its sag, so that is done only if it has been moved.
        recovered = troubled and not self._trouble and self._guard.still
        if (self._guiding and not self._simulated) or (recovered and self._cycle.strain[0] > self._sag + _YIELDING):
            self._guard.seat(self._cycle.joints)
            self._derailed = not self._guiding
        elif astray := self._astray():
            self._fail(astray)
        elif self._following and not self._guiding and (excess := self._force.excess()):
            self._fail(excess)
        elif not (self._fault or self._tasks):
            self._sag = self._cycle.strain[0]

    def _next_wanted(self) -> Array | None:
        while self._tasks:
            number, task = self._tasks[0]
            try:
                return next(task)
            except (StopIteration, Interrupted) as ending:
                self._tasks.popleft()
                self._reply(number, error=ending if isinstance(ending, Interrupted) else None)
        return None

    def _brake_blind(self) -> None:
        while not self._guard.still:
            self._pacer.wait()
            self._guard.admit(None)
            self._cycle.command()

    def _take_request(self) -> None:
        try:
            request: Request = self._link.recv()
        except (EOFError, OSError):
            return self.end()
        try:
            outcome = getattr(self, request.method)(*request.arguments)
        except ShowhandError as error:
            return self._reply(request.number, error=error)
        if isinstance(outcome, Generator):
            return self._tasks.append((request.number, outcome))
        return self._reply(request.number, outcome)

    def _reply(self, number: int | None, value: Any = None, error: Exception | None = None) -> None:
        with suppress(OSError):  # with the parent gone, the arm must still be braked
            self._link.send(Reply(number, self._cycle.samples, self._cycle.channels, value, error))

"""An arm as the gateway sees it: checked paths in, samples out."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from threading import Lock

import numpy as np

from showhand.driver.messages import Channels, Setup
from showhand.driver.paths import Checker, Path
from showhand.driver.process import ServoProcess
from showhand.driver.shared import TICK_ROWS, Order, Report
from showhand.kinematics.arm import arm_with
from showhand.model.arrays import Array
from showhand.model.control import ArmDescription, ServoInfo
from showhand.model.disturbance import Disturbance
from showhand.model.errors import Interrupted, Refused
from showhand.model.pose import Pose
from showhand.model.scene import Scene, Tool
from showhand.model.sensing import USUAL, Sensing
from showhand.model.skill import Grip
from showhand.model.trajectory import Trajectory
from showhand.model.truth import Truth


@dataclass
class Turn:
    """The sole use of the arm, for one command. Once it is halted, it moves the arm no more."""

    number: int
    halted: str = ""


@dataclass(frozen=True, eq=False)
class Ticks:
    sample: Trajectory
    commanded: Array
    velocities: Array


class Driver:
    def __init__(self, setup: Setup) -> None:
        self._setup, self.guiding = setup, False
        self.on_samples: Callable[[Trajectory], object] = len
        self._turn: Turn | None = None
        self._numbers, self._one_turn, self._moving, self._halting = count(1), Lock(), Lock(), Lock()
        self.mount(Tool())
        self.servo = ServoProcess(setup, self._receive)
        self._memory = self.servo.memory
        try:
            self.set_pace(1.0)
            self.info: ServoInfo = self.servo.request("describe")
            self.servo.batch = max(1, min(setup.sample_hz, self.info.rate_hz) // (15 if self.info.real_time else 2))
            self.servo.must_tick = not self.info.simulated
            self.wait(0)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.servo.close()

    def describe(self) -> ArmDescription:
        profile, info = self.arm.profile, self.info
        lacking = {
            "the servo loop may lose ticks, as this user may not use SCHED_FIFO; "
            "allow it an rtprio of 80 in /etc/security/limits.conf": info.real_time and not info.fifo,
            "the arm has no watchdog, so it is sent only positions, a tick at a time": not info.watchdog,
            "the arm reports no force, so nothing stops it for excess force": not self.servo.channels.wrench,
        }
        limits = profile.home, profile.lower, profile.upper, profile.velocity, profile.acceleration, profile.jerk
        cautions = tuple(caution for caution, applies in lacking.items() if applies)
        return ArmDescription(profile.name, self.arm.joint_names, *limits, self._setup.envelope, info, cautions)

    def mount(self, tool: Tool) -> None:
        """Says which tool the arm carries."""
        self.arm = arm_with(self._setup.profile, tool)

    def now(self) -> float:
        """The time on the samples' clock."""
        return float(self._last_row()[self._memory.time]) if self.info.simulated else time.monotonic()

    @property
    def moving(self) -> bool:
        return self._moving.locked()

    @property
    def tick_count(self) -> int:
        return int(self._memory.reports[Report.TICKS])

    @property
    def timing(self) -> tuple[int, float]:
        """The ticks lost, and the longest period."""
        return int(self._memory.reports[Report.LOST_TICKS]), float(self._memory.reports[Report.LONGEST_PERIOD])

    def ticks(self, wanted: range = range(0)) -> Ticks:
        """These ticks, or else the latest. Of those that span a simulation's reset, it gives the later."""
        memory = self._memory
        rows = memory.rows(memory.ticks, Report.TICKS, wanted[-(TICK_ROWS // wanted.step) :], memory.width)
        rows = rows if len(rows) else self._last_row()[None]
        rows = rows[np.flatnonzero(np.diff(rows[:, memory.time], prepend=np.inf) <= 0)[-1] :]
        channels = Channels(self.servo.channels.gripper, self.servo.channels.wrench)
        return Ticks(self._trajectory(rows, channels), rows[:, memory.commanded], rows[:, memory.velocities])

    def checker(self) -> Checker:
        row, memory = self._last_row(), self._memory
        return Checker(self.arm, self._setup.envelope.workspace, row[memory.commanded], row[memory.joints])

    def set_pace(self, pace: float) -> None:
        self._memory.orders[Order.PACE] = pace

    def set_deadline(self, deadline: float) -> None:
        """From this monotonic time the servo brakes by itself, whatever has become of this process."""
        self._memory.orders[Order.DEADLINE] = deadline

    @contextmanager
    def turn(self, patience: float = 0.1) -> Iterator[Turn]:
        if not self._one_turn.acquire(timeout=patience):
            raise Refused("the arm is already moving")
        try:
            self._turn = turn = Turn(next(self._numbers))
            yield turn
        finally:
            self._turn = None
            self._one_turn.release()

    def halt(self, why: str, turn: Turn | None = None) -> None:
        """Begins to brake this turn, or else whichever has the arm. It never waits."""
        with self._halting:
            if turn := turn or self._turn:
                turn.halted = turn.halted or why
                self._memory.orders[Order.HALTED] = max(turn.number, self._memory.orders[Order.HALTED])

    def follow(self, turn: Turn, path: Path, on_progress: Callable[[float], object] | None = None) -> None:
        """`on_progress` is told the time on the path, now and then and as it ends."""
        if path.lead_in:
            self.follow(turn, path.lead_in)
        memory, spline = self._memory, path.spline

        def report() -> None:
            if on_progress:
                on_progress(float(memory.reports[Report.PATH_TIME]))

        with self._motion(turn):
            memory.knots[: len(spline.x)], memory.cubics[: len(spline.x) - 1] = spline.x, spline.c.swapaxes(0, 1)
            memory.reports[Report.PATH_TIME] = path.course.start  # the servo has no path now, so it writes none
            try:
                self.servo.request("follow", turn.number, path.course, meanwhile=report)
            finally:
                report()
        if path.then is not Grip.KEEP:
            with self._motion(turn):
                self.servo.request("grip", turn.number, path.then is Grip.CLOSE)

    def require_unguided(self) -> None:
        if self.guiding:
            raise Refused("the arm is being guided by hand")

    def begin_guiding(self, turn: Turn) -> None:
        with self._motion(turn):
            self.servo.request("set_guiding", True)
            self.guiding = True

    def end_guiding(self) -> None:
        """Returns when no motion is under way."""
        with self._moving:
            was_guiding, self.guiding = self.guiding, False
            self.servo.request("set_guiding", False)
            if was_guiding and self.info.real_time:
                self.wait(0)

    def clear_fault(self) -> None:
        try:
            self.servo.request("clear")
        except Interrupted as lasting:
            raise Refused(str(lasting)) from None

    def wait(self, seconds: float) -> None:
        self.servo.request("wait", seconds)

    def reset(self, scene: Scene, seed: int, sensing: Sensing = USUAL) -> Scene:
        """Gives the scene as a lab that senses like this would describe it."""
        described: Scene = self.servo.request("reset", scene, seed, sensing)
        return described

    def disturb(self, disturbance: Disturbance) -> None:
        self.servo.request("disturb", disturbance)

    def truth(self) -> Truth:
        truth: Truth = self.servo.request("truth")
        return truth

    @contextmanager
    def _motion(self, turn: Turn) -> Iterator[None]:
        with self._moving:
            try:
                if not turn.halted:
                    yield
                    return
            except Interrupted:
                if not turn.halted:
                    raise
            raise Interrupted(turn.halted)

    def _last_row(self) -> Array:
        row: Array = self._memory.ticks[(self.tick_count - 1) % TICK_ROWS].copy()
        return row

    def _receive(self, rows: Array, channels: Channels) -> None:
        self.on_samples(self._trajectory(rows, channels))

    def _trajectory(self, rows: Array, channels: Channels) -> Trajectory:
        memory = self._memory
        tool, seen = self.arm.tool_in_world(rows[:, memory.joints]), rows[:, memory.width :].reshape(len(rows), -1, 7)
        return Trajectory(
            rows[:, memory.time],
            tool.position,
            tool.quat_xyzw,
            rows[:, memory.gripper] if channels.gripper else None,
            rows[:, memory.joints],
            self.arm.joint_names,
            rows[:, memory.wrench] if channels.wrench else None,
            {name: Pose(seen[:, k, :3], seen[:, k, 3:]) for k, name in enumerate(channels.objects)},
        )

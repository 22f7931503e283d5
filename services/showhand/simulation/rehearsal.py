"""Runs a plan, open loop, in a simulator of its own. No arm of the lab is involved."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np
import pybullet as pb

from showhand.kinematics.arm import Arm, arm_with
from showhand.kinematics.profiles import ArmProfile
from showhand.kinematics.timing import spline_of
from showhand.model.arrays import Array, checked
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.goal import parse_goal
from showhand.model.labels import MAX_CHARACTERS, Mark
from showhand.model.plan import Motion, Plan
from showhand.model.pose import Pose
from showhand.model.rehearsal import Rehearsal
from showhand.model.scene import GRIPPER_OPENING, Scene, ToolKind
from showhand.model.skill import Grip
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.physics.simulator import RATE_HZ, Simulator
from showhand.predicates import lab_predicates
from showhand.rpc.remote import STILL_WORKING, Progress, quiet
from showhand.simulation.judge import judge

_TICKS_PER_SAMPLE = 8
_MOST_VALUES = 2_000_000
"""A long rehearsal of many objects is sampled more thinly, so that it fits in one message."""
_SETTLING_TICKS = RATE_HZ // 4
_GRIP_TICKS = round(0.8 * RATE_HZ)
"""Time for the fingers to go all the way."""
_FINGERS_SHUT = GRIPPER_OPENING / 8


def rehearse(plan: Plan, profile: ArmProfile, scene: Scene | None = None, progress: Progress = quiet) -> Rehearsal:
    """The arm begins as the plan does, with what it holds, and makes every motion whatever comes of it."""
    arm = arm_with(profile, plan.start.scene.tool)
    start = _start_of(plan, arm, scene or plan.start.scene)
    goal = parse_goal(plan.goal, start.scene, lab_predicates())
    with closing(_Stage(profile, start)) as stage:
        film, marks = _Film(stage, start, plan.duration), []
        film.take(stage.wait(_SETTLING_TICKS), progress)
        for number, step in enumerate(plan.steps, 1):
            marks.append(Mark(film.seconds, str(step)[:MAX_CHARACTERS]))
            for motion in step.motions:
                film.take(stage.follow(motion), progress)
            progress(f"rehearsed {number}/{len(plan.steps)}: {step}")
        film.take(stage.wait(_SETTLING_TICKS), progress)
        verdict = judge(goal, stage.truth())
    name = plan.goal[:MAX_CHARACTERS]
    return Rehearsal(verdict, Demonstration(name, film.trajectory(arm), start, plan.arm, True, marks=tuple(marks)))


def _start_of(plan: Plan, arm: Arm, scene: Scene) -> World:
    if scene.tool != arm.tool:
        raise InvalidInput(f"the plan is for a {arm.tool.kind}, and this scene has another tool")
    joints = checked("the plan's joints", arm.profile.home if plan.start.joints is None else plan.start.joints, (None,))
    widths = {len(joints), *(motion.joints.shape[1] for step in plan.steps for motion in step.motions)}
    if wrong := widths - {len(arm.joint_names)}:
        raise InvalidInput(f"the plan moves {wrong.pop()} joints, and the {plan.arm} has {len(arm.joint_names)}")
    if held := plan.start.held:
        scene = scene.updated(scene[held].at(plan.start.scene[held].pose_in_world))
    return replace(plan.start, scene=scene, joints=joints, tool_in_world=arm.tool_in_world(joints))


class _Stage(Simulator):
    """A simulator that begins in any world, not only with an empty tool at home."""

    def __init__(self, profile: ArmProfile, start: World) -> None:
        assert start.joints is not None
        super().__init__(replace(profile, home=start.joints), start.scene)
        self._loose.load = start.load
        if start.held:
            body, thing = self._bodies[start.held], start.scene[start.held]
            centre = thing.pose_in_world.apply([0, 0, thing.height / 2])
            mass = pb.getDynamicsInfo(body, -1, **self._on)[0]
            self.grip(closed=True)
            for _ in self.wait(_GRIP_TICKS):  # it would fall before the fingers reached it
                pb.applyExternalForce(body, -1, (0, 0, 9.81 * mass), centre, pb.WORLD_FRAME, **self._on)
        elif start.scene.tool.kind is ToolKind.GRIPPER and start.finger_gap < _FINGERS_SHUT:
            self.grip(closed=True)
            list(self.wait(_GRIP_TICKS))

    def wait(self, ticks: int) -> Iterator[None]:
        for _ in range(ticks):
            yield
            self.step()

    def follow(self, motion: Motion) -> Iterator[None]:
        spline = spline_of(motion)
        times = np.minimum(np.arange(1, np.ceil(spline.x[-1] * RATE_HZ) + 2) / RATE_HZ, spline.x[-1])
        for joints, velocities in zip(spline(times), spline(times, 1), strict=True):
            self.command(joints, velocities)
            yield from self.wait(1)
        if motion.then is not Grip.KEEP:
            self.grip(motion.then is Grip.CLOSE)
            yield from self.wait(_GRIP_TICKS)


class _Film:
    def __init__(self, stage: Simulator, start: World, seconds: float) -> None:
        self._stage, self._ticks = stage, 0
        self._movable = [thing.name for thing in start.scene.objects if thing.movable]
        values = seconds * RATE_HZ * (16 + 7 * len(self._movable))
        self._every = max(_TICKS_PER_SAMPLE, int(values / _MOST_VALUES))
        self._arm_rows: list[tuple[Array, float | None]] = []
        self._object_rows: list[Pose] = []

    @property
    def seconds(self) -> float:
        return self._ticks / RATE_HZ

    def take(self, ticks: Iterator[None], progress: Progress) -> None:
        for _ in ticks:
            if self._ticks % self._every == 0:
                self._arm_rows.append(self._stage.sense()[:2])
                if self._movable:
                    names, poses = self._stage.object_poses()
                    self._object_rows.append(poses[np.array([names.index(name) for name in self._movable])])
            self._ticks += 1
            if self._ticks % (5 * RATE_HZ) == 0:
                progress(STILL_WORKING)

    def trajectory(self, arm: Arm) -> Trajectory:
        joints, gaps = (np.array(column) for column in zip(*self._arm_rows, strict=True))
        positions = np.array([row.position for row in self._object_rows])
        quats = np.array([row.quat_xyzw for row in self._object_rows])
        tool = arm.tool_in_world(joints)
        return Trajectory(
            np.arange(len(joints)) * self._every / RATE_HZ,
            tool.position,
            tool.quat_xyzw,
            gaps if arm.tool.kind is ToolKind.GRIPPER else None,
            joints,
            arm.joint_names,
            objects={name: Pose(positions[:, k], quats[:, k]) for k, name in enumerate(self._movable)},
        )

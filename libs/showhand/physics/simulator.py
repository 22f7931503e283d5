"""An arm, its tool and a scene in PyBullet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pybullet as pb

from showhand.kinematics.profiles import ArmProfile
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, TABLE, Scene, ToolKind
from showhand.model.solids import TABLE_SLAB, solids_of
from showhand.model.truth import Truth
from showhand.model.world import World
from showhand.physics.bodies import ArmBody, add_body, add_object
from showhand.physics.loose_material import LooseMaterial

RATE_HZ = 240
_WATCH_EVERY = 3
"""Ticks between looks at contacts and at the scoop."""
_GRAVITY = 9.81
_GRIP_FORCE = 20.0
_FINGER_SPEED = 0.06
_SLIPPED_CLEAR = 0.005
_RENEW_AFTER = np.radians(20)
_PRESSING = 0.01
"""Newtons from which a contact counts."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What a window draws."""

    scene: Scene
    """As it was staged."""
    positions: list[float]
    """Of the joints, and then the fingers."""
    centres: dict[str, tuple[Sequence[float], Sequence[float]]]
    """The position and the quaternion of each object that may have moved."""


class Simulator:
    def __init__(self, profile: ArmProfile, scene: Scene) -> None:
        self._client = pb.connect(pb.DIRECT)
        self._on = {"physicsClientId": self._client}
        self._scene, self._ticks, self._closing = scene, 0, False
        pb.setGravity(0, 0, -_GRAVITY, **self._on)
        pb.setPhysicsEngineParameter(
            fixedTimeStep=1 / RATE_HZ, contactERP=0.4, deterministicOverlappingPairs=1, **self._on
        )
        arm = ArmBody(self._client, profile, scene.tool)
        self._arm, self._joints, self._fingers, self._tool = arm.id, arm.joints, arm.fingers, arm.tool
        self._efforts, self._link_names, self._sensed = (
            arm.efforts,
            arm.link_names,
            [*arm.joints, *arm.fingers, arm.tool],
        )
        masses = (pb.getDynamicsInfo(arm.id, link, **self._on)[0] for link in (arm.tool, *arm.fingers))
        self._tool_weight = _GRAVITY * sum(masses)
        self._prepare_arm(profile)
        self._bodies = {thing.name: add_object(self._client, thing) for thing in scene.objects if solids_of(thing)}
        self._names = {body: name for name, body in self._bodies.items()}
        self._names[add_body(self._client, [TABLE_SLAB], Pose.upright(), 0.0, 0.0)] = TABLE
        for name, body in self._bodies.items():
            if any(point[3] >= self._joints[0] for point in pb.getClosestPoints(self._arm, body, 0, **self._on)):
                self.close()
                raise InvalidInput(f"the scene's {name!r} overlaps the arm in its home posture")
        self._movable = {self._bodies[thing.name] for thing in scene.objects if thing.movable}
        self._displaced = set(self._movable)
        """The bodies that may be elsewhere than they were staged."""
        self._loose = LooseMaterial(scene)
        self._hits: dict[str, None] = {}
        self._held: int | None = None
        self._gripped: set[int] = set()
        """The bodies that the fingers have pressed since they were last wide open."""
        self._slipping: set[int] = set()
        """The bodies that pass through the fingers until they are clear of them."""
        self.command(profile.home, np.zeros_like(profile.home))
        self.grip(closed=False)

    def close(self) -> None:
        pb.disconnect(**self._on)

    def command(self, joints: Array, velocities: Array) -> None:
        pb.setJointMotorControlArray(
            self._arm,
            self._joints,
            pb.POSITION_CONTROL,
            # The motor compares this with where the joint is before the step, and would end it a step ahead.
            targetPositions=(joints - velocities / RATE_HZ).tolist(),
            targetVelocities=velocities.tolist(),
            forces=self._efforts,
            physicsClientId=self._client,
        )

    def grip(self, closed: bool) -> None:
        self._closing = closed
        self._renew_contacts()
        for finger in self._fingers:
            goal = 0.0 if closed else GRIPPER_OPENING / 2
            pb.setJointMotorControl2(
                self._arm, finger, pb.POSITION_CONTROL, goal, force=_GRIP_FORCE, maxVelocity=_FINGER_SPEED, **self._on
            )

    def step(self) -> None:
        pb.stepSimulation(self._client)
        self._ticks += 1
        if self._ticks % _WATCH_EVERY == 0:
            self._watch_contacts()
            if self._closing and abs(np.dot(self._tool_pose()[1], self._anchored_at)) < np.cos(_RENEW_AFTER / 2):
                self._renew_contacts()
            self._watch_slips()
            if self._scene.tool.kind is ToolKind.SCOOP:
                self._watch_scoop()

    def put(self, name: str, pose_in_world: Pose) -> None:
        """Sets an object down elsewhere at once, even a fixed one. What stood on it stays behind."""
        centre = pose_in_world @ Pose.upright([0, 0, self._scene[name].height / 2])
        pb.resetBasePositionAndOrientation(self._bodies[name], centre.position, centre.quat_xyzw, self._client)
        self._displaced.add(self._bodies[name])

    def let_slip(self) -> None:
        """What the fingers hold falls out of them, at the speed that it has."""
        if self._held is not None:
            self._slipping.add(self._held)
            self._set_graspable(self._held, False)

    def sense(self) -> tuple[Array, float | None, Array]:
        """The joint angles, the gap between the fingers, and the wrench.

        The wrench is what acts on the tool from outside, apart from its weight: about its origin, in its own axes.
        """
        *states, mount = pb.getJointStates(self._arm, self._sensed, self._client)
        positions, count = [state[0] for state in states], len(self._joints)
        # The sensor gives what the arm exerts on the tool, whose centre of mass is its origin. Before any step it is 0.
        weight = self._tool_weight if self._ticks else 0.0
        up_x, up_y, up_z = pb.getMatrixFromQuaternion(self._tool_pose()[1])[6:]
        fx, fy, fz, tx, ty, tz = mount[2]
        wrench = np.array([weight * up_x - fx, weight * up_y - fy, weight * up_z - fz, -tx, -ty, -tz])
        return np.array(positions[:count]), sum(positions[count:]) if self._fingers else None, wrench

    def snapshot(self) -> Snapshot:
        states = pb.getJointStates(self._arm, self._joints + self._fingers, self._client)
        moving = {self._names[body]: pb.getBasePositionAndOrientation(body, self._client) for body in self._displaced}
        return Snapshot(self._scene, [state[0] for state in states], moving)

    def object_poses(self) -> tuple[list[str], Pose]:
        """The names of the objects that have bodies, and their poses in that order."""
        rows = np.array([sum(pb.getBasePositionAndOrientation(b, self._client), ()) for b in self._bodies.values()])
        centres = Pose(rows.reshape(-1, 7)[:, :3], rows.reshape(-1, 7)[:, 3:])
        drops = np.array([[0, 0, -self._scene[name].height / 2] for name in self._bodies]).reshape(-1, 3)
        return list(self._bodies), Pose(centres.apply(drops), centres.quat_xyzw)

    def truth(self) -> Truth:
        names, poses = self.object_poses()
        things = [
            replace(self._scene[name], pose_in_world=poses[k], contents=dict(self._loose.contents.get(name, {})))
            for k, name in enumerate(names)
        ]
        tool = Pose(*map(np.array, self._tool_pose()))
        held = "" if self._held is None else self._names[self._held]
        joints, gap, _ = self.sense()
        world = World(self._scene.updated(*things), joints, tool, gap, held, self._loose.load)
        return Truth(self._scene, world, self._loose.spilled, tuple(self._hits))

    def _prepare_arm(self, profile: ArmProfile) -> None:
        pb.enableJointForceTorqueSensor(self._arm, self._tool, **self._on)
        for link in range(-1, self._joints[0]):
            pb.setCollisionFilterGroupMask(self._arm, link, 0, 0, **self._on)
        for joint, angle in zip(self._joints, profile.home, strict=True):
            pb.resetJointState(self._arm, joint, angle, **self._on)
        for finger in self._fingers:
            pb.resetJointState(self._arm, finger, GRIPPER_OPENING / 2, **self._on)
            pb.changeDynamics(
                self._arm, finger, lateralFriction=1.5, spinningFriction=0.005, frictionAnchor=1, **self._on
            )
        if self._fingers:
            left, right = self._fingers
            zero = (0, 0, 0)
            gear = pb.createConstraint(
                self._arm, left, self._arm, right, pb.JOINT_GEAR, (1, 0, 0), zero, zero, **self._on
            )
            pb.changeConstraint(gear, gearRatio=-1, erp=0.2, maxForce=10 * _GRIP_FORCE, **self._on)

    def _renew_contacts(self) -> None:
        """Anchored contacts keep an object from creeping, but their normals do not turn with the hand.

        In a long turn they twist the object, and lock the fingers. Setting a link's filter drops its contacts.
        """
        self._anchored_at = self._tool_pose()[1]
        for finger in self._fingers:
            pb.setCollisionFilterGroupMask(self._arm, finger, 1, -1, **self._on)

    def _tool_pose(self) -> tuple[Sequence[float], Sequence[float]]:
        position, quat = pb.getLinkState(self._arm, self._tool, 0, 1, self._client)[4:6]
        return position, quat

    def _set_graspable(self, body: int, graspable: bool) -> None:
        for finger in self._fingers:
            for link in range(-1, pb.getNumJoints(body, self._client)):
                pb.setCollisionFilterPair(self._arm, body, finger, link, graspable, self._client)

    def _watch_slips(self) -> None:
        for body in sorted(self._slipping):
            if not pb.getClosestPoints(self._arm, body, _SLIPPED_CLEAR, **self._on):
                self._slipping.remove(body)
                self._set_graspable(body, True)

    def _watch_scoop(self) -> None:
        centre, quat = self._tool_pose()
        bottoms = {}
        for name, thing in self._loose.containers.items():
            x, y, z = pb.getBasePositionAndOrientation(self._bodies[name], self._client)[0]
            bottoms[name] = (x, y, z - thing.height / 2)
        self._loose.update(centre, [-entry for entry in pb.getMatrixFromQuaternion(quat)[2::3]], bottoms)

    def _pressing(self, body: int) -> list[tuple[int, int, float]]:
        """For each contact: the body's link, the other body, and how nearly vertical the normal is."""
        points = pb.getContactPoints(body, physicsClientId=self._client)
        return [(point[3], point[2], abs(point[7][2])) for point in points if point[9] > _PRESSING]

    def _watch_contacts(self) -> None:
        """Notes every hit. Fingers may press an object until they are open again, and may stand it on something."""
        pinched: dict[int, set[int]] = {}
        if self._gripped and not self._closing and (self.sense()[1] or 0) > GRIPPER_OPENING - 0.001:
            self._gripped.clear()
        for link, body, _ in self._pressing(self._arm):
            if link in self._fingers and body in self._movable and (self._closing or body in self._gripped):
                self._gripped.add(body)
                pinched.setdefault(body, set()).add(link)
            else:
                part = "the tool" if link >= self._tool else self._link_names[link]
                self._hits[f"{part} hit {self._names[body]}"] = None
        if self._held not in pinched:
            self._held = next((body for body, fingers in pinched.items() if len(fingers) == 2), None)
        if self._held is not None:
            for _, body, upright in self._pressing(self._held):
                if body != self._arm and upright < 0.7:
                    self._hits[f"{self._names[self._held]} hit {self._names[body]}"] = None

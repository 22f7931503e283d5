"""An arm, its tool and a scene in PyBullet."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pybullet as pb

from showhand.kinematics import urdf
from showhand.kinematics.profiles import ArmProfile
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.scene import GRIPPER_OPENING, TABLE, Scene, SceneObject, ToolKind
from showhand.model.solids import TABLE_SLAB, Solid, solids_of
from showhand.model.truth import Truth
from showhand.model.world import World
from showhand.physics.loose_material import LooseMaterial

RATE_HZ = 240
_WATCH_EVERY = 3
"""Ticks between looks at contacts and at the scoop."""
_GRIP_FORCE = 20.0
_FINGER_SPEED = 0.06
_PRESSING = 0.01
"""Newtons from which a contact counts."""


class Simulator:
    def __init__(self, profile: ArmProfile, scene: Scene) -> None:
        self._client = pb.connect(pb.DIRECT)
        self._on = {"physicsClientId": self._client}
        self._scene, self._ticks, self._closing = scene, 0, False
        pb.setGravity(0, 0, -9.81, **self._on)
        pb.setPhysicsEngineParameter(
            fixedTimeStep=1 / RATE_HZ, contactERP=0.4, deterministicOverlappingPairs=1, **self._on
        )
        self._load_arm(profile)
        self._bodies = {thing.name: self._add_object(thing) for thing in scene.objects if solids_of(thing)}
        self._names = {body: name for name, body in self._bodies.items()}
        self._names[self._add_body([TABLE_SLAB], Pose.upright(), 0.0, 0.0)] = TABLE
        for name, body in self._bodies.items():
            if any(point[3] >= self._joints[0] for point in pb.getClosestPoints(self._arm, body, 0, **self._on)):
                self.close()
                raise InvalidInput(f"the scene's {name!r} overlaps the arm in its home posture")
        self._movable = {self._bodies[thing.name] for thing in scene.objects if thing.movable}
        self._loose = LooseMaterial(scene)
        self._hits: dict[str, None] = {}
        self._held: int | None = None
        self._gripped: set[int] = set()
        """The bodies that the fingers have pressed since they were last wide open."""
        self.command(profile.home, np.zeros_like(profile.home))
        self.grip(closed=False)

    def close(self) -> None:
        pb.disconnect(**self._on)

    def command(self, joints: Array, velocities: Array) -> None:
        pb.setJointMotorControlArray(
            self._arm,
            self._joints,
            pb.POSITION_CONTROL,
            targetPositions=joints.tolist(),
            targetVelocities=velocities.tolist(),
            forces=self._efforts,
            physicsClientId=self._client,
        )

    def grip(self, closed: bool) -> None:
        self._closing = closed
        for finger in self._fingers:
            # Anchored contacts keep an object from creeping, but their normals do not turn with the hand, and after
            # half a turn they lock the fingers. Setting a link's filter drops its contacts.
            pb.setCollisionFilterGroupMask(self._arm, finger, 1, -1, **self._on)
            goal = 0.0 if closed else GRIPPER_OPENING / 2
            pb.setJointMotorControl2(
                self._arm, finger, pb.POSITION_CONTROL, goal, force=_GRIP_FORCE, maxVelocity=_FINGER_SPEED, **self._on
            )

    def step(self) -> None:
        pb.stepSimulation(self._client)
        self._ticks += 1
        if self._ticks % _WATCH_EVERY == 0:
            self._watch_contacts()
            if self._scene.tool.kind is ToolKind.SCOOP:
                self._watch_scoop()

    def joints(self) -> Array:
        return np.array([state[0] for state in pb.getJointStates(self._arm, self._joints, self._client)])

    def finger_gap(self) -> float | None:
        if not self._fingers:
            return None
        return float(sum(state[0] for state in pb.getJointStates(self._arm, self._fingers, self._client)))

    def wrench(self) -> Array:
        """The force and torque between the arm and its tool, whose own weight is included."""
        return np.array(pb.getJointState(self._arm, self._tool, self._client)[2])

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
        world = World(self._scene.updated(*things), self.joints(), tool, self.finger_gap(), held, self._loose.load)
        return Truth(self._scene, world, self._loose.spilled, tuple(self._hits))

    def _load_arm(self, profile: ArmProfile) -> None:
        with TemporaryDirectory() as folder:
            path = Path(folder, "arm.urdf")
            path.write_text(urdf.as_text(urdf.compose(profile, self._scene.tool)), encoding="utf-8")
            flags = pb.URDF_IGNORE_VISUAL_SHAPES
            self._arm = pb.loadURDF(str(path), useFixedBase=True, flags=flags, **self._on)
        infos = [pb.getJointInfo(self._arm, k, **self._on) for k in range(pb.getNumJoints(self._arm, **self._on))]
        self._link_names = [info[12].decode() for info in infos]
        self._joints = [info[0] for info in infos if info[2] == pb.JOINT_REVOLUTE]
        self._efforts = [infos[joint][10] for joint in self._joints]
        self._fingers = [info[0] for info in infos if info[2] == pb.JOINT_PRISMATIC]
        self._tool = self._link_names.index(urdf.TOOL_LINK)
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

    def _add_object(self, thing: SceneObject) -> int:
        return self._add_body(solids_of(thing), thing.pose_in_world, thing.mass * thing.movable, thing.height / 2)

    def _add_body(self, solids: Sequence[Solid], pose: Pose, mass: float, centre_height: float) -> int:
        # PyBullet takes at most 16 shapes at once, so a container's floor goes in a link of its own.
        lowered = Pose.upright([0, 0, -centre_height])
        first, *rest = (self._shape(group, lowered) for group in (solids[:1], solids[1:]) if group)
        centre = pose @ lowered.inverse()
        count = len(rest)
        body: int = pb.createMultiBody(
            mass,
            first,
            -1,
            centre.position,
            centre.quat_xyzw,
            linkMasses=[mass / 100] * count,
            linkCollisionShapeIndices=rest,
            linkVisualShapeIndices=[-1] * count,
            linkPositions=[(0, 0, 0)] * count,
            linkOrientations=[(0, 0, 0, 1)] * count,
            linkInertialFramePositions=[(0, 0, 0)] * count,
            linkInertialFrameOrientations=[(0, 0, 0, 1)] * count,
            linkParentIndices=[0] * count,
            linkJointTypes=[pb.JOINT_FIXED] * count,
            linkJointAxis=[(0, 0, 1)] * count,
            **self._on,
        )
        for link in range(-1, count):
            pb.changeDynamics(body, link, lateralFriction=0.8, **self._on)
        return body

    def _shape(self, solids: Sequence[Solid], parent: Pose) -> int:
        poses = [parent @ solid.pose_in_parent for solid in solids]
        shape: int = pb.createCollisionShapeArray(
            [pb.GEOM_CYLINDER if solid.is_cylinder else pb.GEOM_BOX for solid in solids],
            radii=[solid.size[0] / 2 for solid in solids],
            halfExtents=[(solid.size / 2).tolist() for solid in solids],
            lengths=[solid.size[2] for solid in solids],
            collisionFramePositions=[pose.position.tolist() for pose in poses],
            collisionFrameOrientations=[pose.quat_xyzw.tolist() for pose in poses],
            **self._on,
        )
        return shape

    def _tool_pose(self) -> tuple[Sequence[float], Sequence[float]]:
        position, quat = pb.getLinkState(self._arm, self._tool, 0, 1, self._client)[4:6]
        return position, quat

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
        if self._gripped and not self._closing and (self.finger_gap() or 0) > GRIPPER_OPENING - 0.001:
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

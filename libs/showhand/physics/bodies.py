"""Putting an arm and a scene's objects into a PyBullet client, for the physics and the window alike."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pybullet as pb

from showhand.kinematics import urdf
from showhand.kinematics.profiles import ArmProfile
from showhand.model.pose import Pose
from showhand.model.scene import SceneObject, Tool
from showhand.model.solids import Solid, solids_of

_LIGHTEST = 0.1
"""Kilograms. The solver cannot hold a much lighter body still between the fingers, and squeezes it out."""


class ArmBody:
    """A link has the index of the joint above it."""

    def __init__(self, client: int, profile: ArmProfile, tool: Tool) -> None:
        with TemporaryDirectory() as folder:
            path = Path(folder, "arm.urdf")
            path.write_text(urdf.as_text(urdf.compose(profile, tool)), encoding="utf-8")
            flags = pb.URDF_IGNORE_VISUAL_SHAPES
            self.id: int = pb.loadURDF(str(path), useFixedBase=True, flags=flags, physicsClientId=client)
        infos = [pb.getJointInfo(self.id, k, client) for k in range(pb.getNumJoints(self.id, client))]
        self.link_names: list[str] = [info[12].decode() for info in infos]
        self.joints: list[int] = [info[0] for info in infos if info[2] == pb.JOINT_REVOLUTE]
        self.fingers: list[int] = [info[0] for info in infos if info[2] == pb.JOINT_PRISMATIC]
        self.efforts: list[float] = [infos[joint][10] for joint in self.joints]
        self.tool = self.link_names.index(urdf.TOOL_LINK)


def add_object(client: int, thing: SceneObject) -> int:
    """Its body's frame is at its centre."""
    mass = max(thing.mass, _LIGHTEST) * thing.movable
    return add_body(client, solids_of(thing), thing.pose_in_world, mass, thing.height / 2)


def add_body(client: int, solids: Sequence[Solid], pose: Pose, mass: float, centre_height: float) -> int:
    # PyBullet takes at most 16 shapes at once, so a container's floor goes in a link of its own.
    lowered = Pose.upright([0, 0, -centre_height])
    first, *rest = (_shape(client, group, lowered) for group in (solids[:1], solids[1:]) if group)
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
        physicsClientId=client,
    )
    for link in range(-1, count):
        # Without anchored contacts, a tall stack creeps sideways by millimetres a minute.
        pb.changeDynamics(body, link, lateralFriction=0.8, frictionAnchor=1, physicsClientId=client)
    return body


def _shape(client: int, solids: Sequence[Solid], parent: Pose) -> int:
    poses = [parent @ solid.pose_in_parent for solid in solids]
    shape: int = pb.createCollisionShapeArray(
        [pb.GEOM_CYLINDER if solid.is_cylinder else pb.GEOM_BOX for solid in solids],
        radii=[solid.size[0] / 2 for solid in solids],
        halfExtents=[(solid.size / 2).tolist() for solid in solids],
        lengths=[solid.size[2] for solid in solids],
        collisionFramePositions=[pose.position.tolist() for pose in poses],
        collisionFrameOrientations=[pose.quat_xyzw.tolist() for pose in poses],
        physicsClientId=client,
    )
    return shape

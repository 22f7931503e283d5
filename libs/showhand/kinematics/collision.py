"""Collision checks for an arm, its tool and what it holds, continuous along a path."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from showhand.kinematics import _sweep, shapes
from showhand.kinematics.arm import Arm
from showhand.kinematics.body import body_of
from showhand.kinematics.shapes import Shapes
from showhand.model.arrays import Array, Indices, checked, resample
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.scene import TABLE, Scene, SceneObject, Shape
from showhand.model.solids import TABLE_SLAB, Solid, solids_of
from showhand.model.world import World

ITSELF = "the arm itself"
"""What an arm touches when it meets its own links, or what it holds does. No object can have this name."""
LEAST_GAP = 1e-5
"""Metres that a free path is proved to keep. One that keeps three times as much is found free."""
_RESTING_DEPTH = 0.003
"""How far a held object may seem to sink into what it is lifted from or set on."""


def densely(joints: Array, step: float) -> Array:
    """Points along a joint path, both ends included, at most `step` apart in every joint."""
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(joints, axis=0)).max(axis=1, initial=0))])
    return resample(np.linspace(0, along[-1], int(along[-1] / step) + 2), along, joints)


class Obstacles:
    """A scene's objects and its table, each grown by a margin. One thread may use it at a time.

    Only the objects named in `moving` can be rearranged later.
    """

    def __init__(
        self, arm: Arm, scene: Scene, margin: float, moving: Collection[str] = (), *, table: bool = True
    ) -> None:
        scene.require(*moving)
        self.arm, self._body, self._margin = arm, body_of(arm), margin
        self._things = [thing for thing in scene.objects if thing.shape is not Shape.SPOT]
        self._moving = {thing.name: k for k, thing in enumerate(self._things) if thing.name in moving}
        self._names = [*(thing.name for thing in self._things), *[TABLE] * table, ITSELF]
        groups = [_grown(thing.shape, tuple(thing.size), margin) for thing in self._things] + [_table(margin)] * table
        sizes = np.array([len(group) for group in groups], np.intp)
        self._in_owners, self._owners = shapes.joined(groups), np.repeat(np.arange(len(groups)), sizes)
        self._firsts = np.cumsum(sizes) - sizes
        self._poses = np.tile(np.eye(4), (len(groups), 1, 1))
        self._poses[: len(self._things)] = _matrices(self._things)
        self._lay_out(World(scene))

    def arrange(self, world: World) -> None:
        """Moves the objects and the fingers to where they are in `world`."""
        things = {thing.name: thing for thing in world.scene.objects}
        moved = [things.get(name) or world.scene[name] for name in self._moving]
        self._poses[list(self._moving.values())] = _matrices(moved)
        self._lay_out(world)

    def clear(self, joints: Array, gap: float = LEAST_GAP) -> bool:
        """Whether a joint path, (m, n), touches nothing, at its rows or on the lines between them."""
        return _sweep.sweep(self._layout, self._path(joints), gap)

    def touched(self, joints: Array) -> set[str]:
        """All that the arm or what it holds touches along a joint path: objects by name, `TABLE` and `ITSELF`."""
        layout = self.layout()._replace(blames=True)
        _sweep.sweep(layout, self._path(joints), LEAST_GAP)
        return {self._names[k] for k in np.flatnonzero(layout.blamed)}

    def layout(self) -> _sweep.Layout:
        """For compiled code, and the same whatever was asked before."""
        blamed, work = np.zeros_like(self._layout.blamed), np.zeros_like(self._layout.work)
        return self._layout._replace(pairs=self._pairs.copy(), blamed=blamed, work=work)

    def _path(self, joints: Array) -> Array:
        if not len(path := checked("joints", joints, (None, len(self.arm.joint_names)))):
            raise InvalidInput("joints: expected at least one posture, got none")
        return np.array(path, order="C")

    def _lay_out(self, world: World) -> None:
        body, itself = self._body, len(self._names) - 1
        around = Shapes(self._in_owners.rows, self._poses[self._owners] @ self._in_owners.places)
        groups, owners = [around, body.opened(world.finger_gap)], np.arange(len(self._firsts))
        first, carried = len(around), len(around) + len(groups[1])
        self.up_in_tool = np.array([0.0, 0.0, -1.0])
        """The axis that is vertical when the load is level."""
        if world.held:
            held, in_tool = self._things[self._moving[world.held]], world.held_in_tool.matrix()
            parts = _carried(held.shape, tuple(held.size), self._margin)
            groups.append(parts.mounted(len(self.arm.joint_names), self.arm.origins[-1] @ in_tool))
            owners, self.up_in_tool = owners[owners != self._moving[world.held]], in_tool[:3, 2].copy()
        every = shapes.joined(groups)
        self._pairs = np.concatenate(
            [
                _each_with_each(self._firsts[owners], np.arange(first + body.standing, len(every))[::-1], owners),
                _each_with_each(first + body.behind_wrist, np.arange(carried, len(every)), itself),
                np.column_stack([first + body.pairs, np.full(len(body.pairs), itself)]),
            ]
        )
        hulls, pairs = body.hulls, self._pairs.copy()
        self._layout = _sweep.laid_out(self.arm.origins, every, hulls.corners, hulls.links, pairs, len(self._names))


def _each_with_each(still: Indices, moving: Indices, culprits: Indices | int) -> Indices:
    pairs = np.empty((len(moving), len(still), 3), np.intp)
    pairs[..., 0], pairs[..., 1], pairs[..., 2] = still, moving[:, None], culprits
    return pairs.reshape(-1, 3)


def _matrices(things: Sequence[SceneObject]) -> Array:
    if not things:
        return np.empty((0, 4, 4))
    poses = [thing.pose_in_world for thing in things]
    return Pose(np.array([pose.position for pose in poses]), np.array([pose.quat_xyzw for pose in poses])).matrix()


@lru_cache(maxsize=1024)
def _solids(shape: Shape, size: tuple[float, ...]) -> list[Solid]:
    return solids_of(SceneObject("any", "any", shape, np.array(size), Pose.upright()))


@lru_cache(maxsize=1024)
def _grown(shape: Shape, size: tuple[float, ...], margin: float) -> Shapes:
    return shapes.enclosed(shapes.of_solids([solid.grown(margin) for solid in _solids(shape, size)]))


@lru_cache(maxsize=32)
def _table(margin: float) -> Shapes:
    return shapes.of_solids([TABLE_SLAB.grown(margin)])


@lru_cache(maxsize=256)
def _carried(shape: Shape, size: tuple[float, ...], margin: float) -> Shapes:
    parts = []
    for solid in _solids(shape, size):
        shaved = min(_RESTING_DEPTH + margin, 0.9 * solid.size[2]) if margin < _RESTING_DEPTH else 0
        raised = solid.pose_in_parent @ Pose.upright([0, 0, shaved / 2])
        parts.append(Solid(solid.is_cylinder, solid.size - [0, 0, shaved], raised))
    return shapes.of_solids(parts)

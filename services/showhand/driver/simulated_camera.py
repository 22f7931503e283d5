"""What a simulated lab is told of its objects: a description that is somewhat wrong, and sightings that are too."""

from collections import deque
from dataclasses import replace

import numpy as np

from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.pose import Pose
from showhand.model.scene import FARTHEST, WALL, Scene, SceneObject, Shape
from showhand.model.sensing import Sensing

_BURST_SECONDS = 0.3
"""How long a dropout lasts on average."""
_LARGEST = 5.0


class SimulatedCamera:
    def __init__(self, scene: Scene, sensing: Sensing, seed: int) -> None:
        self._sensing, self._noise = sensing, np.random.default_rng(seed)
        self._flaws = flaws = np.random.default_rng([seed, 1])
        bodies = [thing for thing in scene.objects if thing.shape is not Shape.SPOT]
        self._names = [thing.name for thing in bodies]
        directions = flaws.standard_normal((len(bodies), 3))
        self._biases = sensing.bias * directions / np.linalg.norm(directions, axis=1, keepdims=True)
        shares = sensing.shape_error * flaws.choice([-1, 1], (len(bodies), 3))
        self.described = scene.updated(*map(_misdescribed, bodies, shares, self._biases))
        """The scene as the lab believes it to be."""
        self._hidden = flaws.random(len(bodies)) < sensing.dropouts
        self._frames: deque[tuple[float, Pose]] = deque()

    def look(self, time: float, poses_in_world: Pose) -> dict[str, Array]:
        """Takes the true pose of each object that has a body, in the scene's order."""
        sensing, frames = self._sensing, self._frames
        if frames and sensing.dropouts:
            # A two-state Markov chain in continuous time, so the bursts do not depend on how often it looks.
            memory = np.exp((frames[-1][0] - time) / (_BURST_SECONDS * (1 - sensing.dropouts)))
            chance = sensing.dropouts + (self._hidden - sensing.dropouts) * memory
            self._hidden = self._flaws.random(len(chance)) < chance
        frames.append((time, poses_in_world))
        while len(frames) > 1 and frames[1][0] <= time - sensing.lag + 1e-9:
            frames.popleft()
        late, (shift, turn) = frames[0][1], self._noise.standard_normal((2, len(self._names), 3))
        quats = quaternions.multiply(quaternions.from_rotvec(sensing.angle_noise * turn), late.quat_xyzw)
        rows = np.hstack([late.position + self._biases + sensing.position_noise * shift, quats])
        rows[self._hidden] = np.nan
        return dict(zip(self._names, rows, strict=True))


def _misdescribed(thing: SceneObject, shares: Array, bias: Array) -> SceneObject:
    """Its place is biased too, or an object that is hidden at first would be known exactly."""
    size = thing.size * (1 + (shares if thing.shape is Shape.BOX else shares[[0, 0, 2]]))
    if thing.shape is Shape.CONTAINER:
        size = np.maximum(size, np.minimum(thing.size, 1.1 * WALL * np.array([2, 2, 1])))
    pose = Pose(np.clip(thing.pose_in_world.position + bias, -FARTHEST, FARTHEST), thing.pose_in_world.quat_xyzw)
    return replace(thing, size=np.minimum(size, _LARGEST), pose_in_world=pose)

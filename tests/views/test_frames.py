import numpy as np

from showhand.model.demonstration import Demonstration
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.views.replay import replay_of
from tests.factories import PANDA, scene


def test_a_recording_that_ends_on_a_frame_is_replayed_to_its_end():
    positions, quats, joints = (np.tile(row, (2, 1)) for row in ([0.4, 0, 0.3], [1.0, 0, 0, 0], PANDA.home))
    names = tuple(f"joint {k}" for k in range(7))
    still = Trajectory(np.array([1, 1.3]), positions, quats, np.full(2, 0.08), joints, names)
    assert replay_of(Demonstration("still", still, World(scene())), PANDA, [])["times"] == [0, 0.1, 0.2, 0.3]

"""The compiled checks against roboplan, which samples finely and shares no code with them."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.motion_problems import Oracle
from showhand.kinematics.arm import arm_with
from showhand.kinematics.collision import Obstacles
from showhand.model import quaternions
from showhand.model.errors import InvalidInput
from showhand.model.pose import Pose
from showhand.model.scene import Shape, Tool
from showhand.model.world import World
from tests.arms import every_arm, profile_of
from tests.factories import PANDA, SCOOP, block, scene


def cluttered(arm, random, holds):
    """Plates, rods and pots at any angle. What is held is taken with a margin at which nothing is shaved off it."""
    sizes = {Shape.BOX: (0.3, 0.2, 0.002), Shape.CYLINDER: (0.004, 0.004, 0.4), Shape.CONTAINER: (0.2, 0.2, 0.1)}
    things = []
    for k, shape in enumerate([*sizes] * 2):
        where = Pose.upright(yaw=random.uniform(-3, 3)).apply([random.uniform(0.45, 0.7), 0, random.uniform(0.1, 0.8)])
        thing = replace(block(f"thing{k}", 0, 0), shape=shape, size=np.array(sizes[shape]))
        things.append(thing.at(Pose(where, quaternions.normalized(random.normal(size=4)))))
    tool = arm.tool_in_world(arm.profile.home)
    rod = block("rod", *(tool.position - [0, 0, 0.18]), size=(0.02, 0.02, 0.2))
    return World(scene(*things, *[rod] * holds, tool=arm.tool), None, tool, 0.02, held="rod" * holds)


def grazing(obstacles, path, toward):
    """The path with its middle rows bent toward a posture, as far as it is still called free."""
    bend = np.sin(np.linspace(0, np.pi, len(path)))[:, None] * (toward - path) if len(path) > 2 else toward - path[0]
    share = 0.0
    for halving in range(1, 13):
        share += 2**-halving * obstacles.clear(path + (share + 2**-halving) * bend)
    return path + share * bend


@every_arm
@pytest.mark.parametrize(("tool", "holds"), [(Tool(), True), (SCOOP, False)], ids=["holding", "scoop"])
def test_a_path_that_is_only_just_called_free_is_free(name, tool, holds, monkeypatch):
    # With nothing shaved off what is held and no margin, any error shows.
    monkeypatch.setattr("showhand.kinematics.collision._RESTING_DEPTH", 0.0)
    arm, random = arm_with(profile_of(name), tool), np.random.default_rng(7)
    world = cluttered(arm, random, holds)
    obstacles, oracle = Obstacles(arm, world.scene, 0.0, ["rod"] * holds), Oracle(arm, world)
    obstacles.arrange(world)
    postures = random.uniform(arm.profile.lower, arm.profile.upper, (200, len(arm.joint_names)))
    ours = np.array([obstacles.clear(row[None]) for row in postures])
    theirs = np.array([oracle.clear(row[None]) for row in postures])
    assert not (ours & ~theirs).any()
    # A hull fills the hollows of a mesh, and a triangle mesh misses what lies wholly inside it.
    assert ours.sum() >= 0.93 * theirs.sum() > 20
    lines = (np.array([row, row + random.normal(0, 0.3, len(row))]) for row in postures[ours])
    for k, line in enumerate([line for line in lines if obstacles.clear(line)][:10]):
        path = grazing(obstacles, np.linspace(*line, 2 + k % 2 * 30), postures[~ours][k])
        assert obstacles.clear(path)
        assert oracle.clear(path, 0.002)


def test_a_wire_that_only_the_middle_of_a_swing_grazes_is_found():
    arm = arm_with(PANDA, SCOOP)
    x, z = 0.5, 0.3
    swing = arm.solve(Pose(np.array([x, 0, z]), quaternions.POINTING_DOWN)) + np.outer([-0.37, 0.9], np.eye(7)[0])
    for gap, free in ((1e-4, True), (-1e-4, False)):
        wire = block("wire", x + SCOOP.radius + gap + 0.0005, 0, z - 0.012, size=(0.001, 0.001, 0.005))
        assert Obstacles(arm, scene(wire), 0.0).clear(swing) is free


@pytest.mark.parametrize("joints", [np.full((2, 7), np.nan), np.zeros((2, 6)), np.zeros((0, 7))])
def test_a_malformed_path_is_never_called_free(joints):
    with pytest.raises(InvalidInput, match="joints: expected"):
        Obstacles(arm_with(PANDA, Tool()), scene(), 0.0).clear(joints)

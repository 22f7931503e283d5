"""Skills learned from real hand-guided recordings, tried between random places in simulation."""

from collections.abc import Iterator

import numpy as np

from benchmarks.figures import SHARED_DATA, Figure
from benchmarks.labs import fresh_lab
from showhand.client import FieldMap, Lab, read_recording
from showhand.model.demonstration import Demonstration
from showhand.model.errors import NoPlan
from showhand.model.pose import Pose
from showhand.model.scene import Scene, SceneObject, Shape, spot
from showhand.model.skill import Skill

FOLDER = SHARED_DATA / "franka_pick_place"
MAPPING = "position=recorded_traj,orientation=recorded_ori,gripper=recorded_gripper,rate=30,quat_order=wxyz"
GOAL = "on(block, target)"


def random_pair(seed: int) -> Scene:
    """A 4 cm cube at any yaw and a target 10 cm or more off: 0.3 to 0.7 m from the arm, up to 90 degrees aside."""
    random, places = np.random.default_rng(seed), np.zeros((2, 3))
    while np.linalg.norm(places[0] - places[1]) < 0.1:
        reach, turn = random.uniform(0.3, 0.7, 2), random.uniform(-np.pi / 2, np.pi / 2, 2)
        places = np.column_stack([reach * np.cos(turn), reach * np.sin(turn), [0, 0]])
    pose = Pose.upright(places[0], random.uniform(-np.pi, np.pi))
    return Scene(objects=(SceneObject("block", "box", Shape.BOX, np.full(3, 0.04), pose), spot("target", places[1])))


def miss(lab: Lab, skills: list[Skill], scene: Scene, seed: int) -> float:
    """Metres from the target at which the block ends. Infinite if there is no plan or the judge finds a fault."""
    lab.set_scene(scene, seed=seed)
    try:
        lab.run(lab.plan(GOAL, skill_ids=[skill.id for skill in skills], seed=seed))
    except NoPlan:
        return np.inf
    offset = lab.simulated_arm.truth().world.scene["block"].pose_in_world.position - scene["target"].top_in_world
    return float(np.linalg.norm(offset)) if lab.judge(GOAL).solved else np.inf


def run(quick: bool) -> Iterator[Figure]:
    pairs = 20 if quick else 100
    with fresh_lab() as lab:
        for path in sorted(FOLDER.glob("*.npz")):
            lab.add(Demonstration(path.stem, read_recording(path, FieldMap.parse([MAPPING])).trajectory))
            skills = lab.learn(path.stem)
            misses = np.array([miss(lab, skills, random_pair(seed), seed) for seed in range(1000, 1000 + pairs)])
            yield Figure(f"{path.stem}: within 1 cm, of {pairs} pairs", (misses < 0.01).sum(), at_least=pairs)
            yield Figure(f"{path.stem}: worst miss", 1000 * misses.max(), "mm", at_most=10)

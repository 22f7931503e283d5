"""The hand-guided Franka recordings, which have no object poses."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.pick_place import FOLDER, GOAL, MAPPING, miss, random_pair
from showhand.client import FieldMap, read_recording
from showhand.model.demonstration import Demonstration
from tests.factories import EXAMPLES, block, mark, needs_public_data, scene

pytestmark = [needs_public_data, pytest.mark.parametrize("name", ["a_panda_left_last", "a_panda_right_last"])]


def recording(name):
    return read_recording(FOLDER / f"{name}.npz", FieldMap.parse([MAPPING])).trajectory


def skills_from(lab, trajectory):
    return lab.learn(lab.add(Demonstration("shown", trajectory))[0].id)


def test_the_block_lands_within_a_centimetre_for_twenty_pairs(lab, name):
    skills = skills_from(lab, recording(name))
    assert [skill.name for skill in skills] == ["pick", "place"]
    assert max(miss(lab, skills, random_pair(seed), seed) for seed in range(20)) < 0.01


def test_altering_the_approach_alters_the_arms_by_as_much(lab, name):
    def arms_offset_at_12_cm(trajectory):
        lab.set_scene(scene(block("block", 0.5, 0.1), mark("target", 0.4, -0.3)))
        run = lab.run(lab.plan(GOAL, skill_ids=[skill.id for skill in skills_from(lab, trajectory)]))
        assert lab.judge(GOAL).solved
        moved = lab.demonstration(run.recording_id).trajectory
        approach = moved.positions[: moved.gripper_closed().argmax()]
        return approach[np.flatnonzero(approach[:, 2] - approach[-1, 2] > 0.12)[-1], :2] - approach[-1, :2]

    shown = recording(name)
    grasp = shown.gripper_closed().argmax()
    bulge = np.exp(-(((shown.positions[:, 2] - shown.positions[grasp, 2] - 0.12) / 0.04) ** 2))
    swerving = shown.positions + np.outer(bulge * (np.arange(len(shown)) < grasp), [0.04, 0, 0])
    difference = arms_offset_at_12_cm(replace(shown, positions=swerving)) - arms_offset_at_12_cm(shown)
    assert np.linalg.norm(difference) == pytest.approx(0.04, abs=0.008)


def test_the_archive_and_a_plain_table_of_it_do_the_same_at_the_command_line(showhand, name):
    with np.load(FOLDER / f"{name}.npz") as arrays:
        rows = np.vstack([arrays[f"recorded_{part}"] for part in ("traj", "ori", "gripper")]).T
    header, table = "time,x,y,z,qw,qx,qy,qz,gripper", np.column_stack([np.arange(len(rows)) / 30, rows])
    np.savetxt(showhand.folder / "plain.csv", table, delimiter=",", header=header, comments="")
    ends = []
    for source in ([FOLDER / f"{name}.npz", "--map", MAPPING], ["plain.csv"]):
        (stored,) = showhand.json("import", *source)["demonstrations"]
        assert (stored["samples"], stored["duration"]) == (len(rows), pytest.approx((len(rows) - 1) / 30))
        chosen = [f"--skill={skill['id']}" for skill in showhand.json("learn", stored["id"])["skills"]]
        run = showhand.json("run", "on(block, 0.55, 0.1)", "--scene", EXAMPLES / "bench.yaml", *chosen)
        ends.append(run["objects"]["block"]["position"])
    assert np.linalg.norm(np.array(ends) - [0.55, 0.1, 0], axis=1).max() < 0.01
    assert np.allclose(*ends, atol=1e-3)

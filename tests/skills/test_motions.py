from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showhand.client import connect
from showhand.dmp import Dmp
from showhand.model.demonstration import Demonstration
from showhand.model.world import World
from showhand.skills import learn
from tests.dmp.motions import assert_same_turn
from tests.factories import block, scene, strokes


def picking(aside, pitch=0, things=()):
    """Comes down on a block, swerving along y on the way, and lifts it."""
    stops = [(0, 0.3, 0.08), (0, 0.16, 0.08), (aside, 0.11, 0.08), (0, 0.06, 0.08), (0, 0.02, 0.08), (0, 0.02, 0.04)]
    trajectory = strokes(*((0.5, y, z, pitch, gap) for y, z, gap in [*stops, (0, 0.3, 0.04)]))
    return Demonstration(f"{aside} aside", trajectory, World(scene(block("a", 0.5, 0), *things)))


def widest_swerve(skill):
    motion = Dmp.of(skill.phases[0].primitive).rollout(np.linspace(0, 1, 500))
    widest = np.abs(motion.positions[:, 1]).argmax()
    return abs(motion.positions[widest, 1]), np.sqrt(motion.variances[widest, 1])


def test_a_skill_is_the_mean_of_its_repeats_with_their_variance():
    (pick,) = learn([picking(0.02), picking(0.022), picking(0.039)])
    assert_allclose(widest_swerve(pick), [0.027, np.std([0.02, 0.022, 0.039], ddof=1)], atol=0.001)


@pytest.mark.parametrize(
    ("aside", "things"),
    [(0.06, ()), (0.02, (block("wire", 0.5, 0, 0.105, (0.3, 0.005, 0.01), fixed=True),))],
    ids=["far apart, round something unknown", "close, round something in the scene"],
)
def test_repeats_on_different_sides_of_something_are_not_averaged_through_it(aside, things):
    (pick,) = learn([picking(aside, 0, things), picking(-aside, 10, things), picking(1.05 * aside, 2, things)])
    down, up = (phase.primitive for phase in pick.phases)
    assert widest_swerve(pick)[0] == pytest.approx(1.025 * aside, abs=0.001)
    assert (len(pick.sources), len(down.averaged), len(up.averaged)) == (3, 2, 2)
    assert_allclose(down.goal, up.start, atol=1e-9)
    assert_same_turn(down.goal_quat_xyzw, up.start_quat_xyzw)


def test_the_command_draws_a_skill_with_its_band(showhand):
    with connect("", home=showhand.home, port=0) as lab:
        (pick,) = lab.store.save_skills("once", [replace(learn([picking(0), picking(0.02)])[0], sources=())])
    assert showhand.json("skills", "show", pick.id, "--plot", "pick.svg")["skills"][0]["id"] == pick.id
    drawn = (showhand.folder / "pick.svg").read_text()
    assert all(words in drawn for words in ("pick(object, support)", "gripper closes", "the mean of 2"))
    assert drawn.count("FillBetweenPolyCollection") == 6

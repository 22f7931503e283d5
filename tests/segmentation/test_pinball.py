import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread
from matplotlib.path import Path as Outline

from benchmarks.pinball import LAYOUTS
from examples.pinball.demonstrator import Demonstrator
from examples.pinball.layout import read_layout
from examples.pinball.physics import at_rest, step
from examples.pinball.sarsa import Sarsa, Settings
from examples.pinball.skills import Skills
from showhand.model.errors import InvalidInput
from tests.factories import EXAMPLES

needs_data = pytest.mark.skipif(not LAYOUTS.is_dir(), reason="the layouts in ../shared/data/pinball are absent")
ROOM = "ball 0.02\ntarget 0.9 0.9 0.04\nstart 0.1 0.5\npolygon 0 0 0 1 1 1 1 0\n"


@pytest.fixture
def layout_of(tmp_path):
    def read(text):
        (tmp_path / "maze.cfg").write_text(text)
        return read_layout(tmp_path / "maze.cfg")

    return read


def coast(layout, state, steps):
    state = np.array(state)
    for _ in range(steps):
        state = step(layout, state, 0)[0]
    return state


def test_a_pushed_ball_coasts_as_far_as_the_geometric_series_says(layout_of):
    layout = layout_of(ROOM)
    state, reward, done = step(layout, at_rest(layout.start), 1)
    assert (reward, done, step(layout, state, 0)[1]) == (-5, False, -1)
    travelled = 0.02 * 0.2 * (1 - 0.995**100) / (1 - 0.995)
    assert coast(layout, state, 99) == pytest.approx([0.1 + travelled, 0.5, 0.2 * 0.995**100, 0])
    assert step(layout, np.array([0.85, 0.9, 1, 0]), 0)[1:] == (10_000, True)


def test_a_slanted_wall_mirrors_the_path(layout_of):
    state = coast(layout_of(ROOM + "polygon 0.3 0.3 0.7 0.7 0.7 0.3"), [0.3, 0.5, 1, 0], 20)
    contact, travelled = 0.5 - 0.02 * np.sqrt(2), 0.02 * (1 - 0.995**20) / (1 - 0.995)
    assert state[:2] == pytest.approx([contact, 0.5 + travelled - (contact - 0.3)], abs=0.002)
    assert state[2:] == pytest.approx([0, 0.995**20])


def test_a_corner_struck_at_half_a_radius_turns_the_ball_by_120_degrees(layout_of):
    state = coast(layout_of(ROOM + "polygon 0.5 0.5 0.7 0.4 0.5 0.3"), [0.45, 0.51, 0.2, 0], 15)
    assert np.degrees(np.arctan2(state[3], state[2])) == pytest.approx(120, abs=1)


@needs_data
def test_the_ball_never_enters_a_wall():
    layout, rng = read_layout(LAYOUTS / "pinball_hard_single.cfg"), np.random.default_rng(0)
    states = [at_rest(layout.start)]
    for action in rng.integers(5, size=1000).repeat(10):
        states.append(step(layout, states[-1], action)[0])
    around = 0.95 * layout.ball_radius * np.exp(2j * np.pi * np.arange(12) / 12)
    rims = (np.array(states)[:, None, :2] + np.column_stack([around.real, around.imag])).reshape(-1, 2)
    assert np.ptp(rims, axis=0).min() > 0.3
    assert not any(Outline(polygon).contains_points(rims).any() for polygon in layout.polygons)


def test_replay_alone_teaches_the_learner_the_way(layout_of):
    layout, rng = layout_of(ROOM), np.random.default_rng(0)
    shown = Demonstrator(layout).pair(rng)[0]
    fresh, taught = (Sarsa(Skills(layout), Settings(0.001, 0.95, 0.999, 4), rng) for _ in range(2))
    for _ in range(30):
        taught.replay(shown)
    assert fresh.episode(shown.states[0]) < 9000 < taught.episode(shown.states[0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROOM + "polgon 0 0", "line 5: unknown keyword 'polgon'; did you mean 'polygon'"),
        (ROOM + "polygon 0 0 1 1", "3 corners or more"),
        (ROOM + "start 0.1", r"line 5: start: expected shape \(2\)"),
        (ROOM + "ball 0", "no radius of 0"),
        (ROOM.replace("ball 0.02", ""), "begins with 'ball'"),
        (ROOM + "polygon 0.5 0 0.5 1 0.6 1 0.6 0", "no way from its start"),
        (ROOM + "ball 0.9", "no way from its start"),
        (ROOM + "target 0.1 0.5 0.04", "starts in its target"),
    ],
)
def test_a_bad_layout_is_refused(layout_of, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        Demonstrator(layout_of(text))


@needs_data
def test_the_example_solves_the_hard_maze_learns_faster_with_options_and_draws_it(tmp_path):
    command = [sys.executable, EXAMPLES / "pinball", LAYOUTS / "pinball_hard_single.cfg", "--plot", "pinball.png"]
    done = subprocess.run([*command, "--seeds", "2", "--episodes", "6"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    first, second = (chain.split(" > ") for chain in re.findall(r"skills (.*)", done.stdout))
    assert first[0] != second[0]
    assert first[-1] == second[-1]
    assert int(re.search(r"solve (\d+)%", done.stdout)[1]) >= 80
    returns = dict(re.findall(r"^(\D+?) +(-?\d+) \+-", done.stdout.replace(",", ""), re.MULTILINE))
    assert int(returns["no options"]) < 0 < int(returns["with options"])
    assert imread(tmp_path / "pinball.png").std() > 0.1

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.labels import Mark
from showhand.model.pose import Pose
from showhand.model.trajectory import Trajectory
from showhand.segmentation import Abstraction, Trace, skill_graph, skill_tree, subsets, value_of
from showhand.segmentation.abstractions import fourier
from tests.segmentation.strokes import visits

AXES = [Abstraction(axis, (axis,)) for axis in "xyz"]
LEFT = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1), (0, 1, 1)]
BELOW = [(0, 1, -1), (0, 1, 0), (1, 1, 0), (1, 1, 1), (0, 1, 1)]
ELSEWHERE = [(1, 0, 0), (1, 1, 0), (1, 1, 1), (1, 0, 1)]


def walk(corners, steps=100, seed=0, **more):
    states = np.vstack([np.linspace(a, b, steps, endpoint=False) for a, b in pairwise(corners)])
    return Trace(tuple("xyz"), states + np.random.default_rng(seed).normal(0, 0.004, states.shape), **more)


def nodes(graph):
    return [[link.node for link in chain.links] for chain in graph.chains]


def names(graph):
    return [[graph.nodes[node].abstraction.name for node in chain] for chain in nodes(graph)]


def test_the_fourier_basis_has_each_frequency_once():
    points = np.random.default_rng(0).random((1, 3))
    frequencies = [np.array(c) for c in product(range(4), repeat=3) if sum(c) <= 3]
    expected = [np.cos(np.pi * points[0] @ c) / max(np.linalg.norm(c), 1) for c in frequencies]
    assert sorted(fourier(points, 3)[0]) == pytest.approx(sorted(expected))
    assert Abstraction("all", tuple("xyz")).terms == len(expected)


@pytest.mark.parametrize(("steps", "cost", "prize"), [(100, None, 0), (40, 1e-3, 0), (2000, 5, 1e6)])
def test_each_leg_gets_its_own_abstraction_and_shared_endings_merge_at_any_step_and_reward(steps, cost, prize):
    rewards = cost and np.append(np.full(4 * steps - 1, -cost), prize - cost)
    tree = skill_tree([walk(way, steps, seed, rewards=rewards) for seed, way in enumerate((LEFT, BELOW))], AXES)
    assert names(tree) == [list("xyzx"), list("zxzx")]
    assert nodes(tree) == [[0, 1, 2, 3], [4, 5, 2, 3]]
    for chain in tree.chains:
        assert [link.end / steps for link in chain.links] == pytest.approx([1, 2, 3, 4], abs=0.1)
        assert all(0.9 < link.confidence <= 1 for link in chain.links)


def test_a_skills_value_is_the_discounted_cost_still_to_pay():
    tree = skill_tree([walk(LEFT)], AXES, discount=0.995)
    steps_left = np.array([80, 50, 20])
    found = value_of(tree.nodes[1], 1 - steps_left[:, None] / 100)
    assert found == pytest.approx(-(1 - 0.995**steps_left) / 0.005, abs=6)


def test_skills_merge_across_goals_only_in_a_graph():
    traces = [walk(LEFT), walk(ELSEWHERE, seed=1)]
    assert nodes(skill_tree(traces, AXES, skill_steps=100)) == [[0, 1, 2, 3], [4, 5, 6]]
    graph = skill_tree(traces, AXES, one_goal=False, skill_steps=100)
    assert nodes(graph) == [[0, 1, 2, 3], [1, 2, 4]]
    assert graph.edges == {(0, 1): 1, (1, 2): 2, (2, 3): 1, (2, 4): 1}


def test_a_traces_marks_are_kept():
    (chain,) = skill_tree([walk(LEFT, marks=(47, 333))], AXES).chains
    assert {47, 333} <= {link.start for link in chain.links if link.confidence == 1}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: skill_tree([]), "at least one trace"),
        (lambda: skill_tree([walk(LEFT)], [Abstraction("a", ("xx",))]), "unknown feature 'xx'"),
        (lambda: skill_tree([walk(LEFT)], discount=np.nan), "discount"),
        (lambda: skill_tree([walk(LEFT), Trace(("x",), np.ones((3, 1)))]), "same features"),
        (lambda: walk(LEFT, marks=(400,)), "marks: expected steps from 0 to 399"),
        (lambda: walk(LEFT, rewards=np.ones(3)), "rewards: expected shape"),
        (lambda: Abstraction("a", tuple("abcdefgh"), 5), "at most 300 Fourier terms"),
        (lambda: subsets([str(k) for k in range(60)], 30), "give a library"),
        (lambda: skill_graph([]), "at least one demonstration"),
        (lambda: skill_graph([visits("a")], [Abstraction("a", ("d.x",))]), "unknown feature 'd.x'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(make, cause):
    with pytest.raises(InvalidInput, match=cause):
        make()


@pytest.mark.parametrize("seed", range(4))
def test_work_at_an_object_merges_wherever_it_stands_and_whatever_comes_next(seed):
    graph = skill_graph([visits(order, seed=10 * seed + k) for k, order in enumerate(("ab", "cab", "ac"))])
    downs = [chain[1::3] for chain in nodes(graph)]
    a, b, c = downs[0][0], downs[0][1], downs[1][0]
    assert downs == [[a, b], [c, a, b], [a, c]]
    assert [graph.nodes[node].abstraction.features[0].split(".")[0] for node in (a, b, c)] == list("abc")
    assert graph.nodes[a].goal[-1] == pytest.approx(0.02, abs=0.005)
    assert len(graph.nodes) <= 9


def test_the_graph_is_the_same_in_millimetres_and_at_another_rate():
    def in_millimetres(shown):
        objects = {name: Pose(1000 * each.position, each.quat_xyzw) for name, each in shown.trajectory.objects.items()}
        return Demonstration("", Trajectory(shown.trajectory.times, 1000 * shown.trajectory.positions, objects=objects))

    expected = nodes(skill_graph([visits("ab"), visits("ba", seed=1)]))
    assert nodes(skill_graph(map(in_millimetres, [visits("ab", rate=200), visits("ba", seed=1, rate=15)]))) == expected


def test_a_given_library_is_used_and_marks_are_kept():
    shown = replace(visits("a"), marks=(Mark(0.7),))
    graph = skill_graph([shown], [Abstraction("height over b", ("b.z",)), Abstraction("floor", ("x", "y"))])
    assert names(graph) == [["floor", "floor", "height over b", "height over b"]]
    assert graph.chains[0].links[1].start == 0.7


def test_rests_and_objects_never_seen_are_left_out():
    moving = visits("a").trajectory.following(["ghost"])
    graph = skill_graph(
        [Demonstration("still", Trajectory(np.arange(9.0), np.ones((9, 3)))), Demonstration("", moving)]
    )
    assert [len(chain.links) for chain in graph.chains] == [0, 3]
    assert not any("ghost" in node.abstraction.name for node in graph.nodes)

import json
import select
import signal
from dataclasses import replace
from queue import SimpleQueue
from xml.etree import ElementTree

import numpy as np
import pytest

from showhand.client import Mark, connect
from showhand.model.errors import InvalidInput, NotFound
from showhand.model.trajectory import Trajectory
from showhand.segmentation import Abstraction, Trace, segment, skill_graph, skill_tree
from tests.segmentation.strokes import scooping, visits


def test_a_stored_demonstration_is_cut_as_in_process_and_keeps_its_marks(lab):
    shown = replace(visits("abc", rate=2000), marks=(Mark(0.61, "look"),))
    assert len(list(shown.trajectory.chunks())) > 1
    assert lab.segment(lab.add(shown)[0].id) == segment(shown.trajectory, [0.61])


def test_graphs_and_trees_come_back_as_in_process(lab):
    shown = [visits("ab", rate=2000), visits("ba", seed=1)]
    assert lab.skill_graph(lab.add(shown[0])[0].id, shown[1]).chains == skill_graph(shown).chains
    with pytest.raises(NotFound, match="nothing"):
        lab.skill_graph(shown[1], "nothing")
    traces = [Trace(tuple("xyz"), each.trajectory.positions[::5], marks=(3,)) for each in shown]
    arguments, options = (traces, [Abstraction("z", ("z",), 2)]), {"one_goal": False, "discount": 0.99}
    served, local = lab.segmentation.skill_tree(*arguments, **options), skill_tree(*arguments, **options)
    assert served.chains == local.chains
    assert [node.weights.tolist() for node in served.nodes] == [node.weights.tolist() for node in local.nodes]


def test_cuts_come_while_the_recording_is_still_open(lab):
    recording, parts = scooping(0, rounds=1)[0], SimpleQueue()
    parts.put(recording[:150])
    revisions = lab.segmentation.segment_live(iter(parts.get, None))
    cuts = next(revisions).cuts
    assert len(cuts) >= 2
    for rest in (Mark(7.5), recording[150:], None):
        parts.put(rest)
    for revision in revisions:
        cuts = revision.applied_to(cuts)
    assert cuts == segment(recording, [7.5])


def test_a_fault_on_either_side_of_a_live_stream_reaches_the_caller(lab):
    def unplugged():
        yield Trajectory(np.arange(3.0))
        raise OSError("unplugged")

    with pytest.raises(OSError, match="unplugged"):
        list(lab.segmentation.segment_live(unplugged()))
    with pytest.raises(InvalidInput, match="same channels"):
        list(lab.segmentation.segment_live([Trajectory(np.arange(3.0)), visits("a").trajectory[100:]]))


def test_the_commands_follow_the_arm_and_draw_a_graph(showhand):
    _, address = showhand.up("--driver", "kinematic", "--real-time")
    following = showhand.start("segment", "--live", "--json")
    assert "Following" in following.stderr.readline()
    with connect(address, home=showhand.home) as lab, lab.arm() as arm:
        start = lab.gateway.state().joints
        while not select.select([following.stderr], [], [], 0)[0]:
            arm.move_to_joints(start + 0.1)
            arm.move_to_joints(start)
    following.send_signal(signal.SIGINT)
    assert json.loads(following.communicate()[0])["cuts"]
    assert following.returncode == 0

    hostile = "$\\oops$ <b>"
    with connect(address, home=showhand.home) as lab:
        lab.add(replace(visits("ab"), name=hostile), visits("ba", seed=1))
    graph = showhand.json("graph", hostile, "ba", "--plot", "graph.svg")
    assert [chain["name"] for chain in graph["chains"]] == [hostile, "ba"]
    assert sum(node["uses"] for node in graph["nodes"]) == 12 > len(graph["nodes"])
    assert ElementTree.parse(showhand.folder / "graph.svg").getroot().tag.endswith("svg")

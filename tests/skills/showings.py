"""Recordings of scooping and carrying that are made of plain strokes, and so cost no simulation."""

from dataclasses import replace
from itertools import pairwise

from showhand.model.demonstration import Demonstration
from showhand.model.world import World
from showhand.predicates import replay
from tests.factories import SCOOP, block, jar, mark, scene, strokes

OPEN, SHUT = 0.08, 0.04
PANTRY = scene(jar("bag", 0.45, 0.2, rice=45), jar("tin", 0.25, 0.42, beans=45), jar("pan", 0.45, -0.2), tool=SCOOP)
BENCH = scene(block("a", 0.5, -0.25), block("b", 0.5, 0.05), mark("x", 0.45, 0.3))


def scoop(name, lowest=0.03):
    x, y, _ = PANTRY[name].pose_in_world.position
    return [(x, y, z, 0, 0) for z in (0.2, lowest, 0.2)]


def pour():
    return [(0.45, -0.2, z, pitch, 0) for z, pitch in ((0.2, 0), (0.15, 65), (0.2, 0))]


def grip(x, y, before, after, lowest=0.02):
    return [(x, y, 0.15, 0, before), (x, y, lowest, 0, before), (x, y, lowest, 0, after), (x, y, 0.15, 0, after)]


def take(x=0.5, y=-0.25):
    return grip(x, y, OPEN, SHUT)


def put(x=0.45, y=0.3):
    return grip(x, y, SHUT, OPEN)


def shown(setting, *stops, name="shown"):
    return Demonstration(name, strokes(*stops), setting and World(setting))


def cut_up(whole, *seconds):
    """As if the recorder had been stopped and started again at these times."""
    firsts = [0, *(round(30 * second) for second in seconds), len(whole.trajectory)]
    worlds = whole.start and replay(whole.start, whole.trajectory, firsts[:-1])[1]
    return [
        replace(whole, name=f"piece {k}", trajectory=whole.trajectory[a:b], start=worlds and worlds[a])
        for k, (a, b) in enumerate(pairwise(firsts))
    ]

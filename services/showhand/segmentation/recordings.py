"""CST on an arm's recordings. They hold no reward, so each segment is taken to pay for the way that it has left."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from showhand.model.arrays import Array, lengths
from showhand.model.demonstration import Demonstration
from showhand.model.errors import InvalidInput
from showhand.model.skill_graph import Abstraction, Link, SkillGraph
from showhand.segmentation.abstractions import Basis, check_library
from showhand.segmentation.cuts import read
from showhand.segmentation.frames import Frames, features_of, frame_of, is_length, library_for
from showhand.segmentation.merging import MAX_SEGMENTS, Explanation, Piece, graph_of
from showhand.segmentation.regression import Prior, returns_of
from showhand.segmentation.series import weighted_quantile
from showhand.segmentation.velocity import STILL

_POINTS = 12
"""Spread evenly along each segment's way, so that neither its pace nor the sample rate counts."""
_PRIOR = Prior(u=30 * 0.05**2, v=30.0, delta=1000.0)
"""Returns are in typical strokes, and stray from the value function by about 0.05 of one."""
_STROKE_ANGLE = 2.5
"""Radians of turning that count as a typical stroke."""
_BOX = 2.0
"""The least side of a basis's box, in typical strokes."""
_NEAREST = 3
"""How many objects a segment may be about. None of them is over twice as far from its end as the nearest."""
_PER_FEATURE, _AWAY, _UNSEEN = -2.0, -16.0, -40.0
"""An abstraction's log prior falls with its features, the square of the strokes between its object and the segment's
end, and the square of the share of the way that it does not see."""
_WORLD_AWAY = 0.7
"""The world's frame is as likely as that of an object this far away."""


@dataclass(frozen=True, eq=False)
class _Segment:
    demonstration: int
    link: Link
    mode: str
    features: dict[str, Array]


def skill_graph(
    demonstrations: Iterable[Demonstration], library: Sequence[Abstraction] = (), *, seed: int = 0
) -> SkillGraph:
    """Cuts each demonstration as `segment` does, at its marks too, and merges the segments that are one skill.

    The default library is built from the objects' frames. Rests are no skills, and are left out.
    """
    segments: list[_Segment] = []
    count = 0
    for count, demonstration in enumerate(demonstrations, 1):
        segments += _segments(count - 1, demonstration, seed)
        if len(segments) > MAX_SEGMENTS:
            raise InvalidInput(f"one graph may hold {MAX_SEGMENTS:,} segments; these demonstrations have more")
    if not count:
        raise InvalidInput("give at least one demonstration")
    if not segments:
        return graph_of([], count)
    names = list(dict.fromkeys(name for each in segments for name in each.features))
    if library:
        check_library(library, names)
    stroke = _typical_stroke(segments)
    bases = _bases(library or library_for(names), segments, stroke)
    return graph_of((_piece(each, bases, stroke, bool(library)) for each in segments), count)


def _segments(index: int, demonstration: Demonstration, seed: int) -> Iterator[_Segment]:
    trajectory, frames = demonstration.trajectory, Frames(demonstration)
    reading = read(trajectory, [mark.time for mark in demonstration.marks], seed)
    motion, elapsed = reading.motion, trajectory.times - trajectory.times[0]
    edges = [(0.0, 1.0), *((cut.time, cut.confidence) for cut in reading.cuts), (trajectory.duration, 1.0)]
    for (start, confidence), (end, _) in pairwise(edges):
        steps = slice(np.searchsorted(motion.times, start), np.searchsorted(motion.times, end) + 1)
        speed = motion.speed[steps]
        if len(speed) < 2 or speed.mean() < 2 * STILL:
            continue
        way = np.cumsum(speed + STILL / 100)
        times = np.interp(np.linspace(way[0], way[-1], _POINTS), way, motion.times[steps])
        samples = np.minimum(np.searchsorted(elapsed, times), len(elapsed) - 1)
        states = {"holding": reading.closed[samples], "in contact": reading.evidence.in_contact[steps]}
        states["rhythmic"] = reading.evidence.in_rhythm[steps]
        mode = ", ".join(name for name, held in states.items() if held.mean() > 0.5)
        # An object stays where the segment found it: in the frame of one that is carried, the tool would never move.
        features = features_of(demonstration, samples, frames.at(int(samples[0])))
        if "rhythmic" in mode:  # it goes nowhere, so it is known by its place
            features = {name: np.full(_POINTS, values.mean()) for name, values in features.items()}
        yield _Segment(index, Link(start, end, confidence, 0), mode, features)


def _typical_stroke(segments: Sequence[_Segment]) -> float:
    """Its length, in the unit of the positions."""
    paths = [np.column_stack([each.features[axis] for axis in "xyz"]) for each in segments if "x" in each.features]
    ways = np.array([lengths(np.diff(path, axis=0)).sum() for path in paths])
    return weighted_quantile(ways, 0.5, ways) if ways.any() else 1.0


def _bases(library: Sequence[Abstraction], segments: Sequence[_Segment], stroke: float) -> list[Basis]:
    seen = defaultdict(list)
    for each in segments:
        for name, values in each.features.items():
            seen[name].append(values)
    boxes = {}
    for name, paths in seen.items():
        middle, side = 0.0, _BOX * _unit(name, stroke)
        if not frame_of(name):  # an object's frame is only for what happens near it
            middle, side = (np.min(paths) + np.max(paths)) / 2, max(np.ptp(paths), side)
        boxes[name] = (0.0, side) if name.endswith(".radius") else (middle - side / 2, middle + side / 2)
    return [Basis(each, *np.array([boxes[name] for name in each.features]).T) for each in library]


def _piece(segment: _Segment, bases: Sequence[Basis], stroke: float, given: bool) -> Piece:
    features = segment.features

    def steps(names: Iterable[str]) -> Array:
        return lengths(np.diff([features[name] / _unit(name, stroke) for name in names]).T)

    way = steps(name for name in features if not frame_of(name))
    returns = returns_of(-np.append(way, 0)[:, None], 1.0)
    objects = filter(None, dict.fromkeys(map(frame_of, features)))
    away = {name: math.hypot(features[f"{name}.radius"][-1], features[f"{name}.z"][-1]) / stroke for name in objects}
    nearest = sorted(away, key=away.__getitem__)[: None if given else _NEAREST]
    nearest = [name for name in nearest if given or away[name] < 2 * away[nearest[0]] + 0.1]
    explanations = {}
    for basis in bases:
        names = basis.abstraction.features
        frames = set(map(frame_of, names)) - {""}
        if frames <= set(nearest) and features.keys() >= set(names):
            distance = min((away[name] for name in frames), default=_WORLD_AWAY)
            distance = min(distance, _WORLD_AWAY) if given else distance
            unseen = max(0.0, 1 - steps(names).sum() / way.sum()) if way.any() else 0.0
            log_prior = _PER_FEATURE * len(names) + _AWAY * distance**2 + _UNSEEN * unseen**2
            explanations[basis] = Explanation.of(
                basis, np.column_stack([features[n] for n in names]), returns, log_prior
            )
    if not explanations:
        raise InvalidInput(
            f"demonstration {segment.demonstration + 1} lacks a feature of every abstraction in the library"
        )
    return Piece(((segment.demonstration, segment.link),), explanations, _PRIOR, segment.mode)


def _unit(feature: str, stroke: float) -> float:
    return stroke if is_length(feature) else _STROKE_ANGLE

"""How near the cuts fall to those that people labelled, beside ruptures."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import comb

import numpy as np
import ruptures
import ruptures_rs

from benchmarks.figures import Figure
from benchmarks.labelled import Labelled, f1, grating, hand_pick_place, matches, mean_f1, peeling
from showhand.model import quaternions
from showhand.model.arrays import Array, resample
from showhand.model.demonstration import Demonstration
from showhand.model.trajectory import Trajectory
from showhand.segmentation import segment, skill_graph
from showhand.segmentation.cuts import read
from showhand.segmentation.evidence import Weighing

_PEER_HZ = 20
_PENALTIES = np.geomspace(0.1, 1000, 25)
_SAME_DESTINATION = {"approach_forward": "move_obj_shelf", "approach_right": "move_obj_table"}
"""The hand goes to the shelf and to the table both with the box and without, and nothing recorded tells which."""


def figures() -> Iterator[Figure]:
    sets = {"hand_pick_place": (list(hand_pick_place()), 0.85), "peeling": (list(peeling()), 0.60)}
    for name, (recordings, target) in sets.items():
        ours = mean_f1(_times, recordings)
        yield Figure(f"{name}: boundary F1", ours, at_least=target)
        yield Figure(f"{name}: constants chosen without the subject", _held_out(recordings), at_least=target)
        theirs, setting = _ruptures_at_its_best(recordings)
        yield Figure(f"{name}: ruptures, {setting}", theirs)
        yield Figure(f"{name}: F1 above ruptures'", ours - theirs, at_least=0)
    hand, peeled = (recordings for recordings, _ in sets.values())
    yield Figure("peeling: without the force", mean_f1(lambda each: _times(replace(each, wrench=None)), peeled))
    slowed = mean_f1(lambda each: [time / 3 for time in _times(replace(each, times=3 * each.times))], hand)
    yield Figure("hand_pick_place: played three times slower", slowed)
    grated = list(grating())
    yield Figure("grating: boundary F1", mean_f1(_times, grated))
    yield Figure(
        "grating: cuts in a recording (2 labelled)", float(np.mean([len(_times(e.trajectory)) for e in grated]))
    )
    yield from _confidences([*hand, *peeled])
    yield from _graph(hand)


def _times(trajectory: Trajectory, weighing: Weighing | None = None) -> list[float]:
    return [cut.time for cut in read(trajectory, weighing=weighing).cuts]


def _held_out(recordings: Sequence[Labelled]) -> float:
    """Each group is scored with the constants that do best on the others. Where several tie, it gets their mean."""
    grid = product((0.2, 0.27, 0.34, 0.4), (0.05, 0.075, 0.1), (-20.0, -35.0, -50.0), (3.0, 8.0, 15.0))
    scores = np.array([[f1(_times(each.trajectory, Weighing(*point)), each) for each in recordings] for point in grid])
    groups = np.array([each.group for each in recordings])
    others = np.column_stack([scores[:, groups != own].mean(axis=1) for own in groups])
    return float(np.mean(scores, axis=0, where=others >= others.max(axis=0) - 1e-9).mean())


def _ruptures_at_its_best(recordings: Sequence[Labelled]) -> tuple[float, str]:
    """The search is run with ruptures-rs, which gives the same cuts faster, and the winner again with ruptures."""
    signals = [_signals(each.trajectory) for each in recordings]

    def scores(library: object, signal: str, cost: str, penalties: Iterable[float]) -> Array:
        pelt = library.Pelt  # type: ignore[attr-defined]
        fitted = [pelt(model=cost, min_size=4, jump=1).fit(each[signal]) for each in signals]
        pairs = list(zip(fitted, recordings, strict=True))
        return np.array(
            [np.mean([f1([k / _PEER_HZ for k in fit.predict(pen)[:-1]], r) for fit, r in pairs]) for pen in penalties]
        )

    tried = {
        pair: scores(ruptures_rs, *pair, _PENALTIES) for pair in product(signals[0], ("l2", "rbf", "normal", "clinear"))
    }
    signal, cost = max(tried, key=lambda pair: tried[pair].max())
    return float(scores(ruptures, signal, cost, [_PENALTIES[tried[signal, cost].argmax()]])[0]), f"{cost} on {signal}"


def _signals(trajectory: Trajectory) -> dict[str, Array]:
    """Each with unit variance."""
    assert trajectory.positions is not None
    times = np.arange(trajectory.times[0], trajectory.times[-1], 1 / _PEER_HZ)
    position = resample(times, trajectory.times, trajectory.positions)
    velocity = np.gradient(position, axis=0)
    found = {"position": position, "velocity": velocity, "speed": np.linalg.norm(velocity, axis=1, keepdims=True)}
    if trajectory.wrench is not None and trajectory.quats_xyzw is not None:
        found["force"] = resample(times, trajectory.times, trajectory.wrench[:, :3])
        others = resample(
            times, trajectory.times, np.hstack([quaternions.continuous(trajectory.quats_xyzw), trajectory.wrench])
        )
        found["all"] = np.hstack([position / position.std(axis=0), others / others.std(axis=0)])
    return {name: (rows - rows.mean(axis=0)) / np.sqrt(rows.var(axis=0).mean()) for name, rows in found.items()}


def _confidences(recordings: Sequence[Labelled]) -> Iterator[Figure]:
    cuts = [
        (c.confidence, matches([c.time], r.boundaries, r.tolerance)) for r in recordings for c in segment(r.trajectory)
    ]
    confidence, right = np.array(cuts).T
    for name, chosen in (("0.95 or more", confidence >= 0.95), ("under 0.95", confidence < 0.95)):
        yield Figure(f"share at a boundary, of {chosen.sum()} cuts of confidence {name}", float(right[chosen].mean()))


def _graph(hand: Sequence[Labelled]) -> Iterator[Figure]:
    graph = skill_graph(Demonstration(each.group, each.trajectory) for each in hand)
    pairs = [
        (link.node, label.removesuffix("_part"))
        for each, chain in zip(hand, graph.chains, strict=True)
        for link in chain.links
        for label in [name for start, end, name in each.names if start <= (link.start + link.end) / 2 < end][:1]
    ]
    yield Figure(f"skills in the graph of {len(pairs)} hand segments", len(graph.nodes))
    yield Figure("  adjusted Rand index against their labels", _adjusted_rand(pairs))
    yield Figure("  against their destinations", _adjusted_rand([(n, _SAME_DESTINATION.get(a, a)) for n, a in pairs]))


def _adjusted_rand(pairs: Sequence[tuple[Hashable, Hashable]]) -> float:
    both, ours, theirs = (
        sum(comb(n, 2) for n in Counter(each).values()) for each in (pairs, *zip(*pairs, strict=True))
    )
    by_chance = ours * theirs / comb(len(pairs), 2)
    return (both - by_chance) / ((ours + theirs) / 2 - by_chance)

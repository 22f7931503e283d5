"""How long cutting takes, beside ruptures, and how its time and memory grow."""

import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import ruptures
import ruptures_rs

from benchmarks.figures import Figure
from benchmarks.labelled import hand_pick_place, matches
from benchmarks.labs import fresh_lab
from showhand.model.arrays import Array, minimum_jerk
from showhand.model.cuts import Cut
from showhand.model.demonstration import Demonstration
from showhand.model.trajectory import Trajectory
from showhand.segmentation import LiveCutter, segment, skill_graph
from showhand.segmentation.changepoints import Filter, Models
from showhand.segmentation.regression import Prior

_SAMPLES, _COLUMNS, _MEAN_LENGTH, _NOISE = 20_000, 7, 200, 0.5
_PENALTY = 100 * _NOISE**2


def figures(quick: bool) -> Iterator[Figure]:
    yield from _beside_peers()
    yield from _growth()
    yield from _whole(quick)
    yield from _live()


def _seconds(work: Callable[[], object], repeat: int = 5) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def _megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _pieces(seed: int, terms: int) -> tuple[Array, list[int]]:
    """Noisy levels, or lines if there are two terms, and where they change."""
    rng = np.random.default_rng(seed)
    edges = np.cumsum([0, *rng.integers(_MEAN_LENGTH // 2, 3 * _MEAN_LENGTH // 2, 2 * _SAMPLES // _MEAN_LENGTH)])
    piece = np.searchsorted(edges, np.arange(_SAMPLES), "right") - 1
    levels, slopes = rng.normal(size=(2, len(edges), _COLUMNS))
    trend = (terms - 1) * slopes[piece] * ((np.arange(_SAMPLES) - edges[piece]) / _MEAN_LENGTH)[:, None]
    return levels[piece] + trend + rng.normal(0, _NOISE, (_SAMPLES, _COLUMNS)), edges[1 : piece[-1] + 1].tolist()


def _filtered(terms: int, parts: Iterator[Array]) -> list[int]:
    search = Filter(Models(Prior(10 * _NOISE**2, 10.0, 4.0), _MEAN_LENGTH, relative=True), [terms], _COLUMNS)
    for k, part in enumerate(parts):
        ramp = np.column_stack([np.ones(len(part)), (k * len(part) + np.arange(len(part))) / _MEAN_LENGTH])
        search.push(ramp[:, :terms], part, np.zeros(len(part)))
    return [stretch.start for stretch in search.stretches()[1:]]


class _Lines(ruptures.base.BaseCost):  # type: ignore[misc]
    """The linear cost of ruptures takes one column. This is the same for several, from running sums."""

    model, min_size = "lines", 3

    def fit(self, signal: Array) -> "_Lines":
        self.signal, steps = signal, np.arange(len(signal))[:, None]
        padded = (np.vstack([0 * each[:1], each]) for each in (signal, steps * signal, signal**2))
        self._sums, self._moments, squares = (np.cumsum(each, axis=0) for each in padded)
        self._squares = squares.sum(axis=1)
        return self

    def error(self, start: int, end: int) -> float:
        n, sums = end - start, self._sums[end] - self._sums[start]
        slopes = self._moments[end] - self._moments[start] - (start + end - 1) / 2 * sums
        return float(self._squares[end] - self._squares[start] - sums @ sums / n - 12 * slopes @ slopes / (n**3 - n))


def _beside_peers() -> Iterator[Figure]:
    peers = {
        ("lines", 2): {"ruptures PELT, jump 5": partial(ruptures.Pelt, custom_cost=_Lines(), jump=5)},
        ("levels", 1): {
            "ruptures PELT, jump 5": partial(ruptures.Pelt, "l2", jump=5),
            "ruptures KernelCPD": partial(ruptures.KernelCPD, "linear"),
            "ruptures-rs PELT, jump 1": partial(ruptures_rs.Pelt, "l2", jump=1),
            "ruptures-rs PELT, jump 5": partial(ruptures_rs.Pelt, "l2", jump=5),
        },
    }
    for (model, terms), detectors in peers.items():
        signal, changes = _pieces(terms, terms)

        def scored(name: str, find: Callable[[], Sequence[int]], repeat: int, truth: list[int] = changes) -> Figure:
            cuts = find()
            return Figure(
                f"{name} (F1 {2 * matches(cuts, truth, 5) / (len(cuts) + len(truth)):.2f})", _seconds(find, repeat), "s"
            )

        yield (ours := scored(f"20,000 x 7, {model}: the filter", lambda: _filtered(terms, iter([signal])), 9))  # noqa: B023
        for name, detector in detectors.items():
            slow = name.startswith("ruptures PELT")
            theirs = scored(f"  {name}", lambda: detector().fit(signal).predict(pen=_PENALTY)[:-1], 1 if slow else 9)  # noqa: B023
            yield theirs
            yield Figure("    times faster than that", theirs.measured / ours.measured, at_least=20 if slow else None)


def _growth() -> Iterator[Figure]:
    """The samples come 20,000 at a time, as from a stream."""
    signals = [_pieces(seed, 2)[0] for seed in range(5)]

    def run(parts: int) -> object:
        return _filtered(2, (signals[k % len(signals)] for k in range(parts)))

    short, long = _seconds(partial(run, 1)), _seconds(partial(run, 100), 2)
    yield Figure("2,000,000 x 7, lines: the filter", long, "s")
    yield Figure("  time for a sample, over that at 20,000", long / 100 / short, at_most=1.25)
    for parts in (1, 100):
        peak = _megabytes(partial(run, parts))
        yield Figure(f"  peak memory at {parts * _SAMPLES:,}, the cuts included", peak, "MB", at_most=5)


def _strokes(samples: int, rate: int) -> Trajectory:
    """An arm's seven joints, which go somewhere new every 1.5 s."""
    stroke, phase = np.divmod(times := np.arange(samples) / rate, 1.5)
    poses, k = np.random.default_rng(samples).uniform(-1, 1, (int(stroke[-1]) + 2, 7)), stroke.astype(int)
    joints = poses[k] + minimum_jerk(phase / 1.5)[:, None] * (poses[k + 1] - poses[k])
    return Trajectory(times, joints=joints, joint_names=tuple("abcdefg"))


def _whole(quick: bool) -> Iterator[Figure]:
    """At 30 Hz no sample is averaged away, so the filter sees all of them."""
    with fresh_lab() as lab:
        for samples, rate in [(20_000, 30), (2_000_000, 1000), *[(2_000_000, 30)] * (not quick)]:
            arm, repeat = _strokes(samples, rate), 5 if samples < 10**6 else 1
            yield Figure(f"segment(), {samples:,} x 7 at {rate} Hz", _seconds(partial(segment, arm), repeat), "s")
            yield Figure("  over gRPC", _seconds(partial(lab.segment, arm), repeat), "s")
            yield Figure("  peak memory, beyond the recording's own", _megabytes(partial(segment, arm)), "MB")
        hands = [Demonstration("hand", each.trajectory) for each in hand_pick_place()]
        for shown in (hands, 10 * hands):
            yield Figure(f"skill_graph(), {len(shown)} hand recordings", _seconds(partial(skill_graph, shown), 2), "s")
            yield Figure("  over gRPC", _seconds(partial(lab.skill_graph, *shown), 2), "s")


def _live() -> Iterator[Figure]:
    """The hand recordings come a tenth of a second at a time. A cut that moves by under 0.2 s stays the same one."""
    delays, withdrawn = [], 0
    for each in hand_pick_place():
        cutter, told = LiveCutter(), list[tuple[float, float]]()
        cuts: tuple[Cut, ...] = ()
        for revision in filter(None, [*map(cutter.push, each.trajectory.chunks(6)), cutter.finish()]):
            cuts = revision.applied_to(cuts)
            told += [(cut.time, revision.until) for cut in cuts if all(abs(cut.time - at) >= 0.2 for at, _ in told)]
        delays += [min(when for at, when in told if abs(cut.time - at) < 0.2) - cut.time for cut in cuts]
        withdrawn += sum(all(abs(cut.time - at) >= 0.2 for cut in cuts) for at, _ in told)
    yield Figure("live: from a cut to its first report, median", float(np.median(delays)), "s")
    yield Figure("  95th percentile", float(np.quantile(delays, 0.95)), "s")
    yield Figure("  reports withdrawn, for each cut that stays", withdrawn / len(delays))
    for rate in (100, 1000):
        arm, cutter = _strokes(120 * rate, rate), LiveCutter()
        cutter.push(arm[: 110 * rate])
        started = time.perf_counter()
        for part in arm[110 * rate :].chunks(rate // 50):
            cutter.push(part)
        yield Figure(
            f"  share of a core, for a full window of 7 joints at {rate} Hz", (time.perf_counter() - started) / 10
        )

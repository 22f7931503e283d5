"""Finds the cycle in a motion that repeats, at a tempo that may wander."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from showhand.dmp._fitting import deviations, parameters, rows_of, weighed
from showhand.dmp._splines import bases, controls_for, dense, knots
from showhand.model.arrays import Array, resample, spans_of
from showhand.model.errors import InvalidInput
from showhand.model.primitive import Example, Primitive, checked_count, checked_positive

_FEWEST_CYCLES, _MOST_BEATS, _MOST_SAMPLES = 1.75, 100, 4000
_BEATS_TO_A_CYCLE = (1, 2, 3, 4)
"""The strongest frequency may be a harmonic, as in a figure of eight."""
_UNEXPLAINED = 0.35
"""The share of a motion's variance that may differ from cycle to cycle."""
_VARIANCE_ROWS = 25


@dataclass(frozen=True, eq=False)
class _Cycle:
    times: Array
    rows: Array
    phases: Array
    """Of each sample, in cycles."""
    terms: Array
    """The weight of each of `_waves`, for each column."""
    unexplained: float

    @property
    def plausible(self) -> bool:
        """Almost anything can be bent into two cycles, so few must be more alike, and none may stall or race."""
        even = np.linspace(self.times[0], self.times[-1], 50)
        tempo, cycles = np.diff(np.interp(even, self.times, self.phases)) * 49, self.phases[-1]
        steady = cycles >= _FEWEST_CYCLES and 0.5 * cycles < tempo.min() and tempo.max() < 1.6 * cycles
        return bool(steady and self.unexplained < _UNEXPLAINED * min(1, (cycles / 5) ** 2))


def fit_cycle(example: Example, n_weights: int, period: float | None) -> Primitive:
    if not isinstance(example, Example):
        raise InvalidInput(f"expected an Example, got {type(example).__name__}")
    d, count = example.positions.shape[1], checked_count(n_weights) + 2
    if n_weights < 8 or len(example.times) < 8:
        raise InvalidInput("a rhythm needs at least 8 weights and 8 samples")
    times, rows = example.times - example.times[0], rows_of(example)
    hint = None if period is None else checked_positive("period", period)
    best = None
    for cycle in _cycles(times, rows, d, hint, min((count - 3) // 4, 40)):
        # A longer cycle or a shorter stretch always fits a little better.
        if cycle.plausible and (not best or cycle.unexplained < min(0.4 * best.unexplained, best.unexplained - 0.01)):
            best = cycle
    if best is None:
        raise InvalidInput("found no rhythm: expected two or more like cycles, with three or more samples in each")
    terms = _without_creep(best)
    controls = controls_for(*(_waves(knots(count)[:, 1], len(terms), order) @ terms for order in range(3)))
    squares = deviations(best.rows, _waves(best.phases, len(terms)) @ terms, d) ** 2
    near = np.exp(20 * np.cos(2 * np.pi * (np.linspace(0, 1, _VARIANCE_ROWS)[:, None] - best.phases)))
    duration = float(np.polyfit(best.phases, best.times, 1)[0])
    variances = near @ squares / near.sum(axis=1, keepdims=True)
    return Primitive(**parameters(controls, duration, d), rhythmic=True, variances=variances, frame=example.frame)


def _cycles(times: Array, rows: Array, d: int, period: float | None, harmonics: int) -> Iterator[_Cycle]:
    """The readings of the motion that are worth trying, the plainest first."""
    even = np.linspace(0, times[-1], min(max(len(times), 256), 2**17))
    signal = resample(even, times, weighed(rows, d))
    signal -= np.polynomial.polynomial.polyval(even, np.polynomial.polynomial.polyfit(even, signal, 1)).T
    if np.abs(signal).max() <= 1e-10 * np.abs(rows).max():
        return
    signal = signal @ np.linalg.eigh(signal.T @ signal)[1][:, -4:]  # its main directions are enough to keep time by
    for beats in [times[-1] / period] if period else _strongest(signal, len(times)):
        if not 1 < beats <= len(times) / 3:
            continue
        passed, stretches = _followed(signal, beats, times / times[-1])
        for multiple, (first, last) in product((1,) if period else _BEATS_TO_A_CYCLE, stretches):
            used = first + np.flatnonzero(passed[first:last] < passed[first] + _MOST_BEATS)
            if len(used) < 8 or passed[used[-1]] - passed[first] < _FEWEST_CYCLES * multiple:
                continue
            block = -(-len(used) // _MOST_SAMPLES)
            blocks = used[: len(used) // block * block].reshape(-1, block)
            when, where, phases = (each[blocks].mean(axis=1) for each in (times, rows, passed / multiple))
            yield (cycle := _refined(when, where, d, phases - phases[0], harmonics))
            if cycle.plausible and cycle.unexplained < 0.01:
                return


def _followed(signal: Array, beats: float, at: Array) -> tuple[Array, list[tuple[int, int]]]:
    """How many beats have passed `at` these shares of the signal, and between which of them the rhythm may go on."""
    even, centre = np.linspace(0, 1, len(signal)), _slow(signal, beats).real
    # Shifting that frequency to zero and keeping what is slow leaves its amplitude and phase.
    envelopes = _slow((signal - centre) * np.exp(-2j * np.pi * beats * even)[:, None], beats)
    envelope = envelopes @ np.linalg.eigh(envelopes.conj().T @ envelopes)[1][:, -1]
    passed = np.interp(at, even, beats * even + np.unwrap(np.angle(envelope)) / (2 * np.pi))
    advances, strength = np.gradient(centre, even, axis=0) / beats, np.abs(envelope)
    in_place = np.linalg.norm(advances - np.median(advances, axis=0), axis=1) < 1.5 * np.median(strength)
    swinging = strength >= 0.6 * np.quantile(strength, 0.75)
    runs = even[spans_of(swinging & in_place) - np.array([0, 1])]
    stretches = []
    for first, last in [even[swinging][[0, -1]], *runs[np.argsort(runs[:, 0] - runs[:, 1])[:1]]]:
        # Where the rhythm starts or stops within the recording, its first and last moments are not yet it.
        first, last = first + (first > 0) * 0.3 / beats, last - (last < 1) * 0.3 / beats
        stretches.append((int(at.searchsorted(first)), int(at.searchsorted(last, "right"))))
    return passed, [(first, last) for first, last in dict.fromkeys(stretches) if first < last]


def _strongest(signal: Array, samples: int) -> list[float]:
    """The spectrum's highest peaks, in beats to the whole signal."""
    counts, window = np.arange(2 * len(signal) + 1) / 4, np.hanning(len(signal)) ** 0.5
    power = sum(np.abs(np.fft.rfft(column * window, 4 * len(signal))) ** 2 for column in signal.T)
    # Velocity's spectrum sees past the way to the work and back, but is levelled off before noise takes it over.
    power = np.asarray(power * counts**2 / (counts**2 + 9 + samples / 4))
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]) & (counts[1:-1] > 1.5))
    chosen: list[float] = []
    for beats in counts[peaks[np.argsort(-power[peaks])[:20]]]:
        if all(abs(np.log(beats / other)) > 0.3 for other in chosen):
            chosen.append(float(beats))
    return chosen[:3]


def _slow(signal: NDArray[Any], beats: float) -> NDArray[Any]:
    """A Gaussian mean over about one beat, which does not fade towards the ends."""
    kept = np.exp(-0.5 * (np.fft.fftfreq(2 * len(signal), 1 / len(signal)) / (0.3 * beats)) ** 2)
    columns = [np.fft.ifft(np.fft.fft(x, len(kept)) * kept)[: len(signal)] for x in (np.ones(len(signal)), *signal.T)]
    return np.asarray(np.column_stack(columns[1:]) / columns[0].real[:, None])


def _refined(times: Array, rows: Array, d: int, phases: Array, harmonics: int) -> _Cycle:
    """By turns, the cycle that fits the phases and the smooth phases that fit the cycle."""
    tempo = bases(3 + max(1, round(phases[-1])), (times - times[0]) / (times[-1] - times[0]))
    rough = np.diff(np.eye(tempo.shape[1]), 3, axis=0)
    trust, count, measured = np.ones(len(times)), 2 * harmonics + 2, weighed(rows, d)
    stiffness = np.diag(1e-7 * len(times) * np.append([0, 0], np.tile(np.arange(1, harmonics + 1), 2)) ** 4.0)
    line = np.column_stack([np.ones(len(times)), times - times[0]])
    for _ in range(6):
        steady = line @ np.linalg.lstsq(line, phases)[0]
        normal = tempo.T * trust @ tempo + 1e-3 * len(times) / len(rough) * rough.T @ rough
        phases = steady + tempo @ np.linalg.lstsq(normal, tempo.T * trust @ (phases - steady))[0]
        settled = phases - phases[0]
        waves = _waves(settled, count)
        normal = waves.T @ waves + stiffness
        terms = np.linalg.lstsq(normal, waves.T @ rows)[0]
        # An orientation comes back each cycle, while a position may advance.
        terms[0, d:], terms[1:, d:] = 0, np.linalg.lstsq(normal[1:, 1:], waves[:, 1:].T @ rows[:, d:])[0]
        misses, slopes = measured - weighed(waves @ terms, d), weighed(_waves(settled, count, 1) @ terms, d)
        speeds = (slopes**2).sum(axis=1) + 1e-300
        trust = speeds / speeds.mean()
        phases = settled + np.clip((misses * slopes).sum(axis=1) / speeds, -0.2, 0.2)
    varying = measured - line @ np.linalg.lstsq(line, measured)[0]
    return _Cycle(times, rows, settled, dense(terms), float((misses**2).sum() / (varying**2).sum()))


def _without_creep(cycle: _Cycle) -> Array:
    """Its terms, less any advance that is only a hand's wandering, which would add up over a long rollout."""
    terms, waves = cycle.terms.copy(), _waves(cycle.phases, len(cycle.terms))
    scatter, size = (cycle.rows - waves @ terms).std(axis=0), np.ptp(waves[:, 1:] @ terms[1:], axis=0).max()
    creep = terms[0] * (np.abs(terms[0]) * cycle.phases[-1] < np.maximum(8 * scatter, 0.1 * size))
    terms[:2] += np.outer([-1, cycle.phases.mean()], creep)
    return terms


def _waves(phases: Array, count: int, order: int = 0) -> Array:
    """(phases, count): the phase itself, a constant, and the harmonics; or their derivative of this order."""
    rates = 2j * np.pi * np.arange(1, count // 2)
    harmonics = rates**order * np.exp(np.outer(phases, rates))
    ramp = np.full(len(phases), order == 1) if order else phases
    return np.column_stack([ramp, np.full(len(phases), order == 0), harmonics.real, harmonics.imag])

"""Finds the cycle in a motion that repeats, at a tempo that may wander."""

from dataclasses import dataclass

import numpy as np

from showhand.dmp._fitting import deviations, parameters, rows_of, weighed
from showhand.dmp._splines import bases, controls_for, dense, knots
from showhand.model.arrays import Array, resample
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
    phases: Array
    """Of each sample, in cycles."""
    terms: Array
    """The weight of each of `_waves`, for each column."""
    unexplained: float


def fit_cycle(example: Example, n_weights: int, period: float | None) -> Primitive:
    d, count = example.positions.shape[1], checked_count(n_weights) + 2
    if n_weights < 8 or len(example.times) < 8:
        raise InvalidInput("a rhythm needs at least 8 weights and 8 samples")
    times, rows = example.times - example.times[0], rows_of(example)
    times, rows, beats = _beats(times, rows, d, period and checked_positive("period", period))
    best = None
    for multiple in _BEATS_TO_A_CYCLE if period is None else (1,):
        if beats[-1] / multiple >= _FEWEST_CYCLES:
            cycle = _refined(times, rows, d, beats / multiple, min((count - 3) // 4, 40))
            # A longer cycle always fits a little better.
            if best is None or cycle.unexplained < min(0.3 * best.unexplained, best.unexplained - 0.01):
                best = cycle
    if best is None or not best.unexplained < _UNEXPLAINED:
        raise InvalidInput("found no rhythm: expected two or more cycles that are alike")
    controls = controls_for(*(_waves(knots(count)[:, 1], len(best.terms), order) @ best.terms for order in range(3)))
    squares = deviations(rows, _waves(best.phases, len(best.terms)) @ best.terms, d) ** 2
    near = np.exp(20 * np.cos(2 * np.pi * (np.linspace(0, 1, _VARIANCE_ROWS)[:, None] - best.phases)))
    duration = float(np.polyfit(best.phases, times, 1)[0])
    variances = near @ squares / near.sum(axis=1, keepdims=True)
    return Primitive(**parameters(controls, duration, d), rhythmic=True, variances=variances)


def _beats(times: Array, rows: Array, d: int, period: float | None) -> tuple[Array, Array, Array]:
    """The samples in which the rhythm goes on, and how many beats of its strongest frequency have passed at each."""
    even = np.linspace(0, times[-1], min(max(len(times), 256), 2**18))
    signal = resample(even, times, weighed(rows, d))
    signal -= np.polynomial.polynomial.polyval(even, np.polynomial.polynomial.polyfit(even, signal, 1)).T
    if np.abs(signal).max() <= 1e-10 * np.abs(rows).max():
        raise InvalidInput("found no rhythm: nothing moves to and fro")
    counts = np.arange(2 * len(even) + 1) / 4
    power = (np.abs(np.fft.rfft(signal * np.hanning(len(even))[:, None] ** 0.5, 4 * len(even), axis=0)) ** 2).sum(
        axis=1
    )
    # The slowest frequencies hold the way to the work and back.
    beats = times[-1] / period if period else counts[(power * (counts > 1.5) * counts**2 / (counts**2 + 9)).argmax()]
    if beats > len(times) / 3:
        raise InvalidInput("found no rhythm: expected three or more samples to a cycle")
    # Shifting that frequency to zero and keeping what is slow leaves its amplitude and phase.
    shifted = np.fft.fft(signal * np.exp(-2j * np.pi * beats * even / times[-1])[:, None], 2 * len(even), axis=0)
    slow = np.exp(-0.5 * (np.fft.fftfreq(2 * len(even), 1 / len(even)) / (0.3 * beats)) ** 2)
    envelopes = np.fft.ifft(shifted * slow[:, None], axis=0)[: len(even)]
    envelope = envelopes @ np.linalg.eigh(envelopes.conj().T @ envelopes)[1][:, -1]
    passed = np.interp(times, even, beats * even / times[-1] + np.unwrap(np.angle(envelope)) / (2 * np.pi))
    strength = np.abs(envelope) / np.quantile(np.abs(envelope), 0.9)
    first, last = even[np.flatnonzero(strength > 0.7)[[0, -1]]]
    # The envelope fades at a recording's own ends too, which is no reason to leave them out.
    edge = 0.5 * times[-1] / beats
    going = (times >= first * (first > edge)) & ((times <= last) | (last > times[-1] - edge))
    used = np.flatnonzero(going & (passed < passed[going.argmax()] + _MOST_BEATS))
    if len(used) < 8:
        raise InvalidInput("found no rhythm: expected two or more cycles that are alike")
    block = -(-len(used) // _MOST_SAMPLES)
    blocks = used[: len(used) // block * block].reshape(-1, block)
    return times[blocks].mean(axis=1), rows[blocks].mean(axis=1), passed[blocks].mean(axis=1) - passed[used[0]]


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
    return _Cycle(settled, dense(terms), float((misses**2).sum() / (varying**2).sum()))


def _waves(phases: Array, count: int, order: int = 0) -> Array:
    """(phases, count): the phase itself, a constant, and the harmonics; or their derivative of this order."""
    rates = 2j * np.pi * np.arange(1, count // 2)
    harmonics = rates**order * np.exp(np.outer(phases, rates))
    ramp = np.full(len(phases), order == 1) if order else phases
    return np.column_stack([ramp, np.full(len(phases), order == 0), harmonics.real, harmonics.imag])

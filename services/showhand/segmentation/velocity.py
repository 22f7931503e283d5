"""One channel's velocity as a multiple of its typical speed, whatever its unit, its glitches and its noise."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from showhand.model.arrays import Array, extent, lengths, resample, spans_of
from showhand.segmentation.series import smoothed, weighted_quantile

STILL = 0.06
"""The fraction of the typical speed below which the arm is at rest."""
_JUMP, _AROUND, _RANK = 4.0, 20, 5
"""A step is a jump if it is this many times as long as the fifth longest of those within 20 steps."""
_QUIET, _QUIET_STEPS = 0.2, 45
_FINE_SHARE = 0.04
"""Of all that a channel covers. A quiet stretch that covers as much is fine work, and no rest."""
_FINE_SPEED, _MOST_GAIN = 0.6, 30.0


class Channel(NamedTuple):
    velocity: Array
    noise: float = 0.0
    """The speed that noise alone nearly always stays under."""
    least_move: float = 0.0
    """The least that is meant, in steps at the typical speed."""


def channel_of(path: Array, least_speed: float = 0.0, least_move: float = 0.0) -> Channel:
    """The least values are in the path's unit, and steps. A path that only trembles gives no columns."""
    smooth = smoothed(path := _without_jumps(path))
    jitter = path - smooth
    if (size := extent(smooth)) <= 20 * math.sqrt(np.mean(lengths(jitter) ** 2)):
        return Channel(path[:, :0])
    speed = lengths(velocity := np.gradient(smooth, axis=0))
    # Filtering twice takes the strokes out. White noise then leaves a speed that is nearly always under 0.4 of this.
    noise = 0.4 * float(np.median(lengths(jitter - smoothed(jitter))))
    # Half of the distance is covered faster than this, however long the arm waits.
    typical = max(weighted_quantile(speed, 0.5, speed), least_speed, noise / STILL)
    return Channel(velocity / typical, noise / typical, max(_FINE_SHARE * size, least_move) / typical)


def magnify_fine_work(channels: Sequence[Channel]) -> None:
    """Judges each stretch of it, such as an insertion between two transfers, by its own speed."""
    speed = lengths(np.hstack([each.velocity for each in channels]))
    quiet = spans_of(speed < _QUIET)
    for first, end in quiet[np.diff(quiet)[:, 0] >= _QUIET_STEPS].tolist():
        slopes = np.diff(speed[first:end])  # the strokes on either side fade into it
        first, end = first + int(np.argmax(slopes >= 0)), end - int(np.argmax(slopes[::-1] <= 0))
        for velocity, noise, least_move in channels:
            if velocity[first:end].size and extent(np.cumsum(velocity[first:end], axis=0)) > least_move:
                own = lengths(velocity[first:end])
                scale = max(weighted_quantile(own, 0.5, own) / _FINE_SPEED, noise / STILL, 1 / _MOST_GAIN)
                velocity[first:end] /= min(scale, 1.0)


def _without_jumps(path: Array) -> Array:
    """No arm jumps. A tracker that drops out does, and so does an angle that wraps."""
    sizes = lengths(moves := np.diff(path, axis=0))
    if len(sizes) < 3 * _RANK:
        return path
    around = sliding_window_view(np.pad(sizes, _AROUND), 2 * _AROUND + 1)
    suspects = np.flatnonzero(sizes > _JUMP * np.minimum(around[:, _AROUND - 3], around[:, _AROUND + 3]))
    jumps = suspects[sizes[suspects] > _JUMP * np.partition(around[suspects], -_RANK)[:, -_RANK]]
    if not jumps.size:
        return path
    # A step on either side holds part of a jump that fell between two.
    jumps = np.unique(np.clip(jumps[:, None] + [-1, 0, 1], 0, len(sizes) - 1))
    others = np.setdiff1d(np.arange(len(sizes)), jumps, assume_unique=True)
    if others.size:
        moves[jumps] = resample(jumps.astype(np.float64), others.astype(np.float64), moves[others])
    mended: Array = np.cumsum(np.vstack([path[:1], moves]), axis=0)
    return mended

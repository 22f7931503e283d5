"""Topics at different rates, brought to the times of one of them."""

from collections.abc import Iterator

import numpy as np

from showhand.formats.recordings._faults import GAP
from showhand.formats.recordings._field_map import OBJECT, Doubt
from showhand.formats.recordings._gather import CLOCK, Track
from showhand.formats.recordings._source import Channels, Column, spec_of
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput

_HELD_STEPS = 2
"""A topic's first and last values stand for this many of its steps beyond its ends."""


class Alignment:
    """The fastest topic of pose or joints gives the times, over the span that the others cover too."""

    def __init__(self, tracks: dict[str, Track], chosen: Channels) -> None:
        self._tracks, self._chosen = tracks, chosen
        for key, columns in chosen.items():
            if len({each.field.topic for each in columns if each}) > 1 and (key == "orientation" or "." in key):
                raise InvalidInput(f"--map {key}: expected columns of one topic, got {spec_of(columns)}")
        leading = self._of("time") or self._of("position", "orientation", "joints") or list(tracks.values())
        self.base = max(leading, key=lambda track: track.spool.samples)
        others = [each for each in self._of("position", "orientation", "joints", "wrench") if each is not self.base]
        self._start = max((each.spool.low[CLOCK] - _HELD_STEPS * each.step for each in others), default=-np.inf)
        self._end = min((each.spool.high[CLOCK] + _HELD_STEPS * each.step for each in others), default=np.inf)
        self.first, self.trimmed = float(self.base.spool.low[CLOCK]), 0
        if self._start > self.first or self._end < self.base.spool.high[CLOCK]:
            kept = [(block[CLOCK, 0], block.shape[1]) for block in self._base_blocks()]
            if not kept:
                topics = " and ".join(each.topic for each in (self.base, *others))
                raise Doubt(
                    f"{topics} share no span of time; leave one out, or if their clocks differ,", "stamps", ["received"]
                )
            self.first, self.trimmed = float(kept[0][0]), self.base.spool.samples - sum(size for _, size in kept)

    def __iter__(self) -> Iterator[tuple[Array, dict[str, Array]]]:
        """The clock, and each channel as (width, samples), a block at a time."""
        followers = {topic: _Follower(track) for topic, track in self._tracks.items() if track is not self.base}
        for block in self._base_blocks():
            for follower in followers.values():
                follower.move_to(block[CLOCK])
            channels = {}
            for key, columns in self._chosen.items():
                channels[key] = values = np.zeros((len(columns), block.shape[1]))
                for track in self._of(key):
                    at = [k for k, each in enumerate(columns) if each in track.rows]
                    rows = [track.rows[each] for each in columns if isinstance(each, Column) and each in track.rows]
                    values[at] = block[rows] if track is self.base else followers[track.topic].values(key, rows)
            yield block[CLOCK], channels

    def _of(self, *keys: str) -> list[Track]:
        topics = {each.field.topic for key in keys for each in self._chosen.get(key, []) if each}
        return [track for topic, track in self._tracks.items() if topic in topics]

    def _base_blocks(self) -> Iterator[Array]:
        for block in self.base.spool:
            start, end = np.searchsorted(block[CLOCK], self._start), np.searchsorted(block[CLOCK], self._end, "right")
            if start < end:
                yield block[:, start:end]


class _Follower:
    """Holds just those samples of a track that lie around the times asked for."""

    def __init__(self, track: Track) -> None:
        self._blocks, self._step = iter(track.spool), track.step
        self._near = next(self._blocks)

    def move_to(self, times: Array) -> None:
        blocks = [self._near]
        while blocks[-1][CLOCK, -1] < times[-1] and (block := next(self._blocks, None)) is not None:
            blocks = [block] if block[CLOCK, 0] <= times[0] else [*blocks, block]
        near = np.hstack(blocks)
        self._near = near[:, max(0, int(np.searchsorted(near[CLOCK], times[0], "right")) - 1) :]
        clock, following = self._near[CLOCK], np.searchsorted(self._near[CLOCK], times, "right")
        self._before, self._after = np.maximum(following - 1, 0), np.minimum(following, len(clock) - 1)
        self._since, self._span = times - clock[self._before], clock[self._after] - clock[self._before]

    def values(self, key: str, rows: list[int]) -> Array:
        """Interpolated, but a gripper keeps its last reading, and an object is unseen where its topic falls silent."""
        near = self._near[rows]
        before = near[:, self._before]
        if key == "gripper" or not self._since.any():
            return before
        after = near[:, self._after]
        share = np.divide(self._since, self._span, out=np.zeros(len(self._span)), where=self._span > 0)
        is_object = key.startswith(OBJECT)
        turning = len(rows) == (7 if is_object else 4 if key == "orientation" else 0)
        if turning:
            after[-4:] *= np.where(np.einsum("ij,ij->j", before[-4:], after[-4:]) < 0, -1, 1)
        between = before + share * (after - before)
        if turning:
            between[-4:] /= np.maximum(np.linalg.norm(between[-4:], axis=0), 1e-300)
        elif key == "orientation":  # angles wrap around, so the nearer sample is safer than one between
            between = np.where(share < 0.5, before, after)
        values = np.where(share == 0, before, between)
        if is_object and self._step:
            silent = (self._span > GAP * self._step) | (self._span == 0)
            values[:, silent] = np.where(np.abs(self._since) > _HELD_STEPS * self._step, np.nan, before)[:, silent]
        return values

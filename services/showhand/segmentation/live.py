"""Cuts while a person is still demonstrating."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from showhand.model.arrays import checked
from showhand.model.cuts import Cue, Cut, Revision
from showhand.model.trajectory import Trajectory, concatenate
from showhand.segmentation.cuts import segment

_WINDOW, _MOST_VALUES = 120.0, 2**21
"""The seconds, and the numbers, that are looked at."""
_EVERY = 0.1
"""Seconds of recording between two looks."""
_MOST_PARTS = 200
"""Small ones that may wait for a look."""
_HELD_BACK = 0.25
"""Seconds. What is this recent is still distorted by the recording's end."""


class LiveCutter:
    """Takes a recording in parts of any size. Scales come from the data, so later samples may revise earlier cuts.

    Up to two minutes, the last revision leaves just the cuts that `segment` finds. Beyond that, older cuts become
    final, so that the work for each part and the memory stay bounded.
    """

    def __init__(self, *, seed: int = 0) -> None:
        self._seed, self._origin, self._looked, self._final_until = seed, 0.0, 0.0, 0.0
        self._parts: list[Trajectory] = []
        self._marks: list[float] = []
        self._cuts: tuple[Cut, ...] = ()
        """Those after `_final_until`."""

    def push(self, part: Trajectory | None, marks: Iterable[float] = ()) -> Revision | None:
        """Gives what has changed, if anything. `marks` are in seconds from the first sample, and may come late."""
        self._marks += (marks := checked("marks", list(marks), (None,)).tolist())
        if part is not None:
            self._origin = self._origin if self._parts else float(part.times[0])
            self._parts.append(replace(part, objects={}))
        if not self._parts:
            return None
        since = self._parts[-1].times[-1] - self._origin - self._looked
        if (
            not marks
            and 0 < since < _EVERY
            and len(self._parts) < _MOST_PARTS
            and self._parts[-1].size < _MOST_VALUES / _MOST_PARTS
        ):
            return None
        revision = self._look(_HELD_BACK)
        self._forget()
        return revision

    def finish(self) -> Revision:
        """Says that the recording has ended."""
        return self._look(0.0) or Revision(self._looked, (), self._looked)

    def _look(self, held_back: float) -> Revision | None:
        self._parts = [window := concatenate(self._parts)]
        begins, self._looked = (float(time) - self._origin for time in window.times[[0, -1]])
        found = segment(window, [mark - begins for mark in self._marks], seed=self._seed)
        cuts = tuple(
            replace(cut, time=time)
            for cut in found
            if self._final_until < (time := cut.time + begins)
            and (time <= self._looked - held_back or cut.cue is Cue.MARK)
        )
        # Confidences waver at every look, which is worth telling only at the end.
        same = [
            a == b or (held_back and (a.time, a.cue) == (b.time, b.cue)) for a, b in zip(cuts, self._cuts, strict=False)
        ]
        kept = [*map(bool, same), False].index(False)
        if kept == len(cuts) == len(self._cuts):
            return None
        self._cuts = self._cuts[:kept] + cuts[kept:]
        return Revision(cuts[kept - 1].time if kept else self._final_until, cuts[kept:], self._looked)

    def _forget(self) -> None:
        """Drops the oldest quarter of a full window. The next quarter is final, and serves only as context."""
        (window,) = self._parts
        if window.duration > _WINDOW or window.size > _MOST_VALUES:
            span = min(_WINDOW, window.duration * _MOST_VALUES / window.size)
            times = window.times - self._origin
            self._parts = [window[min(int(np.searchsorted(times, times[-1] - 0.75 * span)), len(window) - 1) :]]
            # It falls midway between two cuts, so that neither can cross it by shifting a little.
            edges = np.array([self._final_until, *(cut.time for cut in self._cuts), np.inf])
            later = max(int(np.searchsorted(edges, aim := times[-1] - span / 2)), 1)
            middle = edges[later - 1 : later + 1].mean()
            self._final_until = max(self._final_until, float(np.clip(middle, aim - span / 8, aim + span / 8)))
            self._cuts = tuple(cut for cut in self._cuts if cut.time > self._final_until)
            self._marks = [mark for mark in self._marks if mark > times[-1] - span]

"""Cuts while a person is still demonstrating."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

import numpy as np

from showhand.model.arrays import checked, extent
from showhand.model.cuts import Cue, Cut, Revision
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory, concatenate
from showhand.segmentation.cuts import segment
from showhand.segmentation.motion import places_of

_WINDOW, _MOST_VALUES = 120.0, 2**21
"""The seconds, and the numbers, that are looked at."""
_EVERY, _EVERY_IF_FULL = 0.1, 0.5
"""Seconds of recording between two looks, which take longer the more numbers there are."""
_MOST_PARTS = 1000
"""That may wait for a look."""
_HELD_BACK = 0.25
"""Seconds. What is this recent is still distorted by the recording's end."""
_IDLE = 0.02
"""A window that covers less than this share of what an earlier one did shows an arm at rest."""
_TIME = attrgetter("time")


class LiveCutter:
    """Takes a recording in parts of any size. Scales come from the data, so later samples may revise earlier cuts.

    Up to two minutes, the last revision leaves just the cuts that `segment` finds. Beyond that, older cuts become
    final, so that the work for each part and the samples held stay bounded.
    """

    def __init__(self, *, seed: int = 0) -> None:
        self._seed, self._origin, self._looked, self._final_until, self._widest = seed, 0.0, 0.0, 0.0, 0.0
        self._parts: list[Trajectory] = []
        self._values = 0
        self._marks: list[float] = []
        """Those that are not final."""
        self._cuts: list[Cut] = []
        """As they were last told."""

    def push(self, part: Trajectory | None, marks: Iterable[float] = ()) -> Revision | None:
        """Gives what has changed, if anything. `marks` are in seconds from the first sample, and may come late.

        A part that is refused changes nothing.
        """
        if (marks := checked("marks", list(marks), (None,)).tolist()) and min(marks) < 0:
            raise InvalidInput(f"marks: expected seconds from the first sample, got {min(marks)}")
        if part is not None:
            part = replace(part, objects={})
            if self._parts:
                concatenate([self._parts[-1][-1:], part[:1]])  # refuses what does not follow on
            else:
                self._origin = float(part.times[0])
            self._parts.append(part)
            self._values += part.size
        self._marks += marks
        if not self._parts:
            return None
        due = self._looked + max(_EVERY, _EVERY_IF_FULL * self._values / _MOST_VALUES)
        crowded = len(self._parts) > _MOST_PARTS or self._values > 1.25 * _MOST_VALUES
        if not (marks or crowded or self._parts[-1].times[-1] - self._origin >= due):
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
        context = [cut.time for cut in self._cuts[bisect_left(self._cuts, begins, key=_TIME) :] if cut.cue is Cue.MARK]
        marks = [mark - begins for mark in {*self._marks, *context} if begins < mark < self._looked]
        found = segment(self._unless_idle(window), marks, seed=self._seed)
        final = self._cuts[: bisect_right(self._cuts, self._final_until, key=_TIME)]
        own = {mark for mark in self._marks if 0 < mark < self._looked} - {
            cut.time for cut in final if cut.cue is Cue.MARK
        }
        cuts = [*final, *(Cut(mark, 1.0, Cue.MARK) for mark in own)]
        cuts += (
            replace(cut, time=time)
            for cut in found
            if cut.cue is not Cue.MARK and self._final_until < (time := cut.time + begins) <= self._looked - held_back
        )
        cuts.sort(key=_TIME)

        def same(a: Cut, b: Cut) -> bool:
            """Confidences waver at every look, which is worth telling only at the end."""
            return a is b or ((a.time, a.cue) == (b.time, b.cue) and bool(held_back or a == b))

        kept = [*map(same, cuts, self._cuts), False].index(False)
        if kept == len(cuts) == len(self._cuts):
            return None
        if 0 < kept < len(cuts) and cuts[kept - 1].time == cuts[kept].time:
            kept -= 1
        self._cuts[kept:] = cuts[kept:]
        return Revision(cuts[kept - 1].time if kept else 0.0, tuple(cuts[kept:]), self._looked)

    def _unless_idle(self, window: Trajectory) -> Trajectory:
        """By its own scale, the least drift would be motion."""
        places = places_of(window)
        covered = 0.0 if places is None else extent(places)
        self._widest = max(self._widest, covered)
        return window if covered >= _IDLE * self._widest else replace(window, positions=None, joints=None)

    def _forget(self) -> None:
        """Drops the oldest quarter of a full window. The next quarter is final, and serves only as context."""
        (window,) = self._parts
        if window.duration > _WINDOW or window.size > _MOST_VALUES:
            span = min(_WINDOW, window.duration * _MOST_VALUES / window.size)
            times = window.times - self._origin
            self._parts = [window[min(int(np.searchsorted(times, times[-1] - 0.75 * span)), len(window) - 1) :]]
            self._values = self._parts[0].size
            # It falls midway between two cuts, so that neither can cross it by shifting a little.
            edges = np.array([0.0, *map(_TIME, self._cuts), np.inf])
            later = max(int(np.searchsorted(edges, aim := times[-1] - span / 2)), 1)
            middle = edges[later - 1 : later + 1].mean()
            self._final_until = max(self._final_until, float(np.clip(middle, aim - span / 8, aim + span / 8)))
            self._marks = [mark for mark in self._marks if mark > self._final_until]

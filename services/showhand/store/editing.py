"""Trimming, splitting, merging and relabelling, in one pass and in little memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from showhand.model import dates
from showhand.model.demonstration import Demonstration, DemonstrationStream, Part
from showhand.model.edits import Relabel, Split, Trim
from showhand.model.errors import InvalidInput
from showhand.model.grasps import closed_samples
from showhand.model.labels import MAX_CHARACTERS, Labels, Mark
from showhand.model.trajectory import Trajectory
from showhand.model.world import World
from showhand.predicates import Tracker, plain_gaps

_SLACK = 1e-6
"""Seconds by which a sample may miss a time that a person typed, through rounding."""
_MAX_PIECES = 10_000


def trimmed(shown: DemonstrationStream, duration: float, trim: Trim) -> Iterator[Part]:
    end = math.inf if trim.end is None else trim.end
    if not 0 <= trim.start < min(end, duration):
        raise InvalidInput(f"expected a start before the end, within its {duration:g} s; got {trim.start:g} to {end:g}")
    return _pieces(shown, [trim.start, end + 2 * _SLACK], [shown.head.name])


def split(shown: DemonstrationStream, duration: float, how: Split) -> Iterator[Part]:
    head = shown.head
    cuts = sorted(set(how.at) or {mark.time for mark in head.marks if _SLACK < mark.time < duration})
    if not cuts:
        raise InvalidInput("it has no marks to split at; give the times")
    if outside := [cut for cut in cuts if not 0 < cut < duration]:
        raise InvalidInput(f"expected times between 0 and {duration:g} s, got {outside[0]:g}")
    if len(cuts) > _MAX_PIECES:
        raise InvalidInput(f"expected at most {_MAX_PIECES:,} times, got {len(cuts):,}")
    named = {0 if mark.time <= _SLACK else mark.time: mark.name for mark in head.marks if mark.name}
    stem = head.name[: MAX_CHARACTERS - 6]
    names = [named.get(start, f"{stem} {number}") for number, start in enumerate([0, *cuts], 1)]
    return _pieces(shown, [0, *cuts, math.inf], names)


def merged(shown: Sequence[tuple[DemonstrationStream, float]], name: str) -> Iterator[Part]:
    """Each comes with its duration, and begins one of its steps after the one before ends, at a mark of its name."""
    heads = [stream.head for stream, _ in shown]
    first = heads[0]
    if len(heads) < 2:
        raise InvalidInput("name at least two demonstrations to merge")
    for head in heads[1:]:
        if (theirs := _makeup(head)) != (ours := _makeup(first)):
            raise InvalidInput(f"cannot merge {first.id}, which has {ours}, with {head.id}, which has {theirs}")
    objects = {name for head in heads for name in head.trajectory.objects}
    gaps = [_step(head.trajectory) + duration for head, (_, duration) in zip(heads[1:], shown, strict=False)]
    starts, labels, marks = np.cumsum([0.0, *gaps]).tolist(), first.labels, list(first.marks)
    for head, start in zip(heads[1:], starts[1:], strict=True):
        labels = replace(labels.over(head.labels), tags=labels.tags + head.labels.tags)
        seam = [] if head.marks and head.marks[0].time <= _SLACK else [Mark(0, head.name)]
        marks += [replace(mark, time=start + mark.time) for mark in (*seam, *head.marks)]
    parts = (
        replace(part, times=part.times + (first.trajectory.times[0] + start - stream.head.trajectory.times[0]))
        for (stream, _), start in zip(shown, starts, strict=True)
        for part in stream.parts()
    )
    chunks = (chunk for part in parts for chunk in part.following(objects).chunks())
    yield replace(first, name=name or first.name, trajectory=next(chunks), labels=labels, marks=tuple(marks))
    yield from chunks


def relabelled(head: Demonstration, duration: float, how: Relabel) -> Demonstration:
    if late := [mark.time for mark in how.add_marks if mark.time > duration + _SLACK]:
        raise InvalidInput(f"expected marks within its {duration:g} s, got one at {late[0]:g}")
    given = {key: value for key in ("task", "robot", "teacher") if (value := getattr(how, key)) is not None}
    unwanted = {tag.casefold() for tag in how.remove_tags}
    tags = (*(tag for tag in head.labels.tags if tag.casefold() not in unwanted), *how.add_tags)
    return replace(
        head,
        name=head.name if how.name is None else how.name,
        labels=Labels(**{**vars(head.labels), **given, "tags": tags}),
        marks=(*(() if how.clear_marks else head.marks), *how.add_marks),
    )


def _pieces(shown: DemonstrationStream, edges: Sequence[float], names: Sequence[str]) -> Iterator[Part]:
    """A demonstration from each edge up to the next."""
    head, setting, begun = shown.head, _Setting(shown), 0
    origin = head.trajectory.times[0]
    for part in shown.parts():
        stretches = np.searchsorted(edges, part.times - origin + _SLACK, side="right")
        for low, high in pairwise([0, *(np.flatnonzero(np.diff(stretches)) + 1), len(part)]):
            samples, stretch = part[low:high], int(stretches[low])
            if stretch == begun + 1 < len(edges):
                shift = float(samples.times[0] - origin)
                kept = (mark for mark in head.marks if edges[begun] <= mark.time + _SLACK < edges[stretch])
                yield replace(
                    head,
                    name=names[begun],
                    trajectory=samples,
                    start=setting.world,
                    marks=tuple(replace(mark, time=max(0.0, mark.time - shift)) for mark in kept),
                    recorded=dates.later(head.recorded, shift),
                )
                begun += 1
            elif stretch == begun > 0:
                yield samples
            if begun < len(names):
                setting.follow(samples)
        if stretches[-1] == len(edges):
            break
    if begun < len(names):
        raise InvalidInput(f"there are no samples from {edges[begun]:g} s to {round(edges[begun + 1], 5):g} s")


class _Setting:
    """The world as a recording goes on, so that a piece of it starts with each object where it was by then."""

    def __init__(self, shown: DemonstrationStream) -> None:
        self.world: World | None = shown.head.start
        self._tracker, self._gaps, self._done, first = None, None, 0, shown.head.trajectory
        if (start := self.world) is None or first.positions is None:
            return
        if first.gripper is not None:
            times, readings = np.hstack([np.array([part.times, part.gripper]) for part in shown.parts()])
            closed = closed_samples(times, readings)
            self._gaps = plain_gaps(closed if closed.any() else closed | bool(start.held))
            start = replace(start, gripper=float(self._gaps[0]))
        self._tracker = Tracker(start)

    def follow(self, samples: Trajectory) -> None:
        if self._tracker:
            gaps = None if self._gaps is None else self._gaps[self._done : self._done + len(samples)]
            self._tracker.update(replace(samples, gripper=gaps))
            self.world, self._done = self._tracker.world, self._done + len(samples)


def _makeup(head: Demonstration) -> str:
    samples = replace(head.trajectory[:1], objects={})
    return ", ".join([*samples.channels, *samples.joint_names]) or "only times"


def _step(samples: Trajectory) -> float:
    return float(np.median(np.diff(samples.times))) if len(samples) > 1 else 1 / 30

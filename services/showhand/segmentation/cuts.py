"""Weighs the regression and the evidence together."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from showhand.model.arrays import Array, Mask, checked
from showhand.model.cuts import Cue, Cut
from showhand.model.errors import InvalidInput
from showhand.model.trajectory import Trajectory
from showhand.segmentation.changepoints import Filter, Models, confidences, margins
from showhand.segmentation.evidence import NEAR, Evidence, Weighing, evidence_of
from showhand.segmentation.motion import STEP, Motion, motion_of
from showhand.segmentation.regression import Prior
from showhand.segmentation.velocity import STILL

_STROKES = Models(Prior(u=1000 * 0.35**2, v=1000.0, delta=4.0), mean_length=1.5 / STEP, relative=True)
"""A stroke's direction strays about 0.35 from its trend. Holding to that keeps changes in tremor from being cuts."""
_MOST_OUTPUTS = 7
"""A pose has seven. More joints than that are reduced to their principal directions."""
_PER_OUTPUT = 3.0
"""About what the weights of one more segment cost, given back so that more channels do not mean fewer cuts."""
_LATE_MARK = 1.0
"""Seconds after the last sample in which a person may still have pressed."""
_TEMPERATURE = 20.0
"""Neighbouring steps say much the same, so the posterior counts each fact about this many times."""


@dataclass(frozen=True, eq=False)
class Reading:
    """All that segmentation makes of a recording."""

    cuts: tuple[Cut, ...]
    motion: Motion
    evidence: Evidence
    closed: Mask
    """Whether the gripper is, at each sample."""


def segment(trajectory: Trajectory, marks: Iterable[float] = (), *, seed: int = 0) -> tuple[Cut, ...]:
    """The interior cuts of a recording, in order. `marks` are a person's own, in seconds from the first sample.

    >>> times = np.arange(121) / 30
    >>> there_and_back = np.outer(1 - np.cos(np.pi * times / 2), [0.1, 0.0, 0.0])
    >>> [round(cut.time, 1) for cut in segment(Trajectory(times, positions=there_and_back))]
    [2.0]
    """
    return read(trajectory, marks, seed).cuts


def read(
    trajectory: Trajectory, marks: Iterable[float] = (), seed: int = 0, weighing: Weighing | None = None
) -> Reading:
    own = np.unique(checked("marks", list(marks), (None,)))
    if (stray := own[(own < 0) | (own > trajectory.duration + _LATE_MARK)]).size:
        raise InvalidInput(f"marks: expected seconds from 0 to {trajectory.duration:g}, got {stray[0]:g}")
    own = own[(own > 0) & (own < trajectory.duration)]
    closed = trajectory.gripper_closed()
    changes = np.flatnonzero(np.diff(closed[:-1])) + 1
    grasps = trajectory.times[changes] - trajectory.times[0]
    grasps = grasps[np.searchsorted(own, grasps - NEAR[Cue.MARK]) == np.searchsorted(own, grasps + NEAR[Cue.MARK])]
    motion = motion_of(trajectory)
    evidence = evidence_of(motion, own, grasps, weighing or Weighing())
    # These two keep their own times, which are finer than the steps.
    cuts = [Cut(time, 1.0, cue) for cue, times in ((Cue.MARK, own), (Cue.GRIPPER, grasps)) for time in times.tolist()]
    steps, margin = _search(motion, evidence.log_odds, seed)
    for step, confidence in zip(steps, confidences(margin / _TEMPERATURE), strict=True):
        if evidence.log_odds[step] < np.inf and step < len(motion.times) - 1:
            cuts.append(Cut(float(motion.times[step]), float(confidence), evidence.cues.get(step, Cue.TURN)))
    return Reading(tuple(sorted(cuts, key=lambda cut: cut.time)), motion, evidence, closed)


def _search(motion: Motion, log_odds: Array, seed: int) -> tuple[list[int], Array]:
    """The steps of the most probable cuts, and by how much each raises the log posterior."""
    n, columns = motion.velocity.shape
    # Direction, unlike position or velocity, is blind to uneven speed and gives a short stroke its full weight.
    directions = motion.velocity / np.hypot(motion.speed, 2 * STILL)[:, None] if columns else np.zeros((n, 1))
    if columns > _MOST_OUTPUTS:
        directions = directions @ np.linalg.eigh(directions.T @ directions).eigenvectors[:, -_MOST_OUTPUTS:]
    log_odds = log_odds + _PER_OUTPUT * directions.shape[1]
    ramp = np.column_stack([np.ones(n), np.arange(n) * STEP])
    search = Filter(_STROKES, [2], directions.shape[1], seed=seed)
    search.push(ramp, directions, log_odds)
    stretches = search.stretches()
    return [each.start for each in stretches[1:]], margins(_STROKES, [2], ramp, directions, log_odds, stretches)

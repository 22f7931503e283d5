"""Weighs the regression and the evidence together."""

import numpy as np

from showhand.model.arrays import Array
from showhand.model.trajectory import Trajectory
from showhand.segmentation.changepoints import Filter, Models
from showhand.segmentation.evidence import gripper_events, slow_downs
from showhand.segmentation.motion import STEP, STILL, Motion, motion_of
from showhand.segmentation.regression import Prior

_PRIOR = Prior(u=1000 * 0.35**2, v=1000.0, delta=4.0)
"""A stroke's direction strays about 0.35 from its trend. Holding to that keeps changes in tremor from being cuts."""
_MEAN_LENGTH = 1.5 / STEP
_MOST_OUTPUTS = 7
"""A pose has seven. More joints than that are reduced to their principal directions."""
_NEAR_GRIPPER = 0.2
"""Seconds within which a cut in the motion and a gripper event are the same cut."""

# Log odds that a segment begins at a step.
_AT_SPEED = -50.0
_AT_SLOW_DOWN = -25.0
_PER_DEPTH = 20.0
_AT_GRIPPER = 100.0
_PER_OUTPUT = 3.0
"""About what the weights of one more segment cost, given back so that more channels do not mean fewer cuts."""


def segment(trajectory: Trajectory, seed: int = 0) -> tuple[float, ...]:
    """The interior cuts of a recording, in seconds from its first sample, rising.

    Strokes are cut where they meet, a long pause at both ends, and every change of `gripper_closed()` at its sample.

    >>> times = np.arange(121) / 30
    >>> there_and_back = np.outer(1 - np.cos(np.pi * times / 2), [0.1, 0.0, 0.0])
    >>> [round(cut, 1) for cut in segment(Trajectory(times, positions=there_and_back))]
    [2.0]
    """
    if len(trajectory) < 3:
        return ()
    events = gripper_events(trajectory)
    cuts = _motion_cuts(motion_of(trajectory), events, seed)
    apart = np.searchsorted(events, cuts - _NEAR_GRIPPER) == np.searchsorted(events, cuts + _NEAR_GRIPPER)
    return tuple(np.union1d(cuts[apart], events).tolist())


def _motion_cuts(motion: Motion, events: Array, seed: int) -> Array:
    n, columns = motion.velocity.shape
    if not columns:
        return np.zeros(0)
    evidence = np.full(n, _AT_SPEED)
    for step, depth in slow_downs(motion):
        evidence[step] = _AT_SLOW_DOWN + _PER_DEPTH * depth
    evidence[np.searchsorted(motion.times[:-1], events)] = _AT_GRIPPER
    # Direction, unlike position or velocity, is blind to uneven speed and gives a short stroke its full weight.
    directions = motion.velocity / np.hypot(motion.speed, 2 * STILL)[:, None]
    if columns > _MOST_OUTPUTS:
        directions = directions @ np.linalg.eigh(directions.T @ directions).eigenvectors[:, -_MOST_OUTPUTS:]
    evidence += _PER_OUTPUT * directions.shape[1]
    ramp = np.arange(n, dtype=np.float64)[:, None] * STEP
    search = Filter(Models(_PRIOR, _MEAN_LENGTH, relative=True), [2], directions.shape[1], seed=seed)
    search.push(np.hstack([np.ones((n, 1)), ramp]), directions, evidence)
    steps = [stretch.start for stretch in search.stretches()[1:]]
    return motion.times[[step for step in steps if step < n - 1]]

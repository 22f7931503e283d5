"""Where a person would cut, whatever the regression says, as log odds for each step.

Seconds here are at the usual pace, and lengthen with the steps of a slower recording.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from showhand.model.arrays import Array, Mask, extent
from showhand.model.cuts import Cue
from showhand.segmentation.contact import contacts
from showhand.segmentation.motion import STEP, Motion
from showhand.segmentation.rhythm import rhythms
from showhand.segmentation.series import within
from showhand.segmentation.strokes import CORNER_STEPS, corners, dips

NEAR = {Cue.MARK: 0.3, Cue.GRIPPER: 0.2, Cue.CONTACT: 0.4, Cue.RHYTHM: 0.3}
"""Seconds within which a weaker cue shows the same cut."""
_AT_SPEED, _PER_DEPTH, _PER_JUMP, _AT_CHANGE = -50.0, 20.0, 100.0, 60.0
_BRIEF_REST, _PER_LASTING = 0.5, 50.0
"""The log of how many times a rest outlasts these seconds counts for this much, however slow the strokes beside it."""
_BY_CONTACT = -300.0
"""In a contact, and in a job of many, the force tells more than the motion."""
_APPROACH = 3.0
"""Seconds before and after such a job in which the motion is taken to lead to it or from it."""
_WAIT = 1.5
"""Seconds. A shorter rest in or near contact is taking aim, or the force building up."""


@dataclass(frozen=True)
class Weighing:
    """The constants that labelled recordings bear on. The benchmark chooses them again with a subject left out."""

    pause: float = 0.27
    """Seconds at the floor of a dip from which it is a segment of its own."""
    edge: float = 0.075
    """A stroke begins and ends this far up from the dip to its peak."""
    at_dip: float = -35.0
    longest_return: float = 15.0
    """Seconds between two contacts that are strokes of one job, between which the motion is only the way back."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """The arrays have a value for each step."""

    log_odds: Array
    cues: dict[int, Cue]
    """By step. A cut at any other is a turn."""
    in_contact: Mask
    in_rhythm: Mask


def evidence_of(motion: Motion, marks: Array, grasps: Array, weighing: Weighing) -> Evidence:
    """`marks` and `grasps` are the seconds of a person's cuts and the gripper's changes, which force a cut."""
    n = len(motion.times)
    grasp_steps, mark_steps = (np.searchsorted(motion.times[:-1], times).tolist() for times in (grasps, marks))
    touches = list(contacts(motion, grasp_steps))
    by_grasp = within(n, [(step, step + 1) for step in grasp_steps], int(NEAR[Cue.CONTACT] / STEP))
    work = [(first, end) for first, end in touches if not by_grasp[first:end].any()]  # not a taking up or putting down
    in_contact = within(n, [(first, end) for first, end in touches if end < n])  # else a load or a drift
    in_job = within(n, _repeated_work(motion, work, weighing.longest_return), int(_APPROACH / STEP))
    by_contact = in_contact | in_job
    log_odds, cues = _AT_SPEED + _BY_CONTACT * by_contact, {}
    for step, depth, rest in dips(motion, weighing.pause, weighing.edge):
        stands = not by_contact[step] or (rest >= _WAIT and not (in_contact[step] and in_job[step]))
        cues[step] = Cue.PAUSE if rest else Cue.SLOW_DOWN
        lasting = math.log(max(rest / _BRIEF_REST, 1))
        log_odds[step] = weighing.at_dip + _PER_DEPTH * depth + _PER_LASTING * lasting + (0 if stands else _BY_CONTACT)
    for step, jump in corners(motion):
        around = slice(step - 2 * CORNER_STEPS, step + 2 * CORNER_STEPS + 1)  # a dip this near is the corner's own
        odds = max(log_odds[around].max(), _AT_SPEED + _PER_JUMP * jump + _BY_CONTACT * by_contact[step])
        log_odds[around] = -np.inf
        log_odds[step], cues[step] = odds, Cue.TURN

    def likeliest(edge: int, outward: int) -> int:
        steps = np.arange(max(0, edge + min(outward, -3)), min(n, edge + max(outward, 3) + 1))
        return edge if edge in (0, n) else int(steps[np.argmax(log_odds[steps] - 3 * np.abs(steps - edge))])

    def place(cue: Cue, steps: Iterable[int], odds: float) -> None:
        steps, reach = [step for step in steps if 0 < step < n - 1], int(NEAR[cue] / STEP)
        log_odds[within(n, [(step, step + 1) for step in steps], reach)] = -np.inf
        log_odds[steps] = odds
        cues.update(dict.fromkeys(steps, cue))

    cycles = [(likeliest(first, -period // 2), likeliest(end, period // 2)) for first, end, period in rhythms(motion)]
    log_odds[in_rhythm := within(n, cycles)] = -np.inf
    # From the weakest cue to the strongest, which overrules the others.
    place(Cue.RHYTHM, (step for span in cycles for step in span), _AT_CHANGE)
    place(Cue.CONTACT, (step for span in touches for step in span), _AT_CHANGE)
    place(Cue.GRIPPER, grasp_steps, np.inf)
    place(Cue.MARK, mark_steps, np.inf)
    return Evidence(log_odds, cues, in_contact, in_rhythm)


def _repeated_work(motion: Motion, touches: list[tuple[int, int]], longest_return: float) -> list[tuple[int, int]]:
    """From each contact to the end of the next, where the tool comes back to do the same again."""
    path = np.cumsum(motion.moving, axis=0)
    return [
        (first, end)
        for (first, last), (again, end) in pairwise(touches)
        if (again - last) * STEP < longest_return
        and math.dist(path[first], path[again]) <= extent(path[first:again]) / 2
    ]

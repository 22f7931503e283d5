"""When a motion passes its via points."""

import numpy as np

from showhand.dmp._bending import ENDS, effort
from showhand.dmp._splines import evaluate
from showhand.model.arrays import Array
from showhand.model.course import Via
from showhand.model.errors import InvalidInput

_APART = 0.02
_STEPS = 500
_SPREADS = (0.0, 0.4, 0.7, 0.95)
"""Each is tried: how much of its share of the whole way a stretch between two points gets of the time, at least."""


def timed(vias: tuple[Via, ...], points: Array) -> dict[float, Via]:
    """By their phases. Those that have none take the ones, in order, that need the gentlest bend of these controls."""
    trials = [[via.phase or 0.0 for via in vias]]
    if not all(trials[0]):
        stops = np.array([points[0], *(via.position for via in vias), points[-1]])
        ways = np.linalg.norm(np.diff(stops, axis=0), axis=1)
        shares = ways / (ways.sum() or 1)
        trials = [_nearest(vias, points, np.maximum(spread * shares, 1.5 * _APART)) for spread in _SPREADS]
    if not (trials := [each for each in trials if (np.diff([0, *each, 1]) >= _APART - 1e-9).all()]):
        raise InvalidInput(f"via: expected phases in order, {_APART} or more from each other and from 0 and 1")

    def needed(phases: list[float]) -> float:
        misses = np.array([via.position for via in vias]) - evaluate(points, phases)
        changes = np.vstack([np.zeros((len(ENDS), points.shape[1])), misses])
        return effort(len(points), [*ENDS, *((phase, 0) for phase in phases)], changes)

    return dict(zip(min(trials, key=needed) if len(trials) > 1 else trials[0], vias, strict=True))


def _nearest(vias: tuple[Via, ...], points: Array, gaps: Array) -> list[float]:
    """The phases at which it passes nearest, with these gaps at least before each and after the last."""
    grid, steps = np.linspace(0, 1, _STEPS + 1), np.round(_STEPS * gaps).astype(int)
    path, totals, best = evaluate(points, grid), [], np.zeros(len(grid))
    for via, gap in zip(vias, steps, strict=False):
        # Of equally near phases, as in a pause, one far from the ends needs the gentlest bend.
        cost = np.linalg.norm(path - via.position, axis=1) * (1 + 0.002 / (grid * (1 - grid) + 1e-9))
        if via.phase is not None:
            cost = np.where(np.arange(len(grid)) == round(_STEPS * via.phase), 0, np.inf)
        totals.append(cost + np.concatenate([np.full(gap, np.inf), best[:-gap]]))
        best = np.minimum.accumulate(totals[-1])
    phases, at = [], _STEPS
    for via, total, gap in zip(vias[::-1], totals[::-1], steps[::-1], strict=False):
        at = int(total[: max(1, at - gap + 1)].argmin())
        phases.append(via.phase or float(grid[at]))
    return phases[::-1]

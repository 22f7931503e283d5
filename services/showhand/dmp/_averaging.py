"""The mean of several examples, once they are aligned in time, and their variance about it."""

import math
from collections.abc import Sequence

import numpy as np

from showhand.dmp._clearance import shapes_of, touches
from showhand.dmp._fitting import deviations, fitted, parameters, rows_of, weighed
from showhand.dmp._splines import dense, evaluate
from showhand.model import quaternions
from showhand.model.arrays import Array, resample
from showhand.model.compiled import compiled
from showhand.model.errors import InvalidInput
from showhand.model.obstacle import MAX_OBSTACLES, Obstacle
from showhand.model.primitive import MAX_EXAMPLES, Example, Primitive, checked_count, checked_positive

_KNOTS, _FINER, _STEEPEST = 60, 8, 4
"""A warp has this many knots, each chosen among `_FINER` places to a knot, with a slope of at most `_STEEPEST`."""
_STIFFNESS = 0.01
"""A knot at twice the slope costs as much as a miss of this share of the path's length."""
_TIME_SHARE = 0.05
"""Of an example's progress. The rest is distance, so pauses hardly count."""
_VARIANCE_ROWS = 101


def average(
    examples: Sequence[Example], n_weights: int, within: float | None, obstacles: Sequence[Obstacle]
) -> Primitive:
    d = _require_alike(examples, obstacles)
    samples = max(400, 6 * checked_count(n_weights))
    # Finer than the result, as pauses take up weights that the mean does not need.
    splines = [fitted(each.times, rows_of(each), d, min(300, 2 * n_weights)) for each in examples]
    phases, rows, typical = _aligned(splines, d, samples)
    kept = _agreeing(rows, typical, d, math.inf if within is None else checked_positive("within", within), obstacles)
    durations = np.array([each.times[-1] - each.times[0] for each in examples])
    times, mean = (phases * durations[:, None])[kept].mean(axis=0), rows[kept].mean(axis=0)
    if mean.shape[1] > d:
        mean[:, d:] = quaternions.normalized(mean[:, d:])
    variances = None
    if len(kept) > 1:
        spread = (deviations(rows[kept], mean, d) ** 2).sum(axis=0) / (len(kept) - 1)
        variances = resample(np.linspace(0, times[-1], _VARIANCE_ROWS), times, spread)
    even = np.linspace(0, times[-1], samples)
    controls = fitted(even, resample(even, times, mean), d, n_weights)
    return Primitive(
        **parameters(controls, float(times[-1]), d),
        variances=variances,
        averaged=tuple(kept),
        frame=examples[typical].frame,
    )


def _require_alike(examples: Sequence[Example], obstacles: Sequence[Obstacle]) -> int:
    if not 1 <= len(examples) <= MAX_EXAMPLES or not all(isinstance(each, Example) for each in examples):
        raise InvalidInput(f"examples: expected 1 to {MAX_EXAMPLES}, each an Example, got {len(examples)}")
    if len({(each.positions.shape[1], each.quats_xyzw is None, each.frame is None) for each in examples}) > 1:
        raise InvalidInput("examples: expected the same dimensions in all, and orientations and frames in all or none")
    d: int = examples[0].positions.shape[1]
    if len(obstacles) > MAX_OBSTACLES or not all(isinstance(each, Obstacle) and d in (2, 3) for each in obstacles):
        raise InvalidInput(
            f"obstacles: expected at most {MAX_OBSTACLES} of type Obstacle, and examples in 2 or 3 dimensions"
        )
    return d


def _aligned(splines: list[Array], d: int, samples: int) -> tuple[Array, Array, int]:
    """Each example's phases and rows at the same points of the motion, and which example is the most typical."""
    fine, grid = np.linspace(0, 1, 4 * samples), np.linspace(0, 1, _KNOTS * _FINER + 1)
    progresses, paths = [], []
    for spline in splines:
        path = weighed(evaluate(spline, fine), d)
        travelled = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
        progress = (1 - _TIME_SHARE) * travelled / max(travelled[-1], 1e-300) + _TIME_SHARE * fine
        progresses.append(progress / progress[-1])
        paths.append(resample(grid, progresses[-1], path))
    coarse = np.array(paths)[:, ::_FINER]
    signs = np.where(np.einsum("aij,bij->ab", coarse[..., d:], coarse[..., d:]) < 0, -1.0, 1.0)
    flips = np.where(np.arange(coarse.shape[2]) < d, 1, signs[..., None, None])
    typical = int(np.argmin([np.linalg.norm(coarse * flips[k] - coarse[k], axis=2).sum() for k in range(len(paths))]))
    at, phases = np.linspace(0, 1, samples), []
    for path, progress, flip in zip(paths, progresses, flips[typical], strict=True):
        phases.append(np.interp(np.interp(at, grid[::_FINER], _warp(coarse[typical], path * flip)), progress, fine))
    rows = np.array([evaluate(spline, own) for spline, own in zip(splines, phases, strict=True)]) * flips[typical]
    if rows.shape[2] > d:
        rows[..., d:] = quaternions.normalized(rows[..., d:])
    return np.array(phases), rows, typical


def _warp(reference: Array, path: Array) -> Array:
    """The progress along `path` that matches each row of `reference`, by dynamic time warping."""
    # A different start or goal is no difference of timing.
    share = np.linspace(0, 1, len(path))[:, None]
    path = path - (1 - share) * (path[0] - reference[0]) - share * (path[-1] - reference[-1]) - reference[0]
    reference = reference - reference[0]
    costs = (path**2).sum(axis=1) - 2 * reference @ path.T
    length = np.linalg.norm(np.diff(reference, axis=0), axis=1).sum() or 1.0
    tolls = (_STIFFNESS * length * np.log2(np.arange(1, _FINER * _STEEPEST + 1) / _FINER)) ** 2
    places = np.empty(len(reference))
    _cheapest_route(dense(costs), tolls, np.zeros(costs.shape, dtype=np.int64), places)
    return places / (len(path) - 1)


@compiled
def _cheapest_route(costs: Array, tolls: Array, steps: Array, places: Array) -> None:
    """A column for each row, from the first to the last. To advance by k columns costs `tolls[k - 1]`."""
    for j in range(1, costs.shape[1]):
        costs[0, j] = math.inf
    for i in range(1, len(costs)):
        for j in range(costs.shape[1]):
            least = math.inf
            for k in range(1, min(j, len(tolls)) + 1):
                if costs[i - 1, j - k] + tolls[k - 1] < least:
                    least, steps[i, j] = costs[i - 1, j - k] + tolls[k - 1], k
            costs[i, j] += least
    j = costs.shape[1] - 1
    for i in range(len(costs) - 1, -1, -1):
        places[i] = j
        j -= steps[i, j]


def _agreeing(rows: Array, typical: int, d: int, within: float, obstacles: Sequence[Obstacle]) -> list[int]:
    """The examples that go the same way as the most typical one."""
    away = deviations(rows, rows[typical], d)
    apart, turned = (np.linalg.norm(part, axis=2).max(axis=1) for part in (away[..., :d], away[..., d:]))
    kept = [int(k) for k in np.argsort(apart, kind="stable") if apart[k] <= within and turned[k] < np.pi / 2]
    if obstacles:
        shapes = shapes_of(obstacles)
        # One that the typical example enters is being worked on.
        shapes = shapes[[not touches(rows[typical, :, :d], shape[None]) for shape in shapes]]
        # Examples pass on different sides of what lies between them, even if their mean happens to miss it.
        rungs = np.stack([rows[kept, :, :d], np.broadcast_to(rows[typical, :, :d], (len(kept), len(rows[0]), d))], 2)
        kept = [k for k, rung in zip(kept, rungs, strict=True) if not touches(rung.reshape(-1, d), shapes)]
        while len(kept) > 1 and touches(rows[kept, :, :d].mean(axis=0), shapes):
            kept.pop()
    return sorted(kept or [typical])

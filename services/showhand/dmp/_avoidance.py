"""Leads a motion round obstacles: a search finds a side to pass on, and the detour is then pulled tight."""

from collections.abc import Sequence

import numpy as np

from showhand.dmp._bending import ENDS, freedom
from showhand.dmp._clearance import first_clear, gaps, parting_planes, shapes_of, touches
from showhand.dmp._splines import bases, evaluate, stations
from showhand.model.arrays import Array, Mask, extent, minimum_jerk, spans_of
from showhand.model.errors import NoPlan
from showhand.model.obstacle import Obstacle

_SKIN = 5e-4
"""Of the motion's size. It is kept from obstacles, as the spline bulges beyond the segments that are tested."""
_SIDES = np.pi / 8 * np.array(sorted(range(-7, 9), key=abs))
_SHIFTS = 1e-3 * 1.25 ** np.arange(36)
"""Of the motion's size. The longest is two and a half times it."""
_SHOULDERS = (0.3, 0.1, 0.03)
_SWERVES, _TIGHTENINGS, _CUTS = 40, 8, 60


def detour(points: Array, via_phases: Sequence[float], obstacles: Sequence[Obstacle], first_try: Array | None) -> Array:
    """What to add to these control points. The ends, their velocities and the via points stay as they are."""
    phases, shapes, pinned = np.linspace(0, 1, 6 * len(points)), shapes_of(obstacles), [0, *via_phases, 1]
    path = evaluate(points, phases)
    size = extent(path)
    room = np.vstack([gaps(np.array([point, point]), shapes) for point in evaluate(points, pinned)])
    if room.min() < 0:
        which, obstacle = np.argwhere(room < 0)[0]
        name = ["the start", *(f"via point {k}" for k in range(len(via_phases))), "the goal"][which]
        raise NoPlan(f"{name} lies within obstacle {obstacle} or its clearance")
    skin = np.minimum(_SKIN * size, room.min(axis=0) / 4)
    shapes[:, 5, 1] += skin
    if not touches(path, shapes):
        return np.zeros_like(points)
    free = freedom(len(points), [*ENDS, *((phase, 0) for phase in via_phases)])
    change = np.zeros_like(points) if first_try is None or first_try.shape != points.shape else first_try.copy()
    for _ in range(_SWERVES):
        hit = gaps(evaluate(points + change, phases), shapes).min(axis=1) < 0
        if not hit.any():
            return _tightened(points, change, phases, shapes, skin, free)
        if (swerve := _swerve(points + change, phases, hit, shapes, pinned, size)) is None:
            break
        change += swerve
    raise NoPlan("found no way round the obstacles; a via point can show one")


def _swerve(points: Array, phases: Array, hit: Mask, shapes: Array, pinned: list[float], size: float) -> Array | None:
    """The least sideways shift that frees the first stretch that is hit, and leaves all before it free."""
    stretches = spans_of(hit)
    path, at = evaluate(points, phases), stations(len(points))
    # Stretches that follow are taken in if the first cannot be freed alone.
    for last in range(min(len(stretches), 4)):
        enters, leaves = stretches[0, 0], stretches[last, 1]
        until = len(path) if last + 1 == len(stretches) else (leaves + stretches[last + 1, 0]) // 2 + 1
        shifts = (size * _SHIFTS[:, None, None] * _sides(path[leaves] - path[enters])).reshape(-1, path.shape[1])
        found = []
        for shoulder in _SHOULDERS:
            shares = minimum_jerk(np.clip(1 - np.maximum(phases[enters] - at, at - phases[leaves]) / shoulder, 0, 1))
            for pin in pinned:
                # No control point that counts at a pin may move: two at an end, four elsewhere.
                still = (2 if 0 < pin < 1 else 0.34) / (len(points) - 3)
                room = max(phases[enters] - pin, pin - phases[leaves], 2 * still)
                shares *= minimum_jerk(np.clip((np.abs(at - pin) - still) / min(shoulder, room - still), 0, 1))
            along = evaluate(shares[:, None], phases[:until])[:, 0]
            if (first := first_clear(path[:until], along, shifts, shapes)) >= 0:
                found.append((first, np.outer(shares, shifts[first])))
        if found:
            return min(found, key=lambda each: each[0])[1]
    return None


def _sides(travel: Array) -> Array:
    """Directions across the travel. Upward comes first, and so wins a tie."""
    across = np.linalg.svd(travel[None])[2][1:]
    if len(across) == 1:
        return np.vstack([across, -across])
    angles = np.arctan2(across[1, 2], across[0, 2]) + _SIDES
    return np.asarray(np.column_stack([np.cos(angles), np.sin(angles)]) @ across)


def _tightened(points: Array, change: Array, phases: Array, shapes: Array, skin: Array, free: Array) -> Array:
    """The least bend that keeps each segment beyond the plane that now parts it from each shape; again and again."""
    sampled = bases(len(points), phases)
    path, effects = sampled @ points, sampled @ free
    for _ in range(_TIGHTENINGS):
        normals, heights = parting_planes(path + sampled @ change, shapes)
        if (amounts := _least(effects, normals, heights + skin - _along(normals, path), skin)) is None:
            break
        tighter = free @ amounts
        if touches(sampled @ (points + tighter), shapes):
            break
        change, gained = tighter, np.abs(tighter - change).max()
        if gained < 0.01 * np.abs(change).max():
            break
    return change


def _along(normals: Array, path: Array) -> Array:
    """(2, segment, shape): how far each end of each segment lies along its normal."""
    return np.stack([np.einsum("id,isd->is", ends, normals) for ends in (path[:-1], path[1:])])


def _least(effects: Array, outward: Array, needs: Array, slack: Array) -> Array | None:
    """The smallest x by which both ends of each segment move outward as they need, taking in the worst misses only."""
    from scipy.optimize import nnls  # slow to import, and few motions meet an obstacle

    amounts, rows = np.zeros((effects.shape[1], outward.shape[2])), []
    scale = np.abs(needs).max()
    for _ in range(_CUTS):
        misses = needs - slack / 2 - _along(outward, effects @ amounts)
        worst = [np.unravel_index(misses[..., k].argmax(), misses.shape[:2]) for k in range(misses.shape[2])]
        if not (missed := [(end, i, k) for k, (end, i) in enumerate(worst) if misses[end, i, k] > 0]):
            return amounts
        rows += [np.append(np.outer(effects[i + end], outward[i, k]), needs[end, i, k] / scale) for end, i, k in missed]
        # Least-distance programming by non-negative least squares (Lawson and Hanson, chapter 23).
        matrix, target = np.array(rows).T, np.append(np.zeros(amounts.size), 1)
        residual = matrix @ nnls(matrix, target, maxiter=50 * len(rows))[0] - target
        if residual[-1] > -1e-12:
            break
        amounts = (-scale * residual[:-1] / residual[-1]).reshape(amounts.shape)
    return None

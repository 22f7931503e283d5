"""Where a curve is at each time.

With r the spline and w the spring's rate, the motion obeys y'' = w^2 (u - y) - 2 w y' + f(t). The forcing is
f = r'' + 2 w r' + w^2 (r - g), and the spring's anchor u follows the goal g by u' = w (g - u) (Ijspeert et al. 2013).
So y is r itself until the goal moves or the arm is pushed, and then r plus an offset that is known in closed form.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from showhand.dmp._splines import dense, evaluate
from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.compiled import compiled
from showhand.model.errors import InvalidInput
from showhand.model.rollout import Curve, Rollout

SETTLED = 16.0
"""The rate times the seconds after which the spring has left under 2e-5 of an offset."""


def natural_rate(curve: Curve) -> float:
    return (8 if curve.rhythmic else 25) / curve.duration


def spring(offset: Array, rate: float, elapsed: Array, order: int = 0) -> Array:
    """What is left of a (position, velocity, acceleration) after each of these seconds, or its derivative."""
    polynomial = np.array([[1, 0, 0], [rate, 1, 0], [rate**2 / 2, rate, 1 / 2]])
    for _ in range(order):
        polynomial = np.array([[-rate, 1, 0], [0, -rate, 2], [0, 0, -rate]]) @ polynomial
    left = (np.exp(-rate * elapsed) * np.array([np.ones_like(elapsed), elapsed, elapsed**2])).T
    return np.asarray(left @ (polynomial @ offset))


def columns_at(curve: Curve, times: Array, order: int = 0) -> Array:
    """A row for each of the rising times: the curve's columns, or their derivative of this order."""
    phases = (times - curve.begins) / curve.duration
    if curve.rhythmic:
        rows = evaluate(curve.controls / curve.duration**order, phases % 1, order)
        if not order:
            rows += (phases // 1)[:, None] * (curve.controls[-1] - curve.controls[0])
        rows += _drifted(curve, times - curve.begins, order)
    else:
        rows = evaluate(curve.controls / curve.duration**order if order else curve.controls, phases, order)
        if phases[-1] > 1 + 1e-12:
            # The forcing ends with the phase, and the spring brings the motion to rest at its goal.
            late, left = phases > 1 + 1e-12, np.zeros((3, rows.shape[1]))
            over = times[late] - curve.ends
            left[1:2] = evaluate(curve.controls, [1], 1) / curve.duration - _drifted(curve, over, 1)
            resting = _drifted(curve, over, order) + (0 if order else curve.controls[-1])
            rows[late] = resting + spring(left, natural_rate(curve), over, order)
    if curve.offset is not None:
        rows += spring(curve.offset, curve.rate, times - curve.since, order)
    return rows


def state_at(curve: Curve, time: float) -> Array:
    """(3, columns): with their velocity and acceleration."""
    return np.vstack([columns_at(curve, np.array([time]), order) for order in range(3)])


def joined(curve: Curve, time: float, state: Array, rate: float) -> Curve:
    """The curve as it is reached from another state at this time."""
    return replace(curve, offset=state - state_at(replace(curve, offset=None), time), since=time, rate=rate)


def sample(curve: Curve, times: Array) -> Rollout:
    rows, rates = columns_at(curve, times), columns_at(curve, times, 1)
    if not curve.turns:
        return Rollout(times, rows, rates)
    return Rollout(times, rows[:, :-7].copy(), rates[:, :-7].copy(), *orientations(rows, rates))


def orientations(rows: Array, rates: Array) -> tuple[Array, Array]:
    """Unit quaternions and angular velocities, from a curve's columns and their rates."""
    quats, spins = np.empty((len(rows), 4)), np.empty((len(rows), 3))
    if not _orient(dense(rows), dense(rates), quats, spins):
        raise InvalidInput("weights: expected quaternions near unit length in the last four columns")
    return quats, spins


def turn_to(row: Array, quat: Array) -> Array:
    """The rotation vector that gives a curve's row this orientation. Of those that do, the nearest to its own."""
    change = quaternions.multiply(quat, quaternions.inverse(row[-7:-3]))
    turn = quaternions.to_rotvec(change if change[3] >= 0 else -change)
    axis = turn if turn @ turn > 1e-18 else row[-3:]
    if not (length := math.sqrt(axis @ axis)):
        return turn
    whole: Array = 2 * np.pi * axis / length
    return turn + round(float((row[-3:] - turn) @ whole / (whole @ whole))) * whole


def turn_rate_for(row: Array, rate: Array, spin: ArrayLike) -> Array:
    """The rate of a row's rotation vector that gives it this angular velocity, which is affine in that rate."""
    rates = np.tile(rate, (4, 1))
    rates[:, -3:] = np.eye(4, 3, -1)
    spins = orientations(np.tile(row, (4, 1)), rates)[1]
    return np.asarray(np.linalg.lstsq((spins[1:] - spins[0]).T, spin - spins[0])[0])


def _drifted(curve: Curve, elapsed: Array, order: int) -> Array | float:
    if curve.drift is None or order > 1:
        return 0.0
    return curve.drift if order else elapsed[:, None] * curve.drift


_Quat = tuple[float, float, float, float]


@compiled
def _product(a: _Quat, b: _Quat) -> _Quat:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@compiled
def _orient(rows: Array, rates: Array, quats: Array, spins: Array) -> bool:
    """q = exp(e) p / |p|, and the angular velocity is 2 q' / q. False if some p has no direction."""
    for i in range(len(rows)):
        x, y, z, dx, dy, dz = rows[i, -3], rows[i, -2], rows[i, -1], rates[i, -3], rates[i, -2], rates[i, -1]
        square, growth = x * x + y * y + z * z, x * dx + y * dy + z * dz
        cosine, sinc, slope = 1 - square / 8, 1 / 2 - square / 48, -1 / 24 * growth
        if square > 1e-8:
            angle = math.sqrt(square)
            cosine, sinc = math.cos(angle / 2), math.sin(angle / 2) / angle
            slope = (cosine / 2 - sinc) / square * growth
        turn = (sinc * x, sinc * y, sinc * z, cosine)
        turning = (sinc * dx + slope * x, sinc * dy + slope * y, sinc * dz + slope * z, -sinc / 2 * growth)
        shown = (rows[i, -7], rows[i, -6], rows[i, -5], rows[i, -4])
        q, a = _product(turn, shown), _product(turning, shown)
        b = _product(turn, (rates[i, -7], rates[i, -6], rates[i, -5], rates[i, -4]))
        spin = _product((a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]), (-q[0], -q[1], -q[2], q[3]))
        length = math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
        if not 1e-6 < length < 1e6:
            return False
        for k in range(4):
            quats[i, k] = q[k] / length
        for k in range(3):
            spins[i, k] = 2 * spin[k] / (length * length)
    return True

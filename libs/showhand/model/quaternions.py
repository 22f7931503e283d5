"""Unit quaternions in x, y, z, w order. Every function broadcasts over leading axes."""

import numpy as np
from numpy.typing import ArrayLike

from showhand.model.arrays import Array

_CONJUGATE: Array = np.array([-1.0, -1.0, -1.0, 1.0])
IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
POINTING_DOWN = np.array([1.0, 0.0, 0.0, 0.0])
"""A level tool at heading zero: its z axis points down and its x axis along the world's."""


def multiply(a: Array, b: Array) -> Array:
    """The rotation `b` followed by the rotation `a`."""
    ax, ay, az, aw = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bx, by, bz, bw = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    product = np.empty(np.broadcast_shapes(a.shape, b.shape))
    product[..., 0] = aw * bx + ax * bw + ay * bz - az * by
    product[..., 1] = aw * by - ax * bz + ay * bw + az * bx
    product[..., 2] = aw * bz + ax * by - ay * bx + az * bw
    product[..., 3] = aw * bw - ax * bx - ay * by - az * bz
    return product


def inverse(quat: Array) -> Array:
    return quat * _CONJUGATE


def rotate(quat: Array, vector: ArrayLike) -> Array:
    vector = np.asarray(vector, dtype=np.float64)
    pure = np.concatenate([vector, np.zeros((*vector.shape[:-1], 1))], axis=-1)
    return multiply(multiply(quat, pure), inverse(quat))[..., :3]


def from_rotvec(rotvec: ArrayLike) -> Array:
    rotvec = np.asarray(rotvec, dtype=np.float64)
    half = np.linalg.norm(rotvec, axis=-1, keepdims=True) / 2
    return np.concatenate([rotvec * np.sinc(half / np.pi) / 2, np.cos(half)], axis=-1)


def to_rotvec(quat: Array) -> Array:
    """Axis times angle. The sign of `quat` counts: a negative w gives the long way round, up to a full turn."""
    sine = np.linalg.norm(quat[..., :3], axis=-1, keepdims=True)
    rotvec: Array = quat[..., :3] * (2 * np.arctan2(sine, quat[..., 3:]) / np.maximum(sine, 1e-300))
    return rotvec


def turning(start: Array, end: Array) -> Array:
    """The shortest rotation from one direction to another. For one pair."""
    start, end = normalized(start), normalized(end)
    if start @ end > -1 + 1e-9:
        return normalized(np.append(np.cross(start, end), 1 + start @ end))
    return normalized(np.append(np.cross(start, np.eye(3)[np.abs(start).argmin()]), 0))


def about_z(angle: ArrayLike) -> Array:
    return from_rotvec(np.multiply.outer(angle, [0.0, 0.0, 1.0]))


def yaw(quat: Array) -> Array:
    """The part of the rotation that is about the vertical, from -pi to pi."""
    return wrapped(2 * np.arctan2(quat[..., 2], quat[..., 3]))


def heading(tool_quat: Array) -> Array:
    """Which way a tool faces, seen from above, however it is tilted."""
    return yaw(multiply(tool_quat, inverse(POINTING_DOWN)))


def tilt(quat: Array, up: ArrayLike = (0, 0, -1)) -> Array:
    """Radians from the vertical of an axis of the frame. By default, how far a tool is from pointing down."""
    return np.arccos(np.clip(rotate(quat, up)[..., 2], -1, 1))


def wrapped(angle: ArrayLike) -> Array:
    """The same direction, from -pi to pi."""
    return (np.asarray(angle, dtype=np.float64) + np.pi) % (2 * np.pi) - np.pi


def angle_between(a: Array, b: Array) -> Array:
    angle: Array = 2 * np.arccos(np.minimum(np.abs(np.sum(a * b, axis=-1)), 1.0))
    return angle


def continuous(quats: Array) -> Array:
    """The same (n, 4) rotations, with signs chosen so that neighbours never flip."""
    flips = np.where(np.sum(quats[1:] * quats[:-1], axis=1) < 0, -1.0, 1.0)
    signs: Array = np.concatenate([[1.0], np.cumprod(flips)])
    return quats * signs[:, None]


def continuing(last: Array | None, quats: Array) -> Array:
    """As `continuous`, for a run that follows the quaternion `last`, if there is one."""
    return continuous(quats) if last is None else continuous(np.vstack([last, quats]))[1:]


def normalized(quat: Array) -> Array:
    unit: Array = quat / np.linalg.norm(quat, axis=-1, keepdims=True)
    return unit


def to_matrix(quat: Array) -> Array:
    return np.swapaxes(rotate(quat[..., None, :], np.eye(3)), -1, -2)


def from_matrix(matrix: Array) -> Array:
    (a, b, c), (d, e, f), (g, h, i) = np.moveaxis(matrix, (-2, -1), (0, 1))
    # Each row of 4 q q^T is a multiple of q, and the one with the largest diagonal is the most exact.
    rows = [
        [1 + a - e - i, b + d, c + g, h - f],
        [b + d, 1 - a + e - i, f + h, c - g],
        [c + g, f + h, 1 - a - e + i, d - b],
        [h - f, c - g, d - b, 1 + a + e + i],
    ]
    outer = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    best = np.argmax(np.diagonal(outer, axis1=-2, axis2=-1), axis=-1)
    return normalized(np.take_along_axis(outer, best[..., None, None], axis=-2)[..., 0, :])


def from_roll_pitch_yaw(angles: Array) -> Array:
    roll, pitch, yaw = np.moveaxis(from_rotvec(angles[..., None] * np.eye(3)), -2, 0)
    return multiply(yaw, multiply(pitch, roll))


def to_roll_pitch_yaw(quat: Array) -> Array:
    """Turns about the fixed x, y and z axes, in that order, as URDF writes them. For one quaternion."""
    matrix = to_matrix(quat)
    about_vertical = np.arctan2(matrix[1, 0], matrix[0, 0])
    rest = to_matrix(about_z(-about_vertical)) @ matrix
    return np.array([np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), about_vertical])

"""Compiled kinematics of a chain of revolute joints.

`origins` (n + 1, 4, 4) leads from each joint's frame to the next and last to the tool. Every joint turns about its z.
"""

import numpy as np

from showhand.kinematics.chains import place
from showhand.model.arrays import Array
from showhand.model.compiled import compiled

_TOLERANCE = 1e-7
_LONGEST_STEP = 0.3
place_joints = compiled(place)


@compiled
def forward(origins: Array, joints: Array, frames: Array) -> None:
    """Fills the top three rows of `frames` (m, n + 1, 4, 4) for each row of `joints`."""
    for sample in range(len(joints)):
        place_joints(origins, joints[sample], frames[sample])


@compiled
def _linearize(frames: Array, target: Array, error: Array, jacobian: Array) -> float:
    """Fills the tool's error and Jacobian in the world's axes, and returns the error's size."""
    last = len(frames) - 1
    trace = sine = size = 0.0
    for a in range(3):
        b, c = (a + 1) % 3, (a + 2) % 3
        error[a] = target[a, 3] - frames[last, a, 3]
        error[3 + a] = 0.0
        for axis in range(3):
            error[3 + a] += (frames[last, b, axis] * target[c, axis] - frames[last, c, axis] * target[b, axis]) / 2
            trace += frames[last, a, axis] * target[a, axis]
        sine += error[3 + a] ** 2
        size += error[a] ** 2
        for k in range(last):
            lever_b, lever_c = frames[last, b, 3] - frames[k, b, 3], frames[last, c, 3] - frames[k, c, 3]
            jacobian[a, k] = frames[k, b, 2] * lever_c - frames[k, c, 2] * lever_b
            jacobian[3 + a, k] = frames[k, a, 2]
    angle = np.arctan2(np.sqrt(sine), (trace - 1) / 2)
    for a in range(3):
        error[3 + a] *= angle / max(np.sqrt(sine), 1e-12)
    return float(np.sqrt(size + angle**2))


@compiled
def _correct(jacobian: Array, error: Array, damping: float, step: Array, system: Array) -> None:
    """Adds to `step` the damped least change that makes `jacobian @ step` equal `error`."""
    for row in range(6):
        system[row, 6] = error[row]
        for k in range(len(step)):
            system[row, 6] -= jacobian[row, k] * step[k]
        for column in range(6):
            system[row, column] = damping if row == column else 0.0
            for k in range(len(step)):
                system[row, column] += jacobian[row, k] * jacobian[column, k]
    # The system is positive definite, so elimination needs no pivoting.
    for pivot in range(6):
        for row in range(6):
            if row != pivot:
                ratio = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, 7):
                    system[row, column] -= ratio * system[pivot, column]
    for row in range(6):
        for k in range(len(step)):
            step[k] += jacobian[row, k] * system[row, 6] / system[row, row]


@compiled
def follow(
    origins: Array, bounds: Array, targets: Array, rests: Array, pulls: Array, joints: Array, errors: Array
) -> None:
    """Solves each of `targets` (m, 4, 4) from the one before, and the first from `joints[0]`.

    `bounds` (2, n) holds the lower limits and the upper ones. Each solution drifts toward its posture in `rests`, by
    its share in `pulls`, without moving the tool. Fills `joints` (m, n) and `errors` (m, 6).
    """
    n = joints.shape[1]
    frames, jacobian, system, step = np.zeros((n + 1, 4, 4)), np.zeros((6, n)), np.zeros((6, 7)), np.zeros(n)
    for sample in range(len(targets)):
        angles, error = joints[sample], errors[sample]
        for k in range(n):
            angles[k] = joints[max(sample - 1, 0), k]
        for iteration in range(60):
            place_joints(origins, angles, frames)
            size = _linearize(frames, targets[sample], error, jacobian)
            if size < _TOLERANCE and iteration:
                break
            for k in range(n):
                if (angles[k] <= bounds[0, k] and step[k] < 0) or (angles[k] >= bounds[1, k] and step[k] > 0):
                    for row in range(6):
                        jacobian[row, k] = 0.0
                step[k] = 0.0 if iteration else pulls[sample] * (rests[sample, k] - angles[k])
            _correct(jacobian, error, 1e-6 + 0.05 * size**2, step, system)
            longest = _LONGEST_STEP
            for k in range(n):
                longest = max(longest, abs(step[k]))
            for k in range(n):
                angles[k] = min(max(angles[k] + step[k] * _LONGEST_STEP / longest, bounds[0, k]), bounds[1, k])

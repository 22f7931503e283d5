"""movement_primitives, called as its manual does, with Showhand's arrays in and out."""

from importlib import import_module
from typing import Any

import numpy as np
from movement_primitives.dmp import DMP, CartesianDMP

from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.primitive import Example

import_module("movement_primitives.dmp_fast")  # without its Cython it would fall back to Python, and lose unfairly


def rows_of(example: Example) -> Array:
    """It writes a quaternion's w first, and needs signs that do not flip."""
    if example.quats_xyzw is None:
        return example.positions
    return np.hstack([example.positions, np.roll(quaternions.continuous(example.quats_xyzw), 1, axis=1)])


def fit(times: Array, rows: Array, turns: bool, n_weights: int = 50, smooth_scaling: bool = False) -> Any:
    """For even times from 0. It integrates in its default steps of 1 ms, and rounding must not split one in two."""
    settings = {"execution_time": times[-1], "dt": times[1], "int_dt": 1e-3 + 1e-9}
    settings |= {"n_weights_per_dim": n_weights, "smooth_scaling": smooth_scaling}
    peer = CartesianDMP(**settings) if turns else DMP(rows.shape[1], **settings)
    peer.imitate(times, rows)
    return peer


def open_loop(peer: Any, start: Array, goal: Array) -> Any:
    """Its fastest rollout, which always starts at rest."""
    peer.configure(start_y=start, goal_y=goal)
    return peer.open_loop()


def stepped(peer: Any, example: Example) -> tuple[Array, Array]:
    """Its most exact rollout: positions and quaternions, from the example's start and start velocity to its goal."""
    assert example.quats_xyzw is not None
    rows, (first, second) = rows_of(example), quaternions.continuous(example.quats_xyzw[:2])
    rows[:, 3:] *= np.sign(rows[0, 3:] @ peer.start_y[3:])
    turn = quaternions.to_rotvec(quaternions.multiply(second, quaternions.inverse(first)))
    velocity = np.append(rows[1, :3] - rows[0, :3], turn) / example.times[1]
    peer.configure(start_y=rows[0], start_yd=velocity, goal_y=rows[-1])
    peer.reset()
    path = [rows[0]]
    for _ in example.times[1:]:
        reached, velocity = peer.step(path[-1], velocity)
        path.append(reached)
    return np.array(path)[:, :3], quaternions.normalized(np.roll(np.array(path)[:, 3:], -1, axis=1))

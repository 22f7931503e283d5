"""Between examples, control points and primitives. A row is a position, followed by its quaternion if it has one."""

from typing import Any

import numpy as np

from showhand.dmp._gaussian import PHASES, gaussian_rows
from showhand.dmp._smoothing import smoothed
from showhand.dmp._splines import evaluate
from showhand.model import quaternions
from showhand.model.arrays import Array
from showhand.model.errors import InvalidInput
from showhand.model.primitive import Example, Primitive, checked_count

METRES_PER_RADIAN = 0.1
"""What turning counts for, where it must be weighed against moving."""


def rows_of(example: Example) -> Array:
    """In the example's frame, with no flips of sign."""
    positions, quats = example.positions, example.quats_xyzw
    if example.frame is not None:
        world_in_frame = example.frame.inverse()
        positions = world_in_frame.apply(positions)
        quats = None if quats is None else quaternions.multiply(world_in_frame.quat_xyzw, quats)
    return positions if quats is None else np.hstack([positions, quaternions.continuous(quats)])


def weighed(rows: Array, dimensions: int) -> Array:
    """Rows whose distances are in metres. A quaternion moves by half of the angle that it turns."""
    return np.hstack([rows[:, :dimensions], 2 * METRES_PER_RADIAN * rows[:, dimensions:]])


def deviations(rows: Array, mean: Array, dimensions: int) -> Array:
    """Of each position from the mean's, and of each orientation as a rotation vector."""
    moved = (rows - mean)[..., :dimensions]
    if rows.shape[-1] == dimensions:
        return moved
    turned = quaternions.multiply(rows[..., dimensions:], quaternions.inverse(mean[..., dimensions:]))
    return np.concatenate([moved, quaternions.to_rotvec(turned)], axis=-1)


def fitted(times: Array, rows: Array, dimensions: int, n_weights: int) -> Array:
    """Control points. Positions and quaternions each have their own noise."""
    phases, count = (times - times[0]) / (times[-1] - times[0]), checked_count(n_weights) + 2
    blocks = rows[:, :dimensions], rows[:, dimensions:]
    return np.hstack([smoothed(phases, block, count) for block in blocks if block.size])


def parameters(controls: Array, duration: float, dimensions: int) -> dict[str, Any]:
    """The fields of the primitive that has these control points."""
    start, goal = controls[0], controls[-1]
    fields = {"duration": duration, "start": start[:dimensions], "goal": goal[:dimensions], "weights": controls[1:-1]}
    if len(start) == dimensions:
        return fields
    quats = evaluate(controls[:, dimensions:], np.linspace(0, 1, 4 * len(controls)))
    if np.einsum("ij,ij->i", quats, quats).min() < 0.25:
        raise InvalidInput(f"the orientation turns too fast for {len(controls) - 2} weights, or jumps")
    ends = quaternions.normalized(controls[[0, -1], dimensions:])
    return fields | {"start_quat_xyzw": ends[0], "goal_quat_xyzw": ends[1]}


def controls_of(primitive: Primitive) -> Array:
    dimensions, weights = len(primitive.start), primitive.weights
    if primitive.gaussian_weights is not None:
        weights = fitted(PHASES, gaussian_rows(primitive, primitive.gaussian_weights), dimensions, 100)[1:-1]
    assert weights is not None
    controls = np.zeros((len(weights) + 2, dimensions + 7 * primitive.turns))
    controls[0, :dimensions], controls[-1, :dimensions] = primitive.start, primitive.goal
    controls[1:-1, : dimensions + 4] = weights
    if primitive.turns:
        controls[0, dimensions:-3], controls[-1, dimensions:-3] = primitive.start_quat_xyzw, primitive.goal_quat_xyzw
    return controls

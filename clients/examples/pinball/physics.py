"""The ball. Its state is x, y and their velocities, in ball radii a step."""

import math

import numpy as np

from examples.pinball.layout import Layout
from showhand.model.arrays import Array
from showhand.model.compiled import compiled

FEATURES = ("x", "y", "vx", "vy")
THRUSTS = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]) / 5
"""What each action adds to the velocity."""
_PRIZE = 10_000.0
_DRAG, _SUBSTEPS = 0.995, 20


def at_rest(place: Array) -> Array:
    return np.append(place, [0.0, 0.0])


def action_nearest(thrust: Array) -> int:
    return int(((THRUSTS - thrust) ** 2).sum(axis=1).argmin())


def slipped(action: int, chance: float, rng: np.random.Generator) -> int:
    return int(rng.integers(len(THRUSTS))) if rng.random() < chance else action


def step(layout: Layout, state: Array, action: int) -> tuple[Array, float, bool]:
    """The next state, the reward, and whether the ball is in the target."""
    after = state.copy()
    done = _roll(after, THRUSTS[action], layout.edges, layout.ball_radius, layout.target, layout.target_radius)
    return after, _PRIZE if done else -5.0 if action else -1.0, done


def clearance(layout: Layout, place: Array) -> float:
    """How far the ball is from touching a wall there."""
    return math.hypot(*_from_wall(place[0], place[1], layout.edges)) - layout.ball_radius


@compiled
def _from_wall(x: float, y: float, edges: Array) -> tuple[float, float]:
    """The way from the nearest point of any edge to here."""
    least, way = math.inf, (0.0, 0.0)
    for k in range(len(edges)):
        dx, dy, ex, ey = x - edges[k, 0], y - edges[k, 1], edges[k, 2], edges[k, 3]
        along = min(max((dx * ex + dy * ey) / (ex * ex + ey * ey), 0.0), 1.0)
        dx, dy = dx - along * ex, dy - along * ey
        if dx * dx + dy * dy < least:
            least, way = dx * dx + dy * dy, (dx, dy)
    return way


@compiled
def _roll(state: Array, thrust: Array, edges: Array, radius: float, target: Array, target_radius: float) -> bool:
    tick, room = radius / _SUBSTEPS, 0.0
    for axis in range(2):
        state[2 + axis] = min(max(state[2 + axis] + thrust[axis], -1.0), 1.0)
    for _ in range(_SUBSTEPS):
        vx, vy = state[2], state[3]
        x, y = state[0] + tick * vx, state[1] + tick * vy
        # The walls are searched only once the ball has used up the room that the last search found.
        room -= tick * math.hypot(vx, vy)
        if room < 0:
            nx, ny = _from_wall(x, y, edges)
            room, outward = math.hypot(nx, ny) - radius, (vx * nx + vy * ny) / (nx * nx + ny * ny)
            if room < 0 and outward < 0:
                # A bounce takes the place of the move, so that the ball cannot work its way into a wedge.
                state[2], state[3] = vx - 2 * outward * nx, vy - 2 * outward * ny
                continue
        state[0], state[1] = x, y
        if math.hypot(x - target[0], y - target[1]) < target_radius:
            return True
    state[2], state[3] = _DRAG * state[2], _DRAG * state[3]
    return False

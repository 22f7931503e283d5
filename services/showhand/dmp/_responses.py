"""How a primitive's spring answers each of its weights.

Over the phase s, from 0 to 1, a motion is y = y0 + (g - y0) m(s) + e(s), with m the minimum-jerk profile and

    e'' = -K e - D e' + K f(s),    f(s) = sum_i w_i psi_i(s) / sum_i psi_i(s).

The forcing is not scaled by g - y0, so a goal near the start cannot blow the motion up. As e is linear in the weights,
a rollout is one product with the responses, and a fit is least squares on positions.
"""

from functools import lru_cache

import numpy as np

from showhand.model.arrays import Array, minimum_jerk

PHASES = np.linspace(0, 1, 1001)
_DAMPING = 25.0
"""D. The spring is critically damped, so K is D * D / 4."""


@lru_cache(maxsize=16)
def responses(n_weights: int) -> Array:
    """(phases, 1 + n_weights): e for a unit start velocity, then for each unit weight, each ending at zero."""
    rate, step = _DAMPING / 2, PHASES[1]
    bases = np.exp(-0.5 * ((PHASES[:, None] - np.linspace(0, 1, n_weights)) * (n_weights - 1) / 0.8) ** 2)
    forcing = rate**2 * bases / bases.sum(axis=1, keepdims=True)
    impulse = PHASES * np.exp(-rate * PHASES)
    lags = np.arange(len(PHASES))
    forced = impulse[np.maximum(lags[:, None] - lags, 0)] @ forcing * step
    columns = np.column_stack([impulse, forced])
    # Taking out what is left at the end makes every rollout arrive exactly, whatever its weights.
    ending_at_zero: Array = columns - minimum_jerk(PHASES)[:, None] * columns[-1]
    return ending_at_zero


@lru_cache(maxsize=16)
def least_squares(n_weights: int) -> Array:
    """The matrix that takes e, at every phase, to the weights that reproduce it best."""
    return np.asarray(np.linalg.pinv(responses(n_weights), rcond=1e-7), dtype=np.float64)

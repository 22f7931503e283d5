"""The model of one segment: Bayesian linear regression with several outputs that share a noise level."""

import math
from typing import NamedTuple

from showhand.model.arrays import Array
from showhand.model.compiled import compiled


class Prior(NamedTuple):
    """sigma^2 ~ InvGamma(v/2, u/2), and each weight ~ N(0, sigma^2 delta)."""

    u: float
    v: float
    delta: float


@compiled
def log_marginal(moments: Array, squares: float, count: int, prior: Prior, scratch: Array) -> float:
    """The log density of a segment's outputs, with the weights and the noise integrated out.

    For (count, m) basis values X and (count, d) outputs Y, `moments` is X^T [X Y] and `squares` is the sum of Y^2.
    Both add when segments are joined. `scratch` has the shape of `moments` and is overwritten.
    """
    m, width = moments.shape
    for row in range(m):
        for column in range(row, width):
            scratch[row, column] = moments[row, column]
        scratch[row, row] += 1 / prior.delta
    # Eliminating [A + D | b] gives both delta^m |A + D| and b^T (A + D)^-1 b.
    log_determinant, residual = 0.0, squares
    for row in range(m):
        inverse = 1 / scratch[row, row]
        log_determinant += math.log(scratch[row, row] * prior.delta)
        for column in range(m, width):
            residual -= scratch[row, column] * scratch[row, column] * inverse
        for below in range(row + 1, m):
            for column in range(below, width):
                scratch[below, column] -= scratch[row, below] * inverse * scratch[row, column]
    n = count * (width - m)
    return float(
        math.lgamma((n + prior.v) / 2)
        - math.lgamma(prior.v / 2)
        - n / 2 * math.log(math.pi * prior.u)
        - (width - m) / 2 * log_determinant
        - (n + prior.v) / 2 * math.log1p(residual / prior.u)
    )

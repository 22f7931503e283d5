"""The model of one segment: Bayesian linear regression of discounted returns, with outputs that share a noise level.

With a discount of 0 each return is that step's own output, and this is plain regression.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from showhand.model.arrays import Array
from showhand.model.compiled import compiled, inlined


class Prior(NamedTuple):
    """sigma^2 ~ InvGamma(v/2, u/2), and each weight ~ N(0, sigma^2 delta)."""

    u: float
    v: float
    delta: float


@dataclass(frozen=True, eq=False)
class Statistics:
    """All that the regression needs of (count, m) basis values X and (count, d) returns Y. Those of a union add."""

    gram: Array
    """X^T X."""
    moments: Array
    """X^T Y."""
    squares: float
    count: int

    @staticmethod
    def of(basis: Array, returns: Array) -> "Statistics":
        return Statistics(basis.T @ basis, basis.T @ returns, float(np.sum(returns**2)), len(basis))

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.gram + other.gram, self.moments + other.moments, self.squares + other.squares, self.count + other.count
        )

    def weights(self, prior: Prior) -> Array:
        """(m, d): their posterior mean."""
        return np.asarray(np.linalg.solve(self.gram + np.eye(len(self.gram)) / prior.delta, self.moments), np.float64)

    def log_marginal(self, prior: Prior) -> float:
        """The log density of the returns, with the weights and the noise integrated out."""
        from scipy.linalg import cholesky, solve_triangular  # slow to import

        lower = cholesky(prior.delta * self.gram + np.eye(len(self.gram)), lower=True, check_finite=False)
        explained = prior.delta * np.sum(solve_triangular(lower, self.moments, lower=True, check_finite=False) ** 2)
        outputs, residual = self.moments.shape[1], max(self.squares - explained, 0.0)
        values, log_determinant = self.count * outputs, 2 * np.log(lower.diagonal()).sum()
        return log_normaliser(values, prior) + log_fit(values, outputs, log_determinant, residual, prior)


def returns_of(rewards: Array, discount: float) -> Array:
    """For each row, the discounted sum of the rewards from there to the last."""
    from scipy.signal import lfilter  # slow to import

    returns: Array = lfilter([1.0], [1.0, -discount], rewards[::-1], axis=0)[::-1]
    return returns


@compiled
def log_normaliser(values: int, prior: Prior) -> float:
    """The part of the log marginal that depends only on how many numbers there are."""
    return math.lgamma((values + prior.v) / 2) - math.lgamma(prior.v / 2) - values / 2 * math.log(math.pi * prior.u)


@inlined
def log_fit(values: int, outputs: int, log_determinant: float, residual: float, prior: Prior) -> float:
    """The rest of it. The determinant is that of I + delta X^T X."""
    return -outputs / 2 * log_determinant - (values + prior.v) / 2 * math.log(1 + residual / prior.u)


class Running(NamedTuple):
    """Regressions that take one sample at a time, in O(m^2). Each has a slot, the first index of every array."""

    factors: Array
    """(slots, m, m + d + 1): Gentleman's square-root-free QR of [X Y g], with X^T X + I/delta's pivots on the diagonal.

    The column g holds the share of the latest reward in each sample's return.
    """
    residuals: Array
    """(slots, d + 2): of the columns' residuals, the products Y.g, g.g, and Y.Y summed over the outputs."""
    log_determinants: Array

    @staticmethod
    def empty(slots: int, terms: int, outputs: int) -> "Running":
        return Running(np.zeros((slots, terms, terms + outputs + 1)), np.zeros((slots, outputs + 2)), np.zeros(slots))


@inlined
def restart(factors: Array, residuals: Array, log_determinants: Array, slot: int, m: int, prior: Prior) -> None:
    for i in range(m):
        for j in range(factors.shape[2]):
            factors[slot, i, j] = 0.0
        factors[slot, i, i] = 1 / prior.delta
    for j in range(residuals.shape[1]):
        residuals[slot, j] = 0.0
    log_determinants[slot] = 0.0


@inlined
def absorb(
    factors: Array, residuals: Array, log_determinants: Array, slot: int, m: int, row: Array, discount: float
) -> float:
    """Adds a sample, and gives the sum of squared residuals. `row` is m basis values then d rewards, and is spoiled."""
    d = residuals.shape[1] - 2
    g = width = m + d
    if discount:
        # The new reward joins the return of every earlier sample.
        width, row[g] = g + 1, 1.0
        residuals[slot, d] *= discount * discount
        for j in range(d):
            shared = discount * residuals[slot, j]
            residuals[slot, j] = shared + row[m + j] * residuals[slot, d]
            residuals[slot, d + 1] += row[m + j] * (shared + residuals[slot, j])
        for i in range(m):
            factors[slot, i, g] *= discount
            for j in range(m, g):
                factors[slot, i, j] += row[j] * factors[slot, i, g]
    weight = 1.0
    for i in range(m):
        x, pivot = row[i], factors[slot, i, i]
        factors[slot, i, i] = grown = pivot + weight * x * x
        share = weight / grown
        weight = share * pivot
        for j in range(np.uintp(i + 1), np.uintp(width)):  # unsigned, which spares the check for negative indices
            row[j] -= x * factors[slot, i, j]
            factors[slot, i, j] += share * x * row[j]
    log_determinants[slot] -= math.log(weight)
    squares = 0.0
    for j in range(np.uintp(m), np.uintp(g)):
        squares += row[j] * row[j]
    residuals[slot, d + 1] += weight * squares
    if discount:
        for j in range(d + 1):
            residuals[slot, j] += weight * row[m + j] * row[g]
    return float(residuals[slot, d + 1])

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import multivariate_t

from showhand.segmentation.changepoints import changepoints, resample
from showhand.segmentation.regression import Prior, log_marginal

PRIOR = Prior(u=0.3, v=3.0, delta=20.0)


def student(basis, outputs, prior):
    shape = np.kron(np.eye(outputs.shape[1]), np.eye(len(basis)) + prior.delta * basis @ basis.T)
    return multivariate_t(shape=shape * prior.u / prior.v, df=prior.v).logpdf(outputs.T.ravel())


def marginal(basis, outputs, prior):
    moments = basis.T @ np.hstack([basis, outputs])
    return log_marginal(moments, np.sum(outputs**2), len(basis), prior, np.empty_like(moments))


def exact_map(features, outputs, evidence, mean_length):
    """Tries every start for every end, with the length prior written out in full."""
    n, p = len(outputs), 1 / mean_length
    best = [(0.0, [])]
    for end in range(1, n + 1):
        options = []
        for start in range(end):
            basis = np.column_stack([np.ones(end - start), features[start:end] - features[start]])
            length = (end - start - 1) * np.log1p(-p) + (np.log(p) if end < n else 0)
            score = best[start][0] + evidence[start] + length + marginal(basis, outputs[start:end], PRIOR)
            options.append((score, [*best[start][1], start]))
        best.append(max(options))
    return best[-1][1][1:]


def lines(rng, lengths, noise):
    pieces = [rng.normal(0, 2, 2) + np.outer(np.arange(length) / 20, rng.normal(size=2)) for length in lengths]
    return np.arange(sum(lengths))[:, None] / 20, np.vstack(pieces) + rng.normal(0, noise, (sum(lengths), 2))


def survivors(weights, size, draw):
    keep = np.zeros(len(weights), dtype=bool)
    resample(np.array(weights), size, draw, keep)
    return keep


@pytest.mark.parametrize(("n", "m", "d"), [(1, 2, 1), (3, 5, 2), (12, 1, 1), (20, 3, 4)])
@pytest.mark.parametrize("prior", [PRIOR, Prior(u=120.0, v=1000.0, delta=4.0)])
def test_the_marginal_likelihood_is_a_multivariate_t(n, m, d, prior):
    rng = np.random.default_rng(n)
    basis, outputs = rng.normal(size=(n, m)), rng.normal(size=(n, d))
    assert marginal(basis, outputs, prior) == pytest.approx(student(basis, outputs, prior), rel=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_with_a_particle_for_each_sample_the_filter_is_exact(seed):
    rng = np.random.default_rng(seed)
    features, outputs = lines(rng, rng.integers(2, 15, 7), noise=0.6)
    features = np.hstack([features, rng.normal(size=(len(features), seed % 2))])
    evidence = rng.normal(2, 4, len(outputs))
    expected = exact_map(features, outputs, evidence, 10.0)
    assert len(expected) >= 3
    assert changepoints(features, outputs, evidence, PRIOR, 10.0, particles=len(outputs)) == expected


def test_a_few_particles_find_the_exact_cuts_of_long_segments():
    features, outputs = lines(np.random.default_rng(0), [60, 25, 80, 35], noise=0.2)
    evidence = np.zeros(200)
    assert exact_map(features, outputs, evidence, 50.0) == [60, 85, 165]
    for seed in range(5):
        assert changepoints(features, outputs, evidence, PRIOR, 50.0, particles=12, seed=seed) == [60, 85, 165]


@settings(deadline=None, derandomize=True, database=None, max_examples=300)
@given(st.lists(st.floats(-690, 0), min_size=2, max_size=50), st.floats(0, 1, exclude_max=True), st.data())
def test_resampling_keeps_exactly_the_number_asked_for(log_weights, draw, data):
    size = data.draw(st.integers(1, len(log_weights) - 1))
    assert survivors(np.exp(log_weights), size, draw).sum() == size


@pytest.mark.parametrize("spread", [0.0, 1.0, 4.0])
def test_resampling_keeps_the_heavy_and_the_rest_in_proportion(spread):
    weights = np.random.default_rng(0).lognormal(0, spread, 30)
    alpha = brentq(lambda alpha: np.minimum(1, weights / alpha).sum() - 10, weights.min(), weights.sum())
    kept = np.array([survivors(weights, 10, draw) for draw in (np.arange(1000) + 0.5) / 1000])
    chances = np.minimum(1, weights / alpha)
    assert kept[:, weights > alpha].all()
    assert kept.mean(axis=0) == pytest.approx(chances, abs=0.002)
    # Stratified: no run of particles from the first is a whole particle over or under its share.
    assert np.abs(np.cumsum(kept - chances, axis=1)).max() < 1

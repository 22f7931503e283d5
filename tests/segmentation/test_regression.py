import numpy as np
import pytest
from scipy.stats import multivariate_t

from showhand.segmentation.changepoints import Filter, Models
from showhand.segmentation.regression import Prior, Statistics, returns_of

PRIOR = Prior(u=0.3, v=3.0, delta=20.0)


def student(basis, returns, prior):
    shape = np.kron(np.eye(returns.shape[1]), np.eye(len(basis)) + prior.delta * basis @ basis.T)
    return multivariate_t(shape=shape * prior.u / prior.v, df=prior.v).logpdf(returns.T.ravel())


@pytest.mark.parametrize(("n", "m", "d"), [(1, 2, 1), (3, 5, 2), (12, 1, 1), (20, 3, 4), (520, 16, 1)])
@pytest.mark.parametrize("prior", [PRIOR, Prior(u=120.0, v=1000.0, delta=4.0)])
@pytest.mark.parametrize("discount", [0.0, 0.9, 1.0])
def test_the_marginal_likelihood_is_a_multivariate_t_in_one_go_and_sample_by_sample(n, m, d, prior, discount):
    rng = np.random.default_rng(n)
    basis, rewards = rng.normal(size=(n, m)), rng.normal(size=(n, d))
    returns = np.triu(discount ** np.abs(np.arange(n) - np.arange(n)[:, None])) @ rewards
    expected = pytest.approx(student(basis, returns, prior), rel=1e-9)
    assert Statistics.of(basis, returns_of(rewards, discount)).log_marginal(prior) == expected
    uncut = Filter(Models(prior, 10.0, discount), [m], d)
    uncut.push(basis, rewards, np.full(n, -np.inf))
    assert uncut.score == expected


def test_the_statistics_of_a_union_are_the_sums():
    rng = np.random.default_rng(0)
    basis, returns = rng.normal(size=(15, 4)), rng.normal(size=(15, 1))
    union = Statistics.of(basis[:6], returns[:6]) + Statistics.of(basis[6:], returns[6:])
    assert union.log_marginal(PRIOR) == pytest.approx(student(basis, returns, PRIOR))
    ridge = np.linalg.lstsq(np.vstack([basis, np.eye(4) / PRIOR.delta**0.5]), np.vstack([returns, np.zeros((4, 1))]))[0]
    assert union.weights(PRIOR) == pytest.approx(ridge)

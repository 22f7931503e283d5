import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq

from showhand.segmentation.resampling import resample


def survivors(weights, size, draw):
    keep = np.zeros(len(weights), dtype=bool)
    resample(np.array(weights), size, draw, keep)
    return keep


@settings(max_examples=300)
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

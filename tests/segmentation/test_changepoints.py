import pickle
from itertools import pairwise

import numpy as np
import pytest

from showhand.segmentation.changepoints import Filter, Models, margins
from showhand.segmentation.regression import Prior, Statistics, returns_of

PRIOR = Prior(u=0.3, v=3.0, delta=20.0)
LINES = Models(PRIOR, 50.0, relative=True)


def marginal(models, basis, rewards):
    if models.relative:
        basis = np.column_stack([basis[:, 0], basis[:, 1:] - basis[0, 1:]])
    return Statistics.of(basis, returns_of(rewards, models.discount)).log_marginal(models.prior)


def exact_map(models, bases, rewards, evidence):
    """Tries every start and model for every end, with the length prior written out in full."""
    n, p = len(rewards), 1 / models.mean_length
    best = [(0.0, [])]
    for end in range(1, n + 1):
        options = []
        for start in range(end):
            length = (end - start - 1) * np.log1p(-p) + (np.log(p) if end < n else 0)
            for model, basis in enumerate(bases):
                fit = marginal(models, basis[start:end], rewards[start:end]) - np.log(len(bases))
                options.append((best[start][0] + evidence[start] + length + fit, [*best[start][1], (start, model)]))
        best.append(max(options))
    return best[-1][1]


def lines(rng, lengths, noise):
    pieces = [rng.normal(0, 2, 2) + np.outer(np.arange(length) / 20, rng.normal(size=2)) for length in lengths]
    n = sum(lengths)
    return np.column_stack([np.ones(n), np.arange(n) / 20]), np.vstack(pieces) + rng.normal(0, noise, (n, 2))


def filtered(models, bases, rewards, evidence, parts=(), **options):
    search = Filter(models, [basis.shape[1] for basis in bases], rewards.shape[1], **options)
    for part in np.split(np.arange(len(rewards)), parts):
        search.push(np.hstack(bases)[part], rewards[part], evidence[part])
    return search


def starts(search):
    return [stretch.start for stretch in search.stretches()]


@pytest.mark.parametrize("seed", range(6))
def test_with_a_particle_for_each_sample_the_filter_is_exact(seed):
    rng = np.random.default_rng(seed)
    ramp, rewards = lines(rng, rng.integers(2, 10, 6), noise=0.4)
    ramp[:, 1] += 0.5  # or two models would tie on the first sample
    bases = [ramp, ramp[:, :1], np.hstack([ramp, rng.normal(size=(len(ramp), 1))])][: 1 + seed % 3]
    models, evidence = (
        Models(PRIOR, 10.0, (0.0, 0.8, 1.0)[seed // 2], relative=len(bases) == 1),
        rng.normal(3, 4, len(ramp)),
    )
    expected = exact_map(models, bases, rewards, evidence)
    assert len(expected) >= 3
    assert filtered(models, bases, rewards, evidence, [7, 8, 20], particles=len(ramp)).stretches() == expected


def test_a_few_particles_find_the_exact_cuts_of_long_segments():
    ramp, rewards = lines(np.random.default_rng(0), [30, 15, 45, 20], noise=0.2)
    expected = exact_map(LINES, [ramp], rewards, np.zeros(110))
    assert [start for start, _ in expected] == [0, 30, 45, 90]
    for seed in range(5):
        assert filtered(LINES, [ramp], rewards, np.zeros(110), particles=8, seed=seed).stretches() == expected


@pytest.mark.parametrize("seed", range(5))
def test_how_the_samples_are_parted_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    ramp, rewards = lines(rng, rng.integers(3, 60, 150), noise=1.0)
    evidence = rng.normal(0, 2, len(ramp))
    whole = filtered(LINES, [ramp], rewards, evidence).stretches()
    search = Filter(LINES, [2], 2)
    for a, b in pairwise([0, *np.sort(rng.integers(0, len(ramp), 200)), len(ramp)]):
        search.push(ramp[a:b], rewards[a:b], evidence[a:b])
    assert search.stretches() == whole


def test_its_memory_does_not_grow_with_the_samples():
    rng, search, sizes = np.random.default_rng(0), Filter(Models(PRIOR, 1e4), [1], 1, particles=8), []
    for _ in range(10):
        search.push(np.ones((20_000, 1)), rng.normal(size=(20_000, 1)), np.zeros(20_000))
        sizes.append(len(pickle.dumps(search)))
    assert max(sizes) < 1.1 * sizes[0]


def test_infinite_evidence_forces_a_cut_or_forbids_one():
    ramp, rewards = lines(np.random.default_rng(0), [30, 30], noise=0.1)
    evidence = np.zeros(60)
    evidence[10], evidence[25:35] = np.inf, -np.inf
    found = starts(filtered(LINES, [ramp], rewards, evidence))
    assert 10 in found
    assert not set(found) & set(range(25, 35))


def test_a_margin_is_what_the_best_score_loses_without_that_cut():
    ramp, rewards = lines(np.random.default_rng(1), [20, 25, 15], noise=0.3)
    evidence = np.full(60, -np.inf)
    evidence[[20, 45]] = 1.5, -2.0
    both = filtered(LINES, [ramp], rewards, evidence)
    assert starts(both) == [0, 20, 45]
    without = [filtered(LINES, [ramp], rewards, np.where(np.arange(60) == k, -np.inf, evidence)) for k in (20, 45)]
    expected = [both.score - each.score for each in without]
    assert margins(LINES, [2], ramp, rewards, evidence, both.stretches()) == pytest.approx(expected)

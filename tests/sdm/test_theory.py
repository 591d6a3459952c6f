from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurobayes as nb
from neurobayes.sdm import predict_error, suggest_size

RNG = np.random.default_rng(0)
PATTERNS = RNG.integers(2, size=(30, 64))
QUERIES = PATTERNS[:5] ^ (np.arange(64) < 6)


@given(st.integers(0, 9), st.integers(0, 9), st.integers(0, 1000))
def test_read_moments_equal_an_enumeration(write_radius, read_radius, seed):
    rng = np.random.default_rng(seed)
    patterns, queries = rng.integers(2, size=(12, 9)), rng.integers(2, size=(3, 9))
    contents, weights = rng.exponential(size=(12, 2)), rng.integers(4, size=12)
    space = np.array(list(product([0, 1], repeat=9)))
    written = (space[:, None] != patterns).sum(axis=2) <= write_radius
    selected = (queries[:, None] != space).sum(axis=2) <= read_radius
    terms = selected[..., None] * (written * weights @ contents)
    predicted = predict_error(patterns, queries, 100, write_radius, read_radius, contents, weights)
    assert np.allclose(predicted.read_mean, 100 * terms.mean(axis=1))
    assert np.allclose(predicted.read_std**2, 100 * 412 / 511 * terms.var(axis=1))


def test_posterior_spread_and_coverage_match_monte_carlo():
    predicted = predict_error(PATTERNS, QUERIES, 2000, 25)
    posteriors = [
        nb.SDM(64, 2000, 25, seed=seed).write(PATTERNS).posterior(QUERIES) for seed in range(400)
    ]
    gaps = np.array([posterior.mean for posterior in posteriors]) - predicted.posterior_mean
    errors = np.array([posterior.stderr for posterior in posteriors])
    assert gaps.std(axis=0).mean() == pytest.approx(predicted.posterior_std.mean(), rel=0.05)
    assert 0.92 < np.mean(np.abs(gaps) < 1.96 * errors) < 0.98


def test_a_suggested_memory_has_the_wanted_error():
    loose, tight = (suggest_size(PATTERNS, QUERIES, error, noise=6) for error in (0.3, 0.1))
    assert loose.n_locations < tight.n_locations and tight.error <= 0.1
    settings = loose.n_locations, loose.write_radius, loose.read_radius
    means = [
        nb.SDM(64, *settings, seed).write(PATTERNS).posterior(QUERIES).mean for seed in range(100)
    ]
    error = np.sqrt(np.nanmean((np.array(means) - (2 * PATTERNS[:5] - 1)) ** 2))
    assert error == pytest.approx(loose.error, rel=0.15)
    assert np.isnan(means).mean() < 0.01


def test_impossible_requests_are_explained():
    with pytest.raises(nb.InputError, match="no query"):
        suggest_size(PATTERNS, QUERIES, 0.1, noise=1)
    twins = np.arange(256) < np.array([[0], [1]])
    with pytest.raises(nb.LimitError, match="addresses_near"):
        suggest_size(twins, twins, 0.01, noise=0)
    with pytest.raises(nb.LimitError, match="distinct patterns"):
        predict_error(RNG.integers(2, size=(5000, 64)), QUERIES, 100, 20)

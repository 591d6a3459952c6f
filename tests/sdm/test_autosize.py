import numpy as np
import pytest

from neurobayes.sdm import memory_for


@pytest.mark.parametrize(
    ("n_patterns", "n_bits", "flips"), [(4, 24, 2), (50, 256, 60), (400, 64, 5)]
)
def test_recalls_noisy_patterns_with_few_locations(n_patterns, n_bits, flips):
    patterns = np.random.default_rng(0).integers(2, size=(n_patterns, n_bits))
    queries = patterns ^ (np.arange(n_bits) < flips)
    sdm = memory_for(patterns, queries)
    assert sdm.n_locations <= 2048
    assert np.array_equal(sdm.read(queries) > 0, patterns)


def test_strangers_stay_empty_and_one_noisy_query_among_many_is_reached():
    rng = np.random.default_rng(1)
    patterns, strangers = rng.integers(2, size=(2, 10, 128))
    noisy = patterns[:1] ^ (np.arange(128) < 25)
    sdm = memory_for(patterns, np.vstack([np.tile(patterns, (100, 1)), noisy, strangers]))
    assert sdm.posterior(strangers).empty.all()
    assert np.array_equal(sdm.read(noisy) > 0, patterns[:1])


def test_no_pattern_is_lost_to_the_budget():
    patterns = np.random.default_rng(2).integers(2, size=(100, 32))
    sdm = memory_for(patterns, patterns, max_locations=10)
    assert np.array_equal(sdm.read(patterns) > 0, patterns)

import numpy as np
import pytest

import neurobayes as nb
from neurobayes.sdm import addresses_near


@pytest.mark.parametrize("n_bits", [12, 32, 33, 62, 64, 100])
def test_uniform_addresses_are_distinct_fair_and_seeded(n_bits):
    addresses = nb.SDM(n_bits, 3000, seed=1).addresses
    assert len(np.unique(addresses, axis=0)) == 3000
    assert np.abs(addresses.mean(axis=0) - 0.5).max() < 0.05
    assert np.array_equal(addresses, nb.SDM(n_bits, 3000, seed=1).addresses)
    assert not np.array_equal(addresses, nb.SDM(n_bits, 3000, seed=2).addresses)


def test_given_addresses_keep_their_order_and_must_be_distinct():
    rows = [[1, 1, 0], [0, 0, 0], [0, 1, 0]]
    assert nb.SDM(addresses=rows).addresses.tolist() == rows
    with pytest.raises(nb.InputError, match="row 3 repeats row 1"):
        nb.SDM(addresses=[*rows, rows[1]])
    with pytest.raises(nb.InputError, match="has 3 rows"):
        nb.SDM(3, 4, addresses=rows)


def test_prior_addresses_begin_with_the_samples_and_stay_near():
    kinds = np.random.default_rng(0).integers(2, size=(3, 100))
    samples = np.repeat(kinds, [1, 9, 4], axis=0)
    addresses = addresses_near(samples, 500)
    assert np.array_equal(addresses[:3], kinds[[1, 2, 0]])
    assert len(np.unique(addresses, axis=0)) == 500
    assert (addresses[:, None] != kinds).sum(axis=2).min(axis=1).mean() < 3
    assert np.array_equal(addresses_near(samples, 1), kinds[[1]])


@pytest.mark.parametrize("n_bits", [1, 8])
def test_prior_addresses_can_fill_the_space(n_bits):
    assert len(np.unique(addresses_near([[0] * n_bits], 2**n_bits), axis=0)) == 2**n_bits

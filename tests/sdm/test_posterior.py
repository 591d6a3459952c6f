import numpy as np
import pytest

import neurobayes as nb

RNG = np.random.default_rng(0)
HYPOTHESES = RNG.integers(2, size=(60, 8))
PRIOR = RNG.exponential(size=60) ** 2
CONTENTS = RNG.exponential(size=(60, 3))
DATA = np.eye(8, dtype=int)[[0, 1, 2]] | np.eye(8, dtype=int)[[3, 1, 7]]


def weak(data, hypotheses):
    return (hypotheses >= data).all(axis=1)


def strong(data, hypotheses):
    return weak(data, hypotheses) / np.maximum(hypotheses.sum(axis=1), 1) ** data.sum()


def within_three(data, hypotheses):
    return (hypotheses != data).sum(axis=1) <= 3


def flips(data, hypotheses):
    return 0.2 ** np.abs(hypotheses - data).sum(axis=1)


@pytest.mark.parametrize(
    ("rule", "likelihood"),
    [(None, within_three), ("hamming", within_three), ("weak", weak), ("strong", strong)]
    + [(flips, flips)],
)
def test_a_full_memory_is_exact_bayes(rule, likelihood):
    sdm = nb.SDM(8, 256, 0, 3).write(HYPOTHESES, CONTENTS, PRIOR)
    joint = PRIOR * np.array([likelihood(data, HYPOTHESES) for data in DATA])
    posterior = sdm.posterior(DATA, rule)
    assert np.allclose(posterior.mean, joint @ CONTENTS / joint.sum(axis=1, keepdims=True))
    assert np.allclose(sdm.read(DATA, rule), joint @ CONTENTS)
    assert np.allclose(sdm.selection(DATA, rule), [likelihood(d, sdm.addresses) for d in DATA])
    assert not posterior.stderr.any() and not posterior.empty.any()


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e8, 1), (0, 1e-300), (0, 1e308)])
def test_standard_error_equals_the_two_pass_formula(offset, unit):
    sdm = nb.SDM(8, 100, 2).write(HYPOTHESES, CONTENTS + offset, PRIOR)
    shares = flips(DATA[0], sdm.addresses) * sdm.masses
    shares /= shares.sum()
    averages = sdm.counters / sdm.masses[:, None]
    variance = shares**2 @ (averages - shares @ averages) ** 2 / (1 - shares @ shares)
    posterior = sdm.posterior(DATA[0], lambda *rows: unit * flips(*rows))
    assert np.allclose(posterior.stderr, np.sqrt(variance * 156 / 255), rtol=1e-5)


def test_an_empty_read_is_marked_and_one_location_is_not_trusted():
    sdm = nb.SDM(addresses=[[0, 0, 0], [1, 1, 1]], write_radius=0).write([0, 0, 0])
    posterior = sdm.posterior([[0, 0, 0], [1, 1, 1], [0, 1, 0]])
    assert posterior.empty.tolist() == [False, True, True]
    assert np.isnan(posterior.mean[1:]).all() and np.isnan(posterior.stderr[1:]).all()
    assert (posterior.mean[0] == -1).all() and np.isinf(posterior.stderr[0]).all()


def test_strong_sampling_survives_many_examples():
    hypotheses = np.arange(1000) < np.array([[800], [801]])
    sdm = nb.SDM(addresses=hypotheses, write_radius=0).write(hypotheses, [0, 1])
    odds = (800 / 801) ** 400
    assert sdm.posterior(np.arange(1000) < 400, "strong").mean == pytest.approx(odds / (1 + odds))


def test_simulated_observations_give_bayes_under_the_standard_rule():
    def toss(biases, rng):
        return rng.random((len(biases), 3)) < biases[:, None]

    biases = np.random.default_rng(1).beta(2, 5, size=100_000)
    sdm = nb.SDM(3, 8, 0).write_simulated(biases, toss)
    means = sdm.posterior([[0, 0, 0], [1, 0, 1]]).mean
    assert np.allclose(means[:, 0], [2 / 10, 4 / 10], atol=0.01)


@pytest.mark.parametrize(
    "rule", ["medium", 3, lambda d, h: 1.0, lambda d, h: -np.ones(len(h)), lambda d, h: h]
)
def test_a_bad_read_rule_is_refused(rule):
    with pytest.raises(nb.InputError, match="likelihood"):
        nb.SDM(8, 50).posterior(DATA, rule)


def test_simulations_repeat_neither_the_callers_draws_nor_an_earlier_batch():
    biases, sdm = np.random.default_rng(0).random(1000), nb.SDM(1, 2, 0)
    sdm.write_simulated(biases, lambda biases, rng: rng.random(1000) < biases)
    first = sdm.counters.copy()
    assert sdm.posterior([1]).mean == pytest.approx(2 / 3, abs=0.04)
    sdm.write_simulated(biases, lambda biases, rng: rng.random(1000) < biases)
    assert not np.allclose(sdm.counters, 2 * first)

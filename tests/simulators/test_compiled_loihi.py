import tracemalloc
import warnings

import nengo
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from neurobayes.errors import InputError
from neurobayes.simulators.loihi.compiled import CompiledLoihiSimulator

# isort: split
import nengo_loihi  # after the package above, which adapts it to NumPy 2

pytestmark = pytest.mark.filterwarnings("ignore")

GATE = nengo.LIF(tau_rc=1e-4, tau_ref=0, amplitude=0.001)
NEURONS = [GATE, nengo.LIF(amplitude=0.001), nengo.SpikingRectifiedLinear(amplitude=0.001)]


def random_network(seed):
    """Split blocks, dense and sparse weights, host inputs and outputs; for some seeds, a loop."""
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    with nengo.Network(seed=seed) as net:
        nengo_loihi.add_params(net)
        stimulus = nengo.Node(lambda t: [np.sin(30 * t), 0.3, -0.1])
        for kind in pick(NEURONS), pick(NEURONS[1:]), pick(NEURONS):  # gates cannot be decoded
            n = 4 * int(rng.integers(3, 20))
            size = 200 if isinstance(kind, nengo.SpikingRectifiedLinear) else 1
            drive = {"gain": np.full(n, size), "bias": size * rng.uniform(0.5, 3, n)}
            ens = nengo.Ensemble(n, 2, neuron_type=kind, **drive)
            if rng.random() < 0.6:
                net.config[ens].block_shape = nengo_loihi.BlockShape((n // 4, 1), (n // 4, 4))
            nengo.Connection(stimulus, ens, transform=rng.integers(-3, 4, (2, 3)) / 10)
            nengo.Probe(ens.neurons)
            nengo.Probe(ens.neurons[2:11], pick(["voltage", "input"]))
        for _ in range(4):
            pre, post = pick(net.ensembles), pick(net.ensembles)
            shape = post.n_neurons, pre.n_neurons
            weights = sparse.random(*shape, density=pick([0.3, 1]), random_state=seed)
            weights.data = (weights.data - 0.5) * 0.2
            transform = pick([weights.toarray(), nengo.Sparse(shape, init=weights.tocsr())])
            nengo.Connection(pre.neurons, post.neurons, transform=transform, synapse=0.005)
        first, second, third = net.ensembles
        if rng.random() < 0.5:
            nengo.Connection(second, first)  # through noisy decode neurons
        output, spikes = nengo.Node(lambda t, x: x, size_in=5), nengo.Node(size_in=third.n_neurons)
        readout = rng.integers(-2, 3, (5, first.n_neurons)) / 10
        nengo.Connection(first.neurons, output, transform=readout, synapse=pick([None, 0.01]))
        nengo.Connection(third.neurons, spikes, synapse=None)
        if rng.random() < 0.5:
            nengo.Connection(output[:2], third)
        nengo.Probe(output)
        nengo.Probe(spikes)
        nengo.Probe(second, synapse=0.01)
    return net


def learning_channel(rate):
    with nengo.Network(seed=0) as net:
        stimulus = nengo.Node(lambda t: [np.sin(20 * t), 1.5 * (t > 0.05)])
        pre, output = nengo.Ensemble(40, 2), nengo.Node(size_in=2)
        nengo.Connection(stimulus, pre)
        learned = nengo.Connection(pre, output, transform=0.1, learning_rule_type=nengo.PES(rate))
        nengo.Connection(output, learned.learning_rule)
        nengo.Connection(stimulus, learned.learning_rule, transform=-1)
        nengo.Probe(pre.neurons)
        nengo.Probe(output)
    return net


def run(simulator, net, runs, **options):
    np.random.seed(0)  # noqa: NPY002 (nengo-loihi seeds its host from the global generator)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        with simulator(net, **options) as sim:
            for steps in runs:
                sim.run_steps(steps)
            sim.counts = sim.sims["emulator"].compartment.spike_count
    sim.warnings = {str(each.message) for each in caught if each.category is UserWarning}
    return sim


def weights_of(sim):
    return [w.tolist() for block in sim.model.blocks for s in block.synapses for w in s.weights]


def run_both(net, runs, **options):
    """Check that both emulators give the same spikes, states and warnings; return the two."""
    ours = run(CompiledLoihiSimulator, net, runs, **options)
    stock = run(nengo_loihi.Simulator, net, runs, **options)
    assert stock.counts.any()
    assert np.array_equal(np.concatenate(list(ours.block_spike_counts().values())), stock.counts)
    assert ours.warnings == stock.warnings
    assert weights_of(ours) == weights_of(stock)
    for probe in net.all_probes:
        tolerance = 1e-12 if isinstance(probe.obj, nengo.Node) else 0
        np.testing.assert_allclose(
            ours.data[probe], stock.data[probe], rtol=0, atol=tolerance, strict=True
        )
    return ours, stock


@settings(max_examples=15)
@given(st.integers(0, 2**20), st.sampled_from([None, False]))
def test_random_networks_give_the_same_spikes(seed, precompute):
    net = random_network(seed)
    ours, _ = run_both(net, [1, 40, 19], precompute=precompute)
    for ens, probe in zip(net.ensembles, net.probes[:6:2], strict=True):
        assert np.array_equal(ours.spike_counts(ens), np.count_nonzero(ours.data[probe], axis=0))


@pytest.mark.parametrize("rate", [1e-4, 1e-2])
@pytest.mark.parametrize("noisy", [False, True])
def test_learning_gives_the_same_weights(rate, noisy):
    net = learning_channel(rate)
    if noisy:
        with net:
            nengo.Connection(net.ensembles[0], nengo.Ensemble(10, 2))
    trained, _ = run_both(net, [200])
    assert weights_of(trained) != weights_of(run(CompiledLoihiSimulator, net, []))


def test_overflow_wraps_and_warns_alike():
    with nengo.Network(seed=0) as net:
        drive = {"gain": np.ones(300), "bias": np.linspace(0.9, 3, 300)}
        pre, post = nengo.Ensemble(300, 1, neuron_type=GATE, **drive), nengo.Ensemble(4, 1)
        weights = np.outer([1, -1, 0.4, -0.4], np.ones(300)) / post.n_neurons
        nengo.Connection(pre.neurons, post.neurons, transform=1e3 * weights, synapse=0.05)
        nengo.Probe(post.neurons, "input")
        nengo.Probe(post.neurons, "voltage")
    ours, _ = run_both(net, [60])
    assert {"Overflow in q0", "Overflow in current"} <= ours.warnings


def test_convolution_shares_its_weights_alike():
    with nengo.Network(seed=0) as net:
        transform = nengo.Convolution(3, (5, 5, 2), init=nengo.dists.Uniform(-1e-3, 2e-3))
        drive = {"gain": np.ones(transform.size_out), "bias": np.zeros(transform.size_out)}
        pre, post = nengo.Ensemble(50, 1), nengo.Ensemble(transform.size_out, 1, **drive)
        nengo.Connection(pre.neurons, post.neurons, transform=transform)
        nengo.Probe(post.neurons, "input")
    ours, _ = run_both(net, [50])
    assert ours.data[net.probes[0]].any()


def test_the_floating_point_emulator_runs_in_stock_code():
    run_both(learning_channel(1e-4), [30], target="simreal")


def test_ensembles_on_the_host_are_counted_and_foreign_ones_refused():
    with nengo.Network(seed=0) as net:
        nengo_loihi.add_params(net)
        on_host, on_chip = nengo.Ensemble(20, 1), nengo.Ensemble(20, 1)
        net.config[on_host].on_chip = False
        nengo.Connection(on_host.neurons, on_chip.neurons, transform=1e-3 * np.eye(20))
        probe = nengo.Probe(on_host.neurons)
    ours, _ = run_both(net, [50])
    assert np.array_equal(ours.spike_counts(on_host), np.count_nonzero(ours.data[probe], axis=0))
    with pytest.raises(InputError, match="not an ensemble"):
        ours.spike_counts(learning_channel(1e-4).ensembles[0])


@pytest.mark.parametrize("precompute", [True, False])
def test_memory_does_not_grow_without_probes(precompute):
    with nengo.Network(seed=0) as net:
        ens = nengo.Ensemble(20, 1)
        nengo.Connection(nengo.Node(np.sin), ens)
        nengo.Connection(ens, nengo.Node(lambda t, x: None, size_in=1))
    with CompiledLoihiSimulator(net, precompute=precompute) as sim:
        sim.run_steps(10)
        tracemalloc.start()
        sim.run_steps(10_000)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 50_000

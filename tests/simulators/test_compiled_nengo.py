import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import nengo
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nengo.exceptions import SimulationError, SimulatorClosed
from scipy import sparse

from neurobayes.errors import InputError
from neurobayes.simulators.compiled import CompiledSimulator

GATE = nengo.LIF(tau_rc=1e-4, tau_ref=0, amplitude=0.001)
NEURONS = [
    GATE,
    nengo.LIF(),
    nengo.LIF(tau_rc=0.008, min_voltage=-1),
    nengo.LIF(tau_rc=0.002, tau_ref=0.0005),
    nengo.SpikingRectifiedLinear(),
    nengo.AdaptiveLIF(),
    nengo.PoissonSpiking(nengo.LIFRate()),
    nengo.LIFRate(),
]
SYNAPSES = [0, 0.005, 0.05, nengo.Alpha(0.005)]


def random_network(seed):
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    with nengo.Network(seed=seed) as net:
        shown = nengo.Node(nengo.processes.PresentInput(rng.uniform(-1, 1, (3, 6)), 0.013))
        port = nengo.Node(size_in=6)
        nengo.Connection(shown, port, synapse=None)
        nengo.Connection(nengo.Node(lambda t: [np.sin(40 * t), 1]), port[[4, 0]], synapse=None)
        nengo.Connection(shown[::2], port[1::2], transform=0.3)
        for _ in range(3):
            n = int(rng.integers(5, 200))
            drive = {"gain": rng.uniform(0.5, 2, n), "bias": rng.uniform(0.5, 3, n)}
            ens = nengo.Ensemble(n, 2, neuron_type=pick(NEURONS), **drive)
            nengo.Connection(port, ens.neurons, transform=rng.normal(0, 0.3, (n, 6)))
            nengo.Probe(ens.neurons)
            nengo.Probe(ens.neurons, "input", sample_every=0.0025)
            nengo.Probe(ens, synapse=0.01)
        for _ in range(5):
            pre, post = pick(net.ensembles), pick(net.ensembles)
            shape = post.n_neurons, pre.n_neurons
            weights = sparse.random(*shape, density=pick([0.002, 0.05, 1]), random_state=seed)
            weights.data = (weights.data - 0.5) * 1e-4 / getattr(pre.neuron_type, "amplitude", 1)
            transform = pick([weights.toarray(), nengo.Sparse(shape, init=weights.tocsr())])
            nengo.Connection(pre.neurons, post.neurons, transform=transform, synapse=pick(SYNAPSES))
        square = nengo.Node(lambda t, x: x**2, size_in=2)
        nengo.Connection(net.ensembles[0], square)
        nengo.Connection(square, net.ensembles[1])
    return net


def learning_channel():
    with nengo.Network(seed=0) as net:
        pre, output = nengo.Ensemble(80, 5), nengo.Node(size_in=5)
        rule = nengo.PES(1e-3)
        learned = nengo.Connection(pre, output, transform=0, learning_rule_type=rule)
        errors = [[1, 0, -1, 0, 2], [0] * 5, [0, 1, 0, 0, 0]]
        error = nengo.Node(nengo.processes.PresentInput(errors, 0.007))
        nengo.Connection(error, learned.learning_rule, synapse=None)
        nengo.Probe(output)
        nengo.Probe(learned, "weights")
    return net


def run(simulator, net, steps, **options):
    with simulator(net, progress_bar=False, **options) as sim:
        sim.run_steps(steps)
    return sim


def assert_same_data(net, ours, stock):
    for probe in net.all_probes:
        assert np.any(stock.data[probe])
        np.testing.assert_allclose(ours.data[probe], stock.data[probe], rtol=1e-8, atol=1e-9)


@given(st.integers(0, 2**20))
def test_random_networks_agree_to_rounding(seed):
    net = random_network(seed)
    ours = run(CompiledSimulator, net, 80)
    assert_same_data(net, ours, run(nengo.Simulator, net, 80, optimize=False))
    for ens, probe in zip(net.ensembles, net.probes[::3], strict=True):
        spikes = ours.data[probe].sum(axis=0) * ours.dt / ens.neuron_type.amplitude
        np.testing.assert_allclose(ours.spike_counts(ens), spikes * ens.neuron_type.spiking)


def test_long_runs_agree_in_their_averages():
    net = random_network(1)
    ours, stock = run(CompiledSimulator, net, 2500), run(nengo.Simulator, net, 2500)
    for probe in net.probes[::3]:
        rates = stock.data[probe].mean(axis=0)
        np.testing.assert_allclose(ours.data[probe].mean(axis=0), rates, atol=0.01 * rates.max())


def test_pes_learns_the_same_weights():
    net = learning_channel()
    assert_same_data(net, run(CompiledSimulator, net, 100), run(nengo.Simulator, net, 100))


def test_merged_ensembles_keep_their_own_counts():
    with nengo.Network(seed=0) as net:
        array = nengo.networks.EnsembleArray(10, 12, neuron_type=nengo.AdaptiveLIF())
        probes = [nengo.Probe(ens.neurons) for ens in array.ensembles]
    ours = run(CompiledSimulator, net, 50)
    assert_same_data(net, ours, run(nengo.Simulator, net, 50))
    for ens, probe in zip(array.ensembles, probes, strict=True):
        assert np.array_equal(ours.spike_counts(ens), np.count_nonzero(ours.data[probe], axis=0))


def test_steps_resets_and_pickles_continue_the_same_run():
    net = learning_channel()
    whole = run(CompiledSimulator, net, 40)
    with CompiledSimulator(net, progress_bar=False) as sim:
        sim.run_steps(7)
        sim.reset()
        for _ in range(17):
            sim.step()
        assert (sim.n_steps, sim.time) == (17, 0.017)
        saved = pickle.dumps(sim)
    with pickle.loads(saved) as sim:
        sim.run_steps(23)
    copy = sim.model.toplevel
    np.testing.assert_allclose(sim.data[copy.probes[1]], whole.data[net.probes[1]], atol=1e-15)
    assert np.array_equal(sim.spike_counts(copy.ensembles[0]), whole.spike_counts(net.ensembles[0]))
    with pytest.raises(SimulatorClosed):
        sim.step()


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "finite"), (None, "finite"), ("1", "type")])
def test_a_bad_node_value_stops_the_run_and_keeps_the_data(value, cause):
    with nengo.Network() as net:
        probe = nengo.Probe(nengo.Node(lambda t: value if t > 0.0035 else 1.0))
    with CompiledSimulator(net, progress_bar=False) as sim:
        with pytest.raises(SimulationError, match=cause):
            sim.run_steps(10)
        assert sim.data[probe].tolist() == [[1.0]] * 3


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("simulator", [nengo.Simulator, CompiledSimulator])
def test_a_diverging_loop_raises(simulator):
    with nengo.Network() as net:
        state = nengo.Node(size_in=2)
        nengo.Connection(nengo.Node([1, 1]), state)
        nengo.Connection(state, state, transform=[[1e9, -1e8], [1e8, 1e9]])
    with pytest.raises(FloatingPointError):
        run(simulator, net, 100)


def test_a_node_sees_the_simulator_as_it_stands():
    seen = []
    with nengo.Network() as net:
        probe = nengo.Probe(nengo.Node(1))
        look = lambda t: seen.append((sim.n_steps, sim.time, len(sim.data[probe])))  # noqa: E731
        nengo.Node(look, size_out=0)
    with CompiledSimulator(net, progress_bar=False) as sim:
        sim.run_steps(2)
        sim.run_steps(3)
    assert seen == [(k, k * sim.dt, k) for k in range(5)]


def test_single_precision_runs_in_stock_code(monkeypatch):
    monkeypatch.setitem(nengo.rc["precision"], "bits", "32")
    net = learning_channel()
    ours = run(CompiledSimulator, net, 30)
    assert_same_data(net, ours, run(nengo.Simulator, net, 30, optimize=False))
    assert ours.spike_counts(net.ensembles[0]).any()


def test_a_foreign_ensemble_has_no_counts():
    sim = run(CompiledSimulator, learning_channel(), 1)
    with pytest.raises(InputError, match="not an ensemble"):
        sim.spike_counts(learning_channel().ensembles[0])


def test_memory_does_not_grow_without_probes():
    net = learning_channel()
    net.probes.clear()
    with CompiledSimulator(net, progress_bar=False) as sim:
        sim.run_steps(10)
        tracemalloc.start()
        sim.run_steps(20_000)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 50_000


def test_simulators_in_threads_do_not_disturb_each_other():
    net = learning_channel()
    alone = run(CompiledSimulator, net, 1500)
    sims = [CompiledSimulator(net, progress_bar=False) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda sim: sim.run_steps(1500), sims))
    for sim in sims:
        sim.close()
        assert_same_data(net, sim, alone)

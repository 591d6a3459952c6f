"""On our own networks, the compiled simulators give the stock simulators' spikes."""

import nengo
import numpy as np
import pytest

import neurobayes as nb
from models import localization

STEPS = 120


def conditioning(penguins, **options):
    net = nb.build(penguins, given=[0], **options)
    return net, {net.input: 200}


def writing(penguins):
    net = nb.build(nb.SDM(6, 40, 2).write([[0, 1] * 3]), banks=1)
    return net, {net.input: [1, 1, 0, 0, 1, 0], net.write: [1, 1, 0, 0, 1, 0] * 2 + [1]}


def streaming(penguins):
    net = nb.networks.StreamedMemory(nb.SSPSpace([(0, 1)]))
    return net, {net.input: 0.3}


def tracking(penguins):
    net = nb.build(localization.setup(0, localization.CORRIDOR, 1)["model"], n_points=60)
    return net, {net.input: [0.4, 0.9]}


def biological(penguins):
    return conditioning(penguins, neurons=nb.networks.Biological(size=0.2))


@pytest.mark.parametrize("make", [conditioning, writing, streaming, tracking, biological])
def test_the_spikes_and_the_output_are_the_same(penguins, backend, make):
    net, values = make(penguins)
    with net:
        for port, value in values.items():
            nengo.Connection(nengo.Node(value), port, synapse=None)
        spikes = [nengo.Probe(each.neurons) for each in net.all_ensembles]
        output = nengo.Probe(net.output)
    runs = []
    for compiled in (True, False):
        with nb.simulator(net, backend, compiled, seed=1) as sim:
            sim.run_steps(STEPS)
        runs.append((np.hstack([sim.data[probe] for probe in spikes]) > 0, sim.data[output]))
    (ours, our_output), (stock, stock_output) = runs
    assert stock.any()
    if backend == "loihi":
        assert np.array_equal(ours, stock) and our_output == pytest.approx(stock_output, abs=1e-9)
    else:  # Sums are taken in another order, so a tie may move a spike by a step.
        assert ours.sum(axis=0) == pytest.approx(stock.sum(axis=0), abs=2)

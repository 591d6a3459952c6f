"""Stepping of the compiled simulators beside the stock ones, and beside the memory's bandwidth."""

import nengo
import nengo_spa as spa
import numpy as np


def spa_bind(dimensions: int) -> nengo.Network:
    vocabulary = spa.Vocabulary(dimensions, pointer_gen=np.random.RandomState(0))
    with spa.Network(seed=0) as net:
        bind = spa.Bind(vocabulary)
        for port in bind.input_left, bind.input_right:
            nengo.Connection(nengo.Node(vocabulary.create_pointer().v), port)
        nengo.Probe(bind.output, synapse=0.02)
    return net


def integrator(n_neurons: int) -> nengo.Network:
    with nengo.Network(seed=0) as net:
        state = nengo.Ensemble(n_neurons, 1)
        nengo.Connection(nengo.Node(np.cos), state, transform=0.1, synapse=0.1)
        nengo.Connection(state, state, synapse=0.1)
        nengo.Probe(state, synapse=0.02)
    return net


def pes_channel(n_neurons: int, dimensions: int = 4) -> nengo.Network:
    with nengo.Network(seed=0) as net:
        stimulus = nengo.Node(lambda t: 0.4 * np.sin(6 * t + np.arange(dimensions)))
        pre, output = nengo.Ensemble(n_neurons, dimensions), nengo.Node(lambda t, x: x, dimensions)
        nengo.Connection(stimulus, pre)
        learned = nengo.Connection(pre, output, transform=0, learning_rule_type=nengo.PES())
        nengo.Connection(output, learned.learning_rule)
        nengo.Connection(stimulus, learned.learning_rule, transform=-1)
        nengo.Probe(output, synapse=0.02)
    return net

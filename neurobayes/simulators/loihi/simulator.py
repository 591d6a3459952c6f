"""nengo-loihi's simulator, given a network that has been readied for the chip."""

import warnings
from typing import Any

import nengo
import nengo_loihi
import numpy as np
from nengo.builder.network import seed_network
from nengo_loihi.builder import Model
from nengo_loihi.simulator import SimulationData

from neurobayes.simulators.loihi.compiled import CompiledLoihiSimulator
from neurobayes.simulators.loihi.lowering import Lowered


def loihi_simulator(network: nengo.Network, compiled: bool, seed: int | None = None) -> Any:
    lowered = Lowered(network)
    model = Model()
    seed_network(network, model.seeds, model.seeded)
    with warnings.catch_warnings(), np.errstate(invalid="ignore"):
        warnings.filterwarnings("ignore", "Lost .* extra bits")
        sim = (CompiledLoihiSimulator if compiled else nengo_loihi.Simulator)(lowered.network, seed=seed, model=model, target="sim")
    sim.lowered = lowered
    return sim

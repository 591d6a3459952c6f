"""Kernels beside the plain computations that they stand for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nengo.exceptions import SimulationError
from scipy import sparse

from neurobayes.simulators.compiled import elementwise
from neurobayes.simulators.compiled.products import product
from neurobayes.simulators.compiled.program import LayoutError, Program
from neurobayes.simulators.loihi.compiled.emulator import CompiledEmulator

# isort: split
from nengo_loihi.block import Axon, LoihiBlock, Synapse  # after the NumPy 2 adapter above
from nengo_loihi.builder import Model
from nengo_loihi.builder.discretize import discretize_model
from nengo_loihi.emulator import EmulatorInterface
from nengo_loihi.inputs import SpikeInput
from nengo_loihi.probe import LoihiProbe

pytestmark = pytest.mark.filterwarnings("ignore")
SEEDS, SIZES = st.integers(0, 2**20), st.integers(1, 150)


@given(SEEDS, SIZES, SIZES, st.sampled_from([0.003, 0.02, 0.1, 1]), st.booleans(), st.booleans())
def test_products_follow_a_changing_input(seed, n_rows, n_columns, density, dense, spikes):
    rng = np.random.default_rng(seed)
    matrix = sparse.random(n_rows, n_columns, density, format="csr", random_state=seed)
    matrix = matrix.toarray() if dense else matrix
    x, fast, exact = np.zeros(n_columns), np.zeros(n_rows), np.zeros(n_rows)
    program = Program(
        product(matrix, x, fast, keep=False, spikes=spikes, exact=False)
        + product(matrix, x, exact, keep=True, spikes=spikes, exact=True)
    )
    chances = rng.choice([0, 0.1, 0.9, 1], n_columns)
    for step in range(300):
        x[:] = (rng.random(n_columns) < chances) * (1000 if spikes else rng.normal(size=n_columns))
        x *= step % 100 != 99
        exact[:] = 1
        program.run(1)
        np.testing.assert_allclose(fast, matrix.dot(x), rtol=0, atol=1e-9 * x.any())
        assert np.array_equal(exact, 1 + matrix.dot(x))


@pytest.mark.parametrize("array", [np.zeros(4)[::2], np.zeros(2, np.float32), np.zeros((2, 2))])
def test_a_kernel_refuses_an_array_that_it_would_misread(array):
    with pytest.raises(LayoutError):
        elementwise.fill(array, 1.0)


def block_level_model(seed):
    """Shared rows, atoms, repeated targets, repeated input spikes and both kinds of noise."""
    rng = np.random.default_rng(seed)
    model, lines = Model(), SpikeInput(12)
    for step in range(1, 30):
        lines.add_spikes(step, rng.integers(0, 12, 8), permanent=True)
    model.add_input(lines)
    for at_membrane in (0, 1):
        block, synapse, axon = LoihiBlock(50), Synapse(6), Axon(6)
        block.compartment.configure_lif(min_voltage=-1)
        block.compartment.configure_filter(0.005)
        block.compartment.enable_noise[::2] = True
        block.compartment.noise_exp, block.compartment.noise_offset = -2, 1
        block.compartment.noise_at_membrane = at_membrane
        targets = [rng.integers(0, 5, (2, 7)), np.tile(np.arange(35), (2, 1)), np.zeros((2, 0))]
        weights = [rng.uniform(-2, 4, each.shape) for each in targets]
        synapse.set_population_weights(weights, targets, [0, 1, 2, 1, 0, 1], [0, 4, 0, 12, 8, -1])
        block.add_synapse(synapse)
        axon.target = synapse
        axon.set_compartment_axon_map(np.append(np.arange(11) % 6, -1), rng.integers(0, 2, 12))
        lines.add_axon(axon)
        model.add_block(block)
        for key in ("spiked", "voltage", "current"):
            model.add_probe(LoihiProbe(block, key))
    discretize_model(model)
    return model


@given(SEEDS)
def test_the_emulator_alone_agrees_on_a_block_level_model(seed):
    model = block_level_model(seed)
    with CompiledEmulator(model, seed) as ours, EmulatorInterface(model, seed) as stock:
        ours.run_steps(40)
        stock.run_steps(40)
    for probe in model.probes:
        expected = stock.collect_probe_output(probe)
        assert expected.any()
        np.testing.assert_array_equal(ours.collect_probe_output(probe), expected, strict=True)


def test_a_strict_emulator_stops_at_the_same_overflow(monkeypatch):
    monkeypatch.setattr(EmulatorInterface, "strict", True)
    model = block_level_model(0)
    next(iter(model.inputs)).spikes[20] = np.ones(2000, dtype=int)
    for emulator in (EmulatorInterface(model, 0), CompiledEmulator(model, 0)):
        with pytest.raises(SimulationError, match="Overflow in q0"):
            emulator.run_steps(40)
        assert emulator.t == 21

"""Build tiles as plain ensembles and connections, which nengo-loihi puts on one core each."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import nengo
import numpy as np
from scipy import sparse

from neurobayes.networks.population import DT, Population
from neurobayes.simulators.loihi.tiling import SPARE_NEURONS, Tile
from neurobayes.simulators.loihi.weights import MAX_WEIGHT, ChipWeights

# nengo-loihi scales a core's largest weight to 127.5 before it rounds. With one weight of just
# that size, from a neuron that never fires, our whole numbers reach the chip as they are.
PIN = MAX_WEIGHT + 0.5
MARKER = 1e-3  # rounds to no weight at all
TONIC_BIAS = 4.0
GAIN = 2.0**30  # any would do; this one keeps the tuning curves that Nengo derives finite


class Cores:
    """The ensembles that stand for tiled populations, made in the current network."""

    def __init__(self, tiles: list[Tile], weights: dict[Population, ChipWeights]) -> None:
        self.of: dict[Population, dict[Tile, nengo.Ensemble]] = defaultdict(dict)
        for tile in tiles:
            self.of[tile.population][tile] = _ensemble(tile, weights[tile.population])
        for tile in tiles:
            self._connect_inputs(tile, weights[tile.population])

    def __iter__(self) -> Iterator[nengo.Ensemble]:
        return (core for tiles in self.of.values() for core in tiles.values())

    def parts(self, population: Population) -> list[tuple[slice, nengo.Ensemble]]:
        """Each range of a population's neurons, and the ensemble whose first neurons they are."""
        if population not in self.of:  # an encoder, which stays on the host
            return [(slice(0, population.n_neurons), population)]
        return [(slice(tile.start, tile.stop), core) for tile, core in self.of[population].items()]

    def _connect_inputs(self, tile: Tile, chip: ChipWeights) -> None:
        core = self.of[tile.population][tile]
        size = tile.stop - tile.start
        columns = sparse.csc_array(chip.weights[tile.start : tile.stop])
        columns.resize(core.n_neurons, columns.shape[1])
        spares = np.zeros((core.n_neurons, SPARE_NEURONS))
        spares[:size, 0] = chip.tonic[tile.start : tile.stop]
        spares[-1, -1] = PIN
        blocks = {core: sparse.csc_array((core.n_neurons, size))}
        first = 0
        for source in chip.sources:
            for rows, ensemble in self.parts(source):
                start, stop = first + rows.start, first + rows.stop
                if columns.indptr[stop] > columns.indptr[start]:
                    blocks[ensemble] = columns[:, start:stop]
            first += source.n_neurons
        blocks[core] = sparse.hstack([blocks[core], sparse.csc_array(spares)], format="csc")
        for ensemble, weights in blocks.items():
            _connect(ensemble, core, weights, chip.unit, tile.population.tau)


def _ensemble(tile: Tile, chip: ChipWeights) -> nengo.Ensemble:
    population, rows = tile.population, slice(tile.start, tile.stop)
    bias = np.append(chip.bias[rows], [TONIC_BIAS * chip.tonic[rows].any(), 0])
    kind: Any = population.neuron_type
    # On Loihi the step in which a neuron fires counts as well as its refractory period.
    tau_ref = max(math.ceil(round(kind.tau_ref / DT, 6)) - 1, 0) * DT
    return nengo.Ensemble(
        len(bias),
        dimensions=1,
        # Loihi starts every voltage at 0.
        neuron_type=nengo.LIF(
            kind.tau_rc, tau_ref, amplitude=DT, initial_state={"voltage": np.zeros(1)}
        ),
        gain=np.full(len(bias), GAIN),
        bias=bias,
        encoders=np.ones((len(bias), 1)),
        eval_points=np.zeros((1, 1)),
        label=f"{population.label}[{tile.start}:{tile.stop}]",
    )


def _connect(
    pre: nengo.Ensemble, post: nengo.Ensemble, weights: sparse.csc_array, unit: float, tau: float
) -> None:
    """Deliver whole-number weights through as many parallel connections as the largest needs."""
    left = weights.tocoo()
    rows, columns, values = left.row, left.col, left.data
    while len(values):
        carried = np.where(values == PIN, PIN, np.clip(values, -MAX_WEIGHT, MAX_WEIGHT))
        used, axons = np.unique(columns, return_inverse=True)
        # A core has 16 synapse formats, told apart by exponent and by the highest neuron reached.
        # With a marker on the last neuron, the seven exponents are all that can differ.
        marker = MARKER * (PIN not in carried)
        entries = np.append(carried, marker) * (unit / GAIN)
        places = (np.append(rows, post.n_neurons - 1), np.append(axons, 0))
        matrix = sparse.csr_matrix((entries, places), shape=(post.n_neurons, len(used)))
        transform = nengo.Sparse(matrix.shape, init=matrix)
        nengo.Connection(pre.neurons[used], post.neurons, transform=transform, synapse=tau)
        rest = values != carried
        rows, columns, values = rows[rest], columns[rest], (values - carried)[rest]

"""Cut populations into tiles that each fit one core."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from nengo_loihi import block
from scipy import sparse

from neurobayes.errors import LimitError
from neurobayes.networks.population import Population
from neurobayes.simulators.loihi.weights import MAX_SYNAPSES, MAX_WEIGHT, ChipWeights

SPARE_NEURONS = 2  # on each core: a tonic neuron, and a silent one that pins the weights' scale
SPARE_AXONS = MAX_SYNAPSES + 1  # from those two
SPARE_BITS = 2**15  # their synapses, and one marker synapse for each connection
BITS_PER_SYNAPSE = 8
SYNAPSES_PER_HEADER, HEADER_BITS, WORD_BITS = 64, 10, 64


@dataclass(frozen=True)
class Tile:
    """The neurons of a population from `start` up to `stop`, and the limit that stopped them."""

    population: Population
    start: int
    stop: int
    limit: str


def tile(weights: dict[Population, ChipWeights], other_axons: Counter[Population]) -> list[Tile]:
    """Tiles for all populations, within each core's limits on neurons, axons and synapses.

    `other_axons` leave each neuron of a population for cores that are not tiles.
    """
    tiles = [each for population in weights for each in _by_input(population, weights[population])]
    # Cutting a tile gives its sources one more core to reach, so look again until none is cut.
    while True:
        fan_out = _fan_out(tiles, weights, other_axons)
        cut = [part for each in tiles for part in _by_output(each, fan_out[each.population])]
        if len(cut) == len(tiles):
            return tiles
        tiles = cut


def _by_input(population: Population, chip: ChipWeights) -> list[Tile]:
    """Fill one core after another, as far as its input axons and synapse memory allow."""
    tiles, start = [], 0
    while start < population.n_neurons:
        fits, too_many = start, min(start + block.MAX_COMPARTMENTS - SPARE_NEURONS, len(chip.bias))
        stop, too_many, limit = too_many, too_many + 1, "compartments"
        while too_many - fits > 1:
            rows = slice(start, stop)
            if lacking := _lacking(chip.weights[rows], chip.tonic[rows]):
                too_many, limit = stop, lacking
            else:
                fits = stop
            stop = (fits + too_many) // 2
        if fits == start:
            raise LimitError(
                f"a neuron of {population} needs {_axons(chip.weights[[start]]).sum():,} input "
                f"axons, and at most {block.MAX_IN_AXONS - SPARE_AXONS:,} would fit on a core"
            )
        tiles.append(Tile(population, start, fits, limit))
        start = fits
    return tiles


def _lacking(weights: sparse.csr_array, tonic: np.ndarray) -> str | None:
    """What a core has too little of, to hold these weights."""
    parallel = _parallel(weights.data)
    axons, bits = 0, BITS_PER_SYNAPSE * _parallel(tonic).sum()
    for plane in range(parallel.max(initial=0)):
        synapses = np.bincount(weights.indices[parallel > plane])
        axons += int(np.count_nonzero(synapses))
        full, rest = np.divmod(synapses, SYNAPSES_PER_HEADER)
        bits += full.sum() * _bits(SYNAPSES_PER_HEADER) + _bits(rest[rest > 0]).sum()
    if axons > block.MAX_IN_AXONS - SPARE_AXONS:
        return "input axons"
    return "synapse memory" if bits > block.MAX_SYNAPSE_BITS - SPARE_BITS else None


def _fan_out(
    tiles: list[Tile], weights: dict[Population, ChipWeights], others: Counter[Population]
) -> dict[Population, np.ndarray]:
    """The number of axons that leave each neuron."""
    fan_out = {
        population: np.full(population.n_neurons, others[population]) for population in weights
    }
    for each in tiles:
        chip = weights[each.population]
        edges = np.cumsum([source.n_neurons for source in chip.sources], dtype=int)
        axons = np.split(_axons(chip.weights[each.start : each.stop]), edges)
        for source, counts in zip(chip.sources, axons, strict=False):
            if source in fan_out:
                fan_out[source] += counts
    return fan_out


def _by_output(whole: Tile, fan_out: np.ndarray) -> list[Tile]:
    """Cut a tile into even parts if more axons leave it than a core has."""
    load = np.cumsum(fan_out[whole.start : whole.stop])
    room = block.MAX_OUT_AXONS - SPARE_AXONS
    if load[-1] <= room or len(load) == 1:
        return [whole]
    n_parts = -(-load[-1] // room)
    cuts = np.searchsorted(load, np.arange(1, n_parts) * load[-1] / n_parts).clip(1, len(load) - 1)
    edges = whole.start + np.unique([0, *cuts, len(load)])
    return [Tile(whole.population, *ends, "output axons") for ends in pairwise(edges.tolist())]


def _axons(weights: sparse.csr_array) -> np.ndarray:
    """How many axons each source neuron needs to deliver `weights` to one core."""
    axons = np.zeros(weights.shape[1], int)
    np.maximum.at(axons, weights.indices, _parallel(weights.data))
    return axons


def _parallel(weights: np.ndarray) -> np.ndarray:
    return np.ceil(np.abs(weights) / MAX_WEIGHT).astype(int)


def _bits(synapses: np.ndarray | int) -> np.ndarray:
    return WORD_BITS * -(-(np.asarray(synapses) * BITS_PER_SYNAPSE + HEADER_BITS) // WORD_BITS)

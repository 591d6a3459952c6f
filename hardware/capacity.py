"""Tabulate the largest models for 1, 2, 8 and 32 chips. It needs no board.

Run it with `python -m hardware.capacity`. Each kind of model is built at growing sizes and placed
by nengo-loihi's allocator. A figure with ~ lies past the largest built, and follows its trend.
"""

import argparse
from collections.abc import Sequence

import nengo
import numpy as np
import pandas as pd
from scipy.stats import binom

import neurobayes as nb
from neurobayes.simulators.loihi.capacity import CORES_PER_CHIP

CHIPS = (1, 2, 8, 32)
N_WRITES = 1000


def sdm(n_bits: int, n_locations: int) -> nengo.Network:
    """A memory of random patterns, in which a ball holds about the square root of the locations."""
    radius = int(binom.ppf(n_locations**-0.5, n_bits, 0.5))
    patterns = np.random.default_rng(0).integers(2, size=(N_WRITES, n_bits))
    return nb.build(nb.SDM(n_bits, n_locations, radius).write(patterns))


def conditioning(dimensions: int) -> nengo.Network:
    """A density of two columns, sharp enough to use all its `dimensions`."""
    rows = np.random.default_rng(0).random((100, 2))
    density = nb.Density(dimensions, length_scale=3.2 / dimensions**0.5).fit(rows)
    return nb.build(density, given=[0], max_frequencies=dimensions)


# What is counted, how to build it, the sizes to try, and the library's own limit.
MODELS = {
    "SDM of 64 bits: locations": (lambda size: sdm(64, size), (2048, 16384, 65536), 2**20),
    "SDM of 256 bits: locations": (lambda size: sdm(256, size), (1024, 8192, 24576), 2**18),
    "Bind: dimensions": (nb.networks.Bind, (32, 256, 512, 768), 1019),
    "Conditioning: dimensions": (conditioning, (129, 1025, 2049, 4097), 2**14 + 1),
}


def cores(network: nengo.Network) -> int:
    with nb.simulator(network, "loihi") as sim:
        return nb.simulators.Meter(sim).cost().cores


def largest(sizes: Sequence[int], needs: Sequence[int], room: int, limit: int) -> str:
    """The size that takes `room` cores, by a power law between the two nearest measurements."""
    above = int(np.clip(np.searchsorted(needs, room), 1, len(sizes) - 1))
    pair = slice(above - 1, above + 1)
    size = np.exp(np.polyval(np.polyfit(np.log(needs[pair]), np.log(sizes[pair]), 1), np.log(room)))
    if size >= limit:
        return f"{limit:,} (the limit)"
    unit = 10 ** max(int(np.log10(size)) - 1, 0)
    return f"{'~' * (room > needs[-1])}{int(size // unit * unit):,}"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="follow the trend from small sizes")
    quick, table = parser.parse_args(argv).quick, {}
    for name, (build, sizes, limit) in MODELS.items():
        sizes = (sizes[0], 2 * sizes[0]) if quick else sizes
        needs = [cores(build(size)) for size in sizes]
        print(f"{name} {sizes} take {needs} cores", flush=True)
        table[name] = {
            f"{n} chip(s)": largest(sizes, needs, n * CORES_PER_CHIP, limit) for n in CHIPS
        }
    print(pd.DataFrame(table).T.to_string())


if __name__ == "__main__":
    main()

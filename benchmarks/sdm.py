"""The exact SDM beside torch-hd's `SparseDistributed`, with equal radii and threads.

`python -m benchmarks.sdm` prints each one's peak memory.
"""

import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numba
import numpy as np
from scipy.stats import binom

import neurobayes as nb
from benchmarks.case import Case

SIZES = [(256, 10**5, 1000), (1000, 10**6, 64)]  # bits, locations, rows in a batch
ACTIVE = 0.000368  # the share of locations in a ball: torch-hd's default, and Kanerva's
PEER = "torch-hd"


def patterns(n_rows: int, n_bits: int) -> np.ndarray:
    return np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (n_rows, n_bits))


def ours(n_bits: int, n_locations: int) -> nb.SDM:
    return nb.SDM(n_bits, n_locations, int(binom.ppf(ACTIVE, n_bits, 0.5)))


def peer(n_bits: int, n_locations: int):
    import torch
    from torchhd.memory import SparseDistributed

    torch.set_num_threads(numba.config.NUMBA_NUM_THREADS)
    return SparseDistributed(n_locations, n_bits, n_bits, p=ACTIVE)


def cases() -> Iterator[Case]:
    for size in SIZES:
        yield from beside_peer(*size)
    for n_patterns in (30, 300):
        stored = patterns(n_patterns, 256)
        noisy = stored[:10] * np.where(np.arange(256) < 25, -1, 1)
        for function, arguments in [
            (nb.sdm.addresses_near, (100 * n_patterns,)),
            (nb.sdm.memory_for, (noisy,)),
            (nb.sdm.predict_error, (noisy, 10**4, 108)),
            (nb.sdm.suggest_size, (noisy, 0.3, 25)),
        ]:
            run = partial(function, stored, *arguments)
            yield Case(f"sdm.{function.__name__}", f"{n_patterns} patterns", run)


def beside_peer(n_bits: int, n_locations: int, n_rows: int) -> Iterator[Case]:
    import torch

    rows = patterns(n_rows, n_bits)
    tensor = torch.from_numpy(rows)
    shape = f"N={n_bits:,}, M={n_locations:,}"
    if n_locations == SIZES[0][1]:
        build, build_peer = (partial(make, n_bits, n_locations) for make in (ours, peer))
        yield Case("SDM()", shape, build, PEER, build_peer)
    sdm, other = ours(n_bits, n_locations), peer(n_bits, n_locations)
    for count in (n_rows, 1):
        batch, same, size = rows[:count], tensor[:count], f"{shape}, {count:,} at once"
        write_peer, read_peer = partial(other.write, same, same), partial(other.read, same)
        yield Case("SDM.write", size, partial(sdm.write, batch), PEER, write_peer)
        yield Case("SDM.read", size, partial(sdm.read, batch), PEER, read_peer)
    for method in (sdm.posterior, sdm.recall):  # the peer has neither
        yield Case(f"SDM.{method.__name__}", f"{shape}, {n_rows:,} at once", partial(method, rows))


def peak_megabytes(name: str, n_bits: int, n_locations: int, n_rows: int) -> float:
    """How much building, writing and reading raises this process's peak memory."""
    rows = patterns(n_rows, n_bits)
    if name == PEER:
        import torch

        rows = torch.from_numpy(rows)
    peaks = []
    for size in (1000, n_locations):  # the small one loads the libraries
        if name == PEER:
            memory = peer(n_bits, size)
            memory.write(rows, rows)
        else:
            memory = ours(n_bits, size).write(rows)
        memory.read(rows)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return (peaks[1] - peaks[0]) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for size in SIZES:
            for name in ("neurobayes", PEER):
                peak = pool.submit(peak_megabytes, name, *size).result()
                print(f"N={size[0]:,}, M={size[1]:,}, {name}: {peak:,.0f} MB")

"""The share of all addresses that lies in one Hamming ball, or in two or three at once."""

import math

import numba
import numpy as np


def radius_holding(n_bits: int, share: float) -> int:
    """The smallest radius whose ball holds at least `share` of all addresses."""
    return min(int(np.searchsorted(np.cumsum(_binomial(n_bits)), share)), n_bits)


def unsampled_share(n_bits: int, n_locations: int) -> float:
    """The finite-population factor (2^N - M) / (2^N - 1) of drawing without replacement."""
    return (2**n_bits - n_locations) / (2**n_bits - 1)


@numba.njit(cache=True)
def _binomial(n: int) -> np.ndarray:
    """The chance of 0, 1, ..., n heads in n tosses."""
    chances = np.empty(n + 1)
    scale = math.lgamma(n + 1) - n * math.log(2)
    for heads in range(n + 1):
        chances[heads] = math.exp(scale - math.lgamma(heads + 1) - math.lgamma(n - heads + 1))
    return chances

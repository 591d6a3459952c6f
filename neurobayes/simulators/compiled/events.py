"""Find the few entries of a vector that call for work.

A neuron that fires in most steps is cheaper to describe by its silences. So a product keeps the
sum for a *held* vector, and works only where this step's spikes differ from it. An entry that
differs twice running becomes the held value. A neuron that fires in a share p of the steps then
costs about min(p, 1 - p) of its weights, and one that always fires costs nothing.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from neurobayes.simulators.compiled.program import helper


@helper
def differences(values: np.ndarray, held: np.ndarray, found: np.ndarray) -> int:
    """Write the indices at which two vectors differ into `found`, and return their number."""
    count = 0
    whole = values.size - values.size % 64
    for start in range(0, whole, 64):
        ours, theirs = values[start:], held[start:]
        mask = 0
        for i in range(64):
            mask |= np.int64(ours[i] != theirs[i]) << i  # type: ignore[assignment]
        while mask:
            found[count] = start + trailing_zeros(mask)  # type: ignore[call-arg]
            count += 1
            mask &= mask - 1
    for i in range(whole, values.size):
        found[count] = i
        count += values[i] != held[i]
    return count


@helper
def lasts(stamps: np.ndarray, index: int, now: int) -> bool:
    """Note that an entry differs in step `now`, and say whether to hold its new value."""
    again = stamps[index] == now - 1
    stamps[index] = -1 if again else now
    return again

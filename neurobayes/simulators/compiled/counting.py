"""The running count of every neuron's spikes in a Nengo model."""

from typing import Any

import nengo
import numpy as np
from nengo.builder.signal import Signal

from neurobayes.errors import InputError
from neurobayes.simulators.compiled.program import (
    FLOAT,
    INT,
    INT64S,
    VECTOR,
    Instruction,
    aligned,
    kernel,
)


@kernel(VECTOR, INT64S, FLOAT)
def _count(frame: Any) -> bool:
    output, counts, height = frame[0]
    for i in range(output.size):
        counts[i] += INT(abs(output[i]) / height + 0.5)
    return False


def count_spikes(output: np.ndarray, counts: np.ndarray, height: float) -> Instruction:
    """Return an instruction that counts the spikes of neurons that run in stock code."""
    if output.dtype == float and output.ndim == 1:
        return _count(output, counts, height)

    def count() -> None:
        counts[:] += np.rint(np.abs(output) / height).astype(np.int64).ravel()

    return Instruction(python=count)


class SpikeCounts:
    """Counters laid out like the neurons' output signals, which Nengo may have merged."""

    def __init__(self, model: nengo.builder.Model) -> None:
        self.model = model
        self.by_signal: dict[Signal, np.ndarray] = {}

    def counters(self, output: Signal) -> np.ndarray:
        """Return the live counters for an output signal."""
        if output.base not in self.by_signal:
            self.by_signal[output.base] = aligned(np.zeros(output.base.size, dtype=np.int64))
        return self.by_signal[output.base][output.elemoffset : output.elemoffset + output.size]

    def of(self, ensemble: nengo.Ensemble) -> np.ndarray:
        """Return a copy of an ensemble's counts. Rate neurons count zero."""
        if not isinstance(ensemble, nengo.Ensemble) or ensemble not in self.model.params:
            raise InputError(f"{ensemble} is not an ensemble of the simulated network")
        if not ensemble.neuron_type.spiking:
            return np.zeros(ensemble.n_neurons, dtype=np.int64)
        return self.counters(self.model.sig[ensemble.neurons]["out"]).copy()

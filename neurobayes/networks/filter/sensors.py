"""Where a spiking filter's log likelihood comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Protocol

import nengo
import numpy as np

from neurobayes.networks.kinds import NeuronKind
from neurobayes.networks.signal import Port, Signal

EVIDENCE = 14.0  # nats: the most that one observation counts, which is enough to overturn a belief


class Sensor(Protocol):
    """A sensor model for observations of `size` values, which takes `settle` steps to answer."""

    @property
    def size(self) -> int: ...

    @property
    def settle(self) -> int: ...

    def evidence(self, kind: NeuronKind, observation: Signal) -> Signal:
        """Each cell's log likelihood plus any constant, from 0 to 1 in units of `EVIDENCE`."""


@dataclass(frozen=True)
class FunctionSensor:
    """A `likelihood` that the host computes: from an observation, one value for each cell."""

    likelihood: Callable[[np.ndarray], np.ndarray]
    size: int
    n_cells: int
    settle: ClassVar[int] = 8

    def evidence(self, kind: NeuronKind, observation: Signal) -> Signal:
        @lru_cache(maxsize=8)  # An observation is held for many steps, on several backends at once.
        def values(seen: bytes) -> np.ndarray:
            likelihood = self.likelihood(np.frombuffer(seen))
            return (
                1 + np.log(np.maximum(likelihood / likelihood.max(), np.exp(-EVIDENCE))) / EVIDENCE
            )

        host = nengo.Node(
            lambda t, x: values(np.asarray(x, float).tobytes()),
            self.size,
            self.n_cells,
            "likelihood",
        )
        observation.connect(host)
        port = Port(self.n_cells, span=1.0, levels=1, label="evidence")
        nengo.Connection(host, port, synapse=None)
        return Signal.of(port)

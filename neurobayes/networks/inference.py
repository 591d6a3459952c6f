"""The network that answers questions about a memory: a density, or a measure of information."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import nengo
import numpy as np

from neurobayes.networks.bundle import Bundle
from neurobayes.networks.circuit import Circuit
from neurobayes.networks.encode import point_port
from neurobayes.networks.phasors import Phasors, fourier
from neurobayes.networks.readout import Readout, read_out
from neurobayes.networks.signal import Port, Signal
from neurobayes.ssp.space import SSPSpace

TOLERANCE = 0.01  # for the memory's largest coefficient
# The worth of one spike, as a share of the density's peak.
MEMORY_QUANTUM, UNBOUND_QUANTUM = 1 / 15, 1 / 8
READ_MEMORY_QUANTUM = 1 / 150  # finer where the memory goes straight to the readout
MEASURE_LEVELS = 16


@dataclass(frozen=True)
class MemoryRange:
    """What a network must know of the memories that it will hold.

    Attributes
    ----------
    space : SSPSpace
    examples : ndarray, shape (examples, dimensions)
        Memories like those to come. Every range and gain is derived from them.
    spread : ndarray, shape (frequencies,)
        How far each Fourier coefficient may stray from the examples'.
    scale : float
        The density is max(0, scale φ(x)·M - ξ) + floor.
    xi : float or None
        None has neurons find it.
    floor : float
    kept : ndarray of int
        The frequencies that get neurons.
    """

    space: SSPSpace
    examples: np.ndarray
    spread: np.ndarray
    scale: float
    xi: float | None
    floor: float
    kept: np.ndarray


class Inference(Circuit):
    """Hold a memory as activity, unbind φ(x) from it, and read probabilities from what is left.

    `neurobayes.build` makes one from a fitted density.

    Parameters
    ----------
    memory : MemoryRange
    shape : sequence of int
        The number of grid points along each column of the space.
    columns : sequence of int
        The columns to read out. Any that are neither read nor given are marginalised.
    given : sequence of int
    conditions : ndarray, shape (examples, len(given))
        Examples of the values given.
    precision : float
        Scales the number of neurons and spikes that unbinding takes.
    **kwargs
        `neurons`, `label`, `seed` and `add_to_container`, as for `Circuit`.

    Attributes
    ----------
    memory : nengo.Node
        The port for the bundle M.
    input : nengo.Node
        The port for the values given; without any, the same as `memory`.
    stored, phasors, unbound, readout : nengo.Ensemble
        The populations for M, φ(x), the unbound memory and the ReLU readout.
    """

    def __init__(
        self,
        memory: MemoryRange,
        shape: Sequence[int],
        columns: Sequence[int],
        given: Sequence[int] = (),
        conditions: np.ndarray | None = None,
        precision: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._range, self._shape, self._given = memory, np.asarray(shape), list(given)
        self._columns = sorted(columns)
        used = sorted([*columns, *given])
        with self:
            self.memory = nengo.Node(size_in=memory.space.dimensions, label="memory")
            bundle = _bundle(memory, Signal.of(self.memory))
            bundle = bundle.integrated(self._complement(used, range(len(shape))))
            peak = np.abs(bundle.examples).sum(axis=1).max()
            quantum = MEMORY_QUANTUM if given else READ_MEMORY_QUANTUM
            bundle = _load(bundle, quantum * peak).held(self.kind, quantum * peak, "memory")
            self.input, self.stored = self.memory, bundle.coefficients.real.source
            if given:
                self.input = point_port(memory.space.bounds[self._given])
                known = [used.index(column) for column in given]
                level = np.abs(bundle.examples[:, ~np.delete(bundle.frequencies, known, 1).any(axis=1)]).sum(axis=1).max()
                phasors = bundle.encode(self.kind, Signal.of(self.input), known)
                bundle = bundle.unbound(self.kind, phasors, known, conditions, TOLERANCE * level / precision)
                quantum = UNBOUND_QUANTUM * level / precision
                bundle = bundle.held(self.kind, quantum, "unbound", smooth=True)
                self.phasors = phasors.real.source
                self.unbound = bundle.coefficients.real.source
        self._bundle = bundle

    def read(self, columns: Sequence[int]) -> Readout:
        """Add a readout of the density over `columns`, in ascending order."""
        space, columns = self._range.space, sorted(columns)
        bundle = self._bundle.integrated(self._complement(columns, self._columns))
        dropped = self._complement([*columns, *self._given], range(len(space.bounds)))
        floor = self._range.floor * np.ptp(space.bounds[dropped], axis=1).prod()
        # A marginal has a ξ of its own, which only a condition's division makes unimportant.
        xi = None if dropped else self._range.xi
        if self._given:
            xi = xi or 0.0
        with self:
            readout = read_out(self.kind, bundle, self._shape[columns], xi, floor, bool(self._given))
        self.readout = readout.rectifiers
        return readout

    @staticmethod
    def _complement(kept: Sequence[int], among: Sequence[int]) -> list[int]:
        return [place for place, column in enumerate(among) if column not in kept]


def _bundle(memory: MemoryRange, vector: Signal) -> Bundle:
    """scale φ(x)·M as a Fourier series."""
    space = memory.space
    bins = fourier(space.dimensions).conj()
    constant = bins[0] + bins[len(space.frequencies) + 1 :].sum(axis=0)
    unit = memory.scale / space.dimensions
    matrix = unit * np.vstack([constant, 2 * bins[1 + memory.kept]])
    frequencies = np.vstack([np.zeros(len(space.bounds)), space.frequencies[memory.kept]])
    spread = unit * np.append(0, 2 * memory.spread[memory.kept])
    examples = memory.examples @ matrix.T
    return Bundle(frequencies, space.bounds, Phasors.of(matrix, vector), examples, spread)


def _load(bundle: Bundle, quantum: float) -> Bundle:
    """Pass the coefficients through a port, so that on Loihi the host sends each at its own scale."""
    from dataclasses import replace

    parts = bundle.coefficients.parts
    spans = np.repeat(bundle.spans, 2)
    port = Port(len(parts), spans, np.clip(np.ceil(spans / quantum), 1, 48).astype(int), label="spectrum")
    parts.connect(port)
    return replace(bundle, coefficients=Phasors.from_parts(Signal.of(port) * parts.varies()))

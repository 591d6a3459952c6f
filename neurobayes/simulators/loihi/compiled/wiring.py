"""Every axon and synapse of a Loihi model as one table, and the kernel that delivers spikes.

A *source* is a compartment or a line of a spike input. A *run* is a stretch of weights that go
to neighbouring compartments, so a dense row is one run and is added with vector instructions.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from nengo_loihi.block import Axon, Synapse
from nengo_loihi.emulator.interface import BlockInfo
from nengo_loihi.inputs import SpikeInput
from numba import types

from neurobayes.simulators.compiled.events import differences, lasts
from neurobayes.simulators.compiled.program import BYTES, INT32S, INT64S, Instruction, kernel

RUNS = types.int64[:, ::1]


@kernel(INT32S, INT64S, RUNS, INT32S, INT32S, INT64S, BYTES, INT32S, INT32S, INT64S, INT32S)
def _deliver(frame: Any) -> bool:
    spikes, first_run, runs, weights, inputs, step, fixed, held, held_sum, stamps, found = frame[0]
    for i in range(inputs.size):
        inputs[i] = 0
    for source in found[: differences(spikes, held, found)]:
        change, total = np.int32(spikes[source] - held[source]), inputs
        if fixed[source] and lasts(stamps, source, step[0]):
            held[source], total = spikes[source], held_sum
        for run in range(first_run[source], first_run[source + 1]):
            compartment, offset, length = runs[run, 0], runs[run, 1], runs[run, 2]
            if length == 1:
                total[compartment] += change * weights[offset]
                continue
            targets, row = total[compartment:], weights[offset:]
            for i in range(length):
                targets[i] += change * row[i]
    for i in range(inputs.size):
        inputs[i] += held_sum[i]
    return False


class Wiring:
    """The connections of a discretised model.

    Attributes
    ----------
    spikes : ndarray of shape (n_sources,)
        The spikes that the next step delivers. Compartments come first.
    lines : dict
        Each spike input's part of `spikes`.
    weights : dict
        Each synapse's weights, row after row, as the kernel reads them.
    arrivals : dict
        For each learning synapse, pairs of arrays: sources, and the axons on which they arrive.
    """

    def __init__(self, blocks: BlockInfo, inputs: list[SpikeInput]) -> None:
        senders = [*blocks.blocks, *inputs]
        bounds = np.cumsum([0] + [sender.n_neurons for sender in senders])
        self.spikes = np.zeros(bounds[-1], dtype=np.int32)
        parts = dict(zip(senders, np.split(self.spikes, bounds[1:-1]), strict=True))
        self.lines = {each: parts[each] for each in inputs}

        homes = {s: blocks.slices[block].start for block in blocks.blocks for s in block.synapses}
        offsets = np.cumsum([0] + [synapse.size() for synapse in homes])
        self._pool = np.empty(offsets[-1], dtype=np.int32)
        self.weights = {s: self._pool[offsets[k] : offsets[k + 1]] for k, s in enumerate(homes)}
        tables = {
            synapse: _RunTable(synapse, self.weights[synapse], home, offset)
            for (synapse, home), offset in zip(homes.items(), offsets, strict=False)
        }

        self.arrivals: dict[Synapse, list] = {s: [] for s in homes if s.learning}
        self._fixed = np.ones(len(self.spikes), dtype=np.uint8)
        owners, runs = [np.empty(0, dtype=np.int64)], [np.empty((0, 3), dtype=np.int64)]
        for sender, first in zip(senders, bounds, strict=False):
            for synapse, neurons, axons, atoms in _routes(sender.axons, sender.n_neurons):
                which, new_runs = tables[synapse].look_up(axons, atoms)
                owners.append(first + neurons[which])
                runs.append(new_runs)
                if synapse.learning:
                    self.arrivals[synapse].append((first + neurons, axons))
                    self._fixed[first + neurons] = False
        sources = np.concatenate(owners)
        order = np.argsort(sources, kind="stable")
        self._runs = np.concatenate(runs)[order]
        self._first_run = np.searchsorted(sources[order], np.arange(len(self.spikes) + 1))

    def deliver(self, inputs: np.ndarray, step: np.ndarray) -> Instruction:
        """Return the instruction that sets each compartment's input from `spikes`."""
        table = self._first_run, self._runs, self._pool
        held, found = np.zeros((2, len(self.spikes)), dtype=np.int32)
        state = held, np.zeros_like(inputs), np.full(len(self.spikes), -1), found
        return _deliver(self.spikes, *table, inputs, step, self._fixed, *state)


def _routes(axons: list[Axon], n_neurons: int) -> Iterator[tuple]:
    """Yield each axon group's synapse, with the neurons that use it, their axons and atoms."""
    for axon in axons:
        mapped = n_neurons if axon.compartment_map is None else len(axon.compartment_map)
        neurons = np.arange(min(n_neurons, mapped))
        indices = np.asarray(axon.map_axon(neurons), dtype=np.int64)
        neurons = neurons[indices >= 0]
        atoms = 0 if axon.compartment_atoms is None else axon.map_atoms(neurons)
        yield axon.target, neurons, indices[neurons], atoms


class _RunTable:
    """One synapse's rows, cut into runs. Making it copies the weights into `weights`."""

    def __init__(self, synapse: Synapse, weights: np.ndarray, home: int, offset: int) -> None:
        self.synapse, self.n_atoms = synapse, len(synapse.weights[0])
        np.concatenate(synapse.weights, axis=None, out=weights)
        targets = np.concatenate(synapse.indices, axis=None)
        lengths = np.repeat([row.shape[1] for row in synapse.weights], self.n_atoms)
        row_starts = np.concatenate([[0], np.cumsum(lengths)])

        strides = np.diff(targets, prepend=0, append=0)
        strides[row_starts] = 2  # any forward jump: a run ends with its row
        if (strides < 1).any():
            # The emulator adds by fancy indexing, so a row's last weight for a target wins.
            pairs = np.repeat(np.arange(len(lengths)), lengths) * (int(targets.max()) + 1) + targets
            order = np.argsort(pairs, kind="stable")
            weights[order[:-1][np.diff(pairs[order]) == 0]] = 0
        cuts = np.flatnonzero(strides != 1)
        self.first_run = np.searchsorted(cuts, row_starts)
        self.runs = np.column_stack([home + targets[cuts[:-1]], offset + cuts[:-1], np.diff(cuts)])

    def look_up(self, axons: np.ndarray, atoms: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the runs that spikes on these axons add, and the spike that each belongs to."""
        shared, bases = self.synapse.axon_to_weight_map, self.synapse.axon_compartment_bases
        rows = (axons if shared is None else np.asarray(shared)[axons]) * self.n_atoms + atoms
        bases = np.zeros_like(axons) if bases is None else np.asarray(bases)[axons]
        first = self.first_run[rows]
        counts = np.where(bases < 0, 0, self.first_run[rows + 1] - first)
        which = np.repeat(np.arange(len(axons)), counts)
        runs = self.runs[np.arange(len(which)) + (first + counts - np.cumsum(counts))[which]]
        runs[:, 0] += bases[which]
        return which, runs

"""A memory that learns from a stream of samples, and can be read all the while."""

from collections.abc import Callable
from typing import Any

import nengo
import numpy as np

from neurobayes.errors import InputError
from neurobayes.networks import plastic
from neurobayes.networks.circuit import Circuit
from neurobayes.networks.encode import as_vector, check_space, encode, point_port
from neurobayes.networks.logic import Clock, gates
from neurobayes.networks.phasors import Phasors
from neurobayes.networks.population import DT
from neurobayes.networks.signal import Signal
from neurobayes.ssp.space import SSPSpace
from neurobayes.validation import as_positive

PACEMAKERS = 128  # whose weights all hold the memory, which averages Loihi's rounding away
COUNTS = 64  # in a weight, for a coefficient of 1: half of its range, as rounding spreads them
SETTLE = 60  # steps for φ of a new sample
LEAST_HOLD = 0.1  # seconds: time enough for the first sample to move a weight by `COUNTS`


class StreamedMemory(Circuit):
    """The mean of φ(x) over the samples so far, held in plastic weights.

    Neurons encode each sample and hold the memory. The host turns their difference into a weight
    change, as Loihi requires of any learning.

    Parameters
    ----------
    space : SSPSpace
    hold : float
        The seconds for which each sample is on `input`, from the simulator's first step on.
    **kwargs
        `label`, `seed` and `add_to_container`, as for `Circuit`.

    Attributes
    ----------
    input : nengo.Node
        x, within `space.bounds`.
    output : nengo.Node
        The memory. Connect it to `neurobayes.build(space).input` to read it as a density.
    """

    def __init__(self, space: SSPSpace, hold: float = LEAST_HOLD, **kwargs: Any) -> None:
        check_space(space)
        steps = round(as_positive(hold, "hold") / DT)
        if hold < LEAST_HOLD or not np.isclose(steps * DT, hold):
            raise InputError(f"hold must be whole milliseconds, at least {LEAST_HOLD}, not {hold}")
        super().__init__(**kwargs)
        if not self.kind.keeps_time:
            raise InputError("a streamed memory needs neurons='chip'")
        with self:
            self.input = point_port(space.bounds)
            sample = encode(self.kind, Signal.of(self.input), space.frequencies, space.bounds).parts
            beats = Clock(round(1 / plastic.RATE)).ticks
            pacemakers = gates(beats[np.arange(PACEMAKERS) % len(beats)] - 0.5, "pacemakers")
            weights = plastic.Plastic(pacemakers, len(sample), "memory")
            memory = Signal.of(weights.output) / (COUNTS * PACEMAKERS * plastic.RATE)
            teacher = nengo.Node(
                _Teacher(steps), 2 * len(sample), len(sample), label="scaling the memory's error"
            )
            Signal.stack([sample, memory]).connect(teacher)
            nengo.Connection(teacher, weights.change, synapse=None)
            self.output = as_vector(space, Phasors.from_parts(memory)).to_port("output")


class _Teacher(nengo.Process):
    """Moves the memory 1 / k of the way to the kth sample, once that has been encoded."""

    def __init__(self, hold: int) -> None:
        super().__init__()
        self.hold = hold

    def make_step(self, shape_in: tuple, shape_out: tuple, *_: Any, **__: Any) -> Callable:
        hold, before, nothing = self.hold, np.zeros(shape_out), np.zeros(shape_out)
        gain = COUNTS / plastic.RATE / (hold - SETTLE)

        def step(t: float, values: np.ndarray) -> np.ndarray:
            earlier, held = divmod(round(t / DT) - 1, hold)
            sample, memory = values.reshape(2, -1)
            if held >= SETTLE:
                return (sample - before) * (gain / (earlier + 1))
            before[:] = (before + memory) / 2  # The pacemakers take turns.
            return nothing

        return step

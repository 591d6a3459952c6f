"""Who writes and who reads each signal of a built model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from nengo.builder.neurons import SimNeurons
from nengo.builder.operator import Copy, DotInc, Operator, Reset
from nengo.builder.signal import Signal


class Dataflow:
    """The operators that touch each signal, in the order in which they run.

    Views count as their whole base signal, which errs on the safe side.
    """

    def __init__(self, operators: Sequence[Operator]) -> None:
        self.writers: dict[Signal, list[Operator]] = defaultdict(list)
        self.readers: dict[Signal, list[Operator]] = defaultdict(list)
        for op in operators:
            for signal in op.sets + op.incs + op.updates:
                self.writers[signal.base].append(op)
            for signal in op.reads:
                self.readers[signal.base].append(op)

    def holds_spikes(self, signal: Signal) -> bool:
        """Say whether a signal is the output of spiking neurons."""
        writers = self.writers[signal.base]
        return bool(writers) and all(
            isinstance(op, SimNeurons) and op.neurons.spiking and op.output.base is signal.base
            for op in writers
        )

    def adds_nothing(self, op: Operator) -> bool:
        """Say whether an operator multiplies by a signal that is always zero."""
        if type(op) is not DotInc:
            return False
        writers = self.writers[op.X.base]
        return len(writers) == 1 and _zeroes(writers[0])

    def reset_before(self, op: Operator) -> Operator | None:
        """Return the operator that zeroes a whole signal for `op` to be the first to add to it."""
        start = self._start(op)
        return start if _zeroes(start) else None

    def bias_before(self, op: Operator) -> Operator | None:
        """Return the operator that copies constants to a signal for `op` to be the first to add."""
        start: Any = self._start(op)
        whole = type(start) is Copy and start.src_slice is None and start.dst_slice is None
        return (
            start if whole and start.src.readonly and start.src.shape == start.dst.shape else None
        )

    def upstream(self, operators: Iterable[Operator]) -> set[Operator]:
        """Return these operators and all that can affect them, in this step or a later one."""
        found = set(operators)
        pending = list(found)
        while pending:
            for signal in pending.pop().reads:
                new = set(self.writers[signal.base]) - found
                found |= new
                pending += new
        return found

    def _start(self, op: Operator) -> Operator | None:
        """Return the operator that sets the whole signal to which `op` is the first to add."""
        if len(op.incs) != 1 or op.incs[0].is_view:
            return None
        first, *later = self.writers[op.incs[0]]
        return first if first.sets == op.incs and later[0] is op else None


def _zeroes(op: Any) -> bool:
    return type(op) is Reset and op.value == 0 and not op.dst.is_view

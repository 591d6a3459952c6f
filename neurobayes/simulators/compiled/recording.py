"""Record an array in every step, into buffers that become the probe's data with no more copying."""

from collections.abc import Callable
from typing import Any

import numpy as np

from neurobayes.simulators.compiled.program import BYTES, FLOAT, INT64S, Instruction, kernel

# Large enough to be rarely renewed, and small enough for a model with hundreds of probes.
BUFFER_BYTES = 2**22
BUFFER_ROWS = 1024


@kernel(BYTES, BYTES, INT64S, INT64S, FLOAT)
def _record(frame: Any) -> bool:
    source, buffer, filled, step, period = frame[0]
    if period != 1 and step[0] % period >= 1:
        return False
    row = buffer[filled[0] * source.size :]
    for i in range(source.size):
        row[i] = source[i]
    filled[0] += 1
    return row.size == source.size


class Recorder:
    """Copies `source` once every `period` steps, and hands the rows to `sink` in batches.

    Parameters
    ----------
    source : ndarray
        Contiguous and not empty.
    sink : callable
        Takes an array of shape ``(rows, *source.shape)``, and may keep it.
    step : ndarray of shape (1,)
        The simulator's step counter.
    period : float
        Steps from one sample to the next.
    """

    def __init__(
        self,
        source: np.ndarray,
        sink: Callable[[np.ndarray], object],
        step: np.ndarray,
        period: float = 1,
    ) -> None:
        self._source, self._sink, self._step, self._period = source, sink, step, period
        self._handed = 0
        self.instruction = self._bind_new_buffer()

    def flush(self) -> None:
        """Hand over the rows recorded since the last time."""
        filled = int(self._filled[0])
        if filled > self._handed:
            self._sink(self._buffer[self._handed : filled])
            self._handed = filled

    def _bind_new_buffer(self) -> Instruction:
        source = self._source
        rows = min(BUFFER_ROWS, BUFFER_BYTES // source.nbytes + 1)
        self._buffer = np.empty((rows, *source.shape), dtype=source.dtype)
        self._filled = np.zeros(1, dtype=np.int64)
        raw = [array.reshape(-1).view(np.uint8) for array in (source, self._buffer)]
        return _record(*raw, self._filled, self._step, self._period, python=self._renew)

    def _renew(self) -> None:
        self.flush()
        self._handed, fresh = 0, self._bind_new_buffer()
        assert self.instruction.frame is not None
        self.instruction.frame[:] = fresh.frame
        self.instruction.arguments = fresh.arguments

import nengo
import numpy as np

from neurobayes.networks.chip import gates
from neurobayes.networks.signal import Signal


class Clock:
    def __init__(self, period: int) -> None:
        self.period = period
        on = gates(Signal({}, np.ones(1)) - 0.5, "on").spikes
        self.start = on - gates(on - 0.5, "was on").spikes
        back = nengo.Node(size_in=period)
        ring = gates(Signal.of(back) - 0.5, "clock").spikes
        Signal.stack([ring[-1] + self.start, ring[:-1]]).connect(back)
        self.ticks = ring

    def play(self, table: np.ndarray, label: str) -> Signal:
        return gates(np.roll(table, -3, axis=0).T.astype(float) @ self.ticks - 0.5, label).spikes

    def during(self, start: int, stop: int, label: str) -> Signal:
        steps = np.arange(self.period)[:, None]
        return self.play((start <= steps) & (steps < stop), label)

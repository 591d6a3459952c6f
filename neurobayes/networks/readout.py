"""From a bundle to probabilities: the ReLU readout, normalisation and entropy, all in neurons."""

from collections.abc import Sequence
from dataclasses import dataclass

import nengo
import numpy as np
from scipy.special import entr

from neurobayes.networks.bundle import Bundle
from neurobayes.networks.kinds import NeuronKind
from neurobayes.networks.population import Population
from neurobayes.networks.signal import Signal

PEAK_HEADROOM = 1.15  # over the highest expected value
GAIN_RANGE = 64  # the least likely condition that is normalised has this much less mass
SHARPNESS_HEADROOM = 1.4  # an unlikely condition may have a sharper peak than any example
LINE_LEVELS, FIELD_LEVELS = 3, 3  # rectifiers per point, on a grid of one column and of more
PARTIAL_QUANTUM = 1 / 150  # of the peak: the worth of a spike part-way through the transform
XI_SPAN, XI_LEVELS = 0.3, 16  # of the peak
XI_GAIN = 1.5  # per step of lag; higher finds ξ sooner, and rings
ENTROPY_LEVELS = 10
SUM_LEVELS = 16
SUMMED_NEURONS = 768  # that one partial sum listens to, well within a core's axons


@dataclass(frozen=True)
class Readout:
    """The probability of each cell of a grid.

    Attributes
    ----------
    masses : Signal
    rectifiers : Population
        The ReLU population.
    cell : float
        The volume of a cell.
    examples : ndarray, shape (examples, cells)
        What `masses` would be for each of the bundle's examples.
    """

    masses: Signal
    rectifiers: Population
    cell: float
    examples: np.ndarray

    @property
    def pdf(self) -> Signal:
        """The density in each cell."""
        return self.masses / self.cell

    def entropy(self, kind: NeuronKind) -> Signal:
        """The differential entropy, -Σ p log p times the cell's volume, in nats."""
        span = min(SHARPNESS_HEADROOM * self.examples.max(), 1.0)
        terms = kind.curve(self.masses, span, entr, ENTROPY_LEVELS, "entropy terms")
        return total(kind, terms, entr(self.examples)) + np.log(self.cell)


def read_out(
    kind: NeuronKind,
    bundle: Bundle,
    shape: Sequence[int],
    xi: float | None,
    floor: float,
    divide: bool = False,
) -> Readout:
    """max(0, u - ξ) + `floor` on a grid.

    If `xi` is None, neurons find the ξ at which that integrates to 1. With `divide`, neurons
    divide it by its integral.
    """
    cell = float(np.prod(np.ptp(bundle.bounds, axis=1) / shape))
    expected = np.maximum(bundle.expected(shape) - (xi or 0), 0) * cell
    peak, floor = expected.max(), floor * cell
    raw = bundle.on_grid(kind, shape, PARTIAL_QUANTUM * peak / cell) * cell
    levels = LINE_LEVELS if len(shape) == 1 else FIELD_LEVELS
    everywhere = np.zeros(len(raw), int)

    if xi is None:
        feedback = nengo.Node(size_in=1, label="ξ")
        threshold = kind.curve(Signal.of(feedback), XI_SPAN * peak, lambda v: v, XI_LEVELS, "ξ")
    else:
        threshold = Signal({}, np.array([xi * cell]))
    rectified = kind.rectify(raw - threshold[everywhere], PEAK_HEADROOM * peak, levels, "readout")
    masses, examples = rectified + floor, expected + floor
    if xi is None:
        excess = total(kind, masses, examples) - 1
        (threshold + excess * (XI_GAIN / len(raw))).connect(feedback)

    totals = examples.sum(axis=1, keepdims=True)
    if divide:
        high = PEAK_HEADROOM * totals.max()
        masses = kind.divide(masses, total(kind, masses, examples), high / GAIN_RANGE, high, "gain")
    likely = totals[:, 0] > totals.max() / GAIN_RANGE
    return Readout(masses, rectified.source, cell, (examples / totals)[likely])


def total(kind: NeuronKind, x: Signal, examples: np.ndarray) -> Signal:
    """The sum of positive values, gathered in stages if one neuron could not listen to all."""
    n_groups = -(-x.source.n_neurons // SUMMED_NEURONS)
    if n_groups == 1:
        return x.sum()
    # Every group takes a sample of the whole grid, so that all carry about the same share.
    groups = np.random.default_rng(0).permutation(len(x)) % n_groups
    shares = np.array([examples[:, groups == group].sum(axis=1) for group in range(n_groups)]).T
    spans = 1.5 * shares.max(axis=0) + 0.5 * shares.max()
    levels = max(SUM_LEVELS // n_groups, 4)
    return total(kind, kind.relay(x.sum_by(groups, n_groups), spans, levels, "sums"), shares)

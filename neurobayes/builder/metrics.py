"""How far a spiking answer is from the exact one. Each metric gives one error per row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Metric:
    """A named distance between rows of outputs and rows of exact answers."""

    name: str
    distance: Callable[[np.ndarray, np.ndarray], np.ndarray]


def hellinger(output: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """The distance between the shapes of two densities on a grid: 0 if alike, 1 if disjoint."""
    output = np.maximum(output, 0)
    totals = output.sum(axis=1) * exact.sum(axis=1)
    overlap = np.sqrt(output * exact).sum(axis=1) / np.sqrt(np.where(totals > 0, totals, 1))
    return np.sqrt(np.maximum(1 - overlap, 0))


def relative(output: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """The length of the difference over that of the exact row.

    An empty read (all 0, or NaN) scores 0 if both agree on it, and otherwise 1.
    """
    gaps = np.linalg.norm(np.nan_to_num(output) - np.nan_to_num(exact), axis=1)
    lengths = np.linalg.norm(np.nan_to_num(exact), axis=1)
    return np.divide(gaps, lengths, out=np.sign(gaps), where=lengths > 0)


def absolute(output: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """The largest difference."""
    return np.abs(output - exact).max(axis=1)


HELLINGER = Metric("Hellinger distance", hellinger)
RELATIVE = Metric("relative error", relative)
NATS = Metric("error in nats", absolute)

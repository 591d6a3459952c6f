"""What a comparison found: the exact answers, and each backend's beside them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from neurobayes.builder.plan import Question
from neurobayes.simulators.cost import Cost


@dataclass(frozen=True)
class Raster:
    """The spikes of some neurons of one population, while the first input was held.

    `spikes` is boolean, with shape (steps, neurons).
    """

    label: str
    spikes: np.ndarray


@dataclass(frozen=True)
class Result:
    """One backend's answers.

    Attributes
    ----------
    output : ndarray
        With the shape and units of `Report.exact`.
    errors : ndarray, shape (inputs,)
        By `Report.metric`.
    cost : Cost
    raster : Raster
    """

    output: np.ndarray
    errors: np.ndarray
    cost: Cost
    raster: Raster

    @property
    def error(self) -> float:
        """The mean of `errors`."""
        return float(self.errors.mean())


@dataclass(frozen=True, eq=False)
class Report(Mapping[str, Result]):
    """A `Result` for each spiking backend, by name.

    Attributes
    ----------
    question : Question
    notes : tuple of str
        What a reader of the results should know.
    """

    question: Question
    results: dict[str, Result]
    notes: tuple[str, ...] = ()

    @property
    def exact(self) -> np.ndarray:
        """The exact answers, one row per input."""
        return self.question.exact

    @property
    def grid(self) -> np.ndarray | None:
        """One row per readout point, or None where the answer is no density."""
        return self.question.grid

    @property
    def metric(self) -> str:
        """The name of the error that results give."""
        return self.question.metric.name

    def __getitem__(self, backend: str) -> Result:
        return self.results[backend]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

"""A bundle seen as a function: the similarity φ(x)·M as a Fourier series on the unit cube."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neurobayes.ssp import fourier


@dataclass(frozen=True)
class Series:
    """u(x) = constant + 2 Re Σₖ cₖ exp(2πi k·x), with x in the unit cube."""

    cycles: np.ndarray  # k, shape (K, columns), in cycles across the cube
    coefficients: np.ndarray  # c, shape (K,)
    constant: float
    taper: np.ndarray  # the factor that each coefficient has been given
    mirrored: np.ndarray  # per column, whether u is even about both faces, with period 2

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.constant + fourier.waves(self.cycles, self.coefficients, points)

    @property
    def periods(self) -> np.ndarray:
        """The lattice's period along each column."""
        return 1 + self.mirrored

    @property
    def on_lattice(self) -> bool:
        """Whether u repeats with `periods`."""
        return not (self.cycles * self.periods % 1).any()

    def affine(self, factor: float, offset: float = 0.0) -> "Series":
        """factor * u + offset."""
        return replace(
            self, coefficients=factor * self.coefficients, constant=factor * self.constant + offset
        )

    def sliced(self, columns: Sequence[int], values: np.ndarray) -> "Series":
        """u with `columns` held at `values`: the memory unbound by φ(values)."""
        return self._without(columns, np.exp(2j * np.pi * (self.cycles[:, columns] @ values)))

    def integrated(self, columns: Sequence[int]) -> "Series":
        """u integrated over `columns`: the memory unbound by ∫φ."""
        cycles = self.cycles[:, columns]
        periodic = self.mirrored[columns] | (cycles % 1 == 0)
        integrals = np.where(periodic, cycles == 0, np.sinc(cycles) * np.exp(1j * np.pi * cycles))
        return self._without(columns, integrals.prod(axis=1))

    def _without(self, columns: Sequence[int], factors: np.ndarray) -> "Series":
        """Drop `columns`, scale each term, and add up the terms that now share a frequency."""
        rest = [column for column in range(len(self.mirrored)) if column not in columns]
        alive = factors != 0
        cycles, terms = self.cycles[alive][:, rest], (self.coefficients * factors)[alive]
        signs = leading_signs(cycles)
        moving = signs != 0
        constant = self.constant + 2 * terms[~moving].real.sum()
        if not moving.any():
            return Series(
                np.eye(1, len(rest)),
                np.zeros(1, complex),
                constant,
                np.zeros(1),
                self.mirrored[rest],
            )
        cycles = (cycles * signs[:, None])[moving]
        first, labels = group_rows(cycles)
        taper = np.zeros(len(first))
        np.maximum.at(taper, labels, self.taper[alive][moving])
        sums = group_sums(labels, (terms.real + 1j * signs * terms.imag)[moving])
        return Series(cycles[first], sums, float(constant), taper, self.mirrored[rest])


def bundle(
    cycles: np.ndarray, points: np.ndarray, shares: np.ndarray, mirrored: np.ndarray
) -> np.ndarray:
    """The lattice spectrum of `points` together with their images in each mirrored column."""
    return folded(cycles, fourier.spectrum(cycles, points, shares), mirrored)


def folded(cycles: np.ndarray, spectrum: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """The mean of `spectrum` and its reflections in each mirrored column."""
    if not mirrored.any():
        return spectrum
    # Reflecting the points is reflecting the frequencies, so average over each one's images.
    signs = leading_signs(np.where(mirrored, 0, cycles))
    _, labels = group_rows(np.where(mirrored, np.abs(cycles), cycles * signs[:, None]))
    means = group_sums(labels, spectrum.real + 1j * signs * spectrum.imag) / np.bincount(labels)
    return means.real[labels] + 1j * signs * means.imag[labels]


def leading_signs(rows: np.ndarray) -> np.ndarray:
    """The sign of each row's first non-zero entry, or 0."""
    return np.sign(rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)])


def group_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position of one row from each group of equal rows, and each row's group."""
    order = np.lexsort(rows.T[::-1])
    first = np.concatenate([[True], (np.diff(rows[order], axis=0) != 0).any(axis=1)])
    labels = np.empty(len(rows), np.int64)
    labels[order] = np.cumsum(first) - 1
    return order[first], labels


def group_sums(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The sum of the complex `values` in each group."""
    return np.bincount(labels, values.real) + 1j * np.bincount(labels, values.imag)

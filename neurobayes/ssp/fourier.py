"""Sums of complex exponentials, by a non-uniform FFT where that is quicker than adding them up.

Points lie in the unit cube, and frequencies are in cycles across it.
"""

import math

import finufft
import numba
import numpy as np

NUFFT_COLUMNS = 3  # the most that finufft handles
FEW_POINTS = 64
NUFFT_MODES = 2**22
NUFFT_OPTIONS = {"eps": 1e-10, "nthreads": 1}

# Taylor coefficients, highest first, good to 1e-11 over a quarter turn either way.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(7, -1, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, -1, -1))


def spectrum(cycles: np.ndarray, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Σᵢ wᵢ exp(-2πi k·xᵢ) for each row k of `cycles`."""
    modes = _modes(cycles, len(points))
    if modes is None:
        return _add_up(points, weights, -cycles)
    shape, cells, turn = modes
    transform = getattr(finufft, f"nufft{len(shape)}d1")
    angles = np.ascontiguousarray((points * turn).T)
    return transform(*angles, weights.astype(complex), shape, isign=-1, **NUFFT_OPTIONS)[cells]


def waves(cycles: np.ndarray, coefficients: np.ndarray, points: np.ndarray) -> np.ndarray:
    """2 Re Σₖ cₖ exp(2πi k·x) at each row x of `points`."""
    if len(points) >= FEW_POINTS and 0 < (held := _held(points)).sum() < len(held):
        # Along a slice the other columns only turn each term, and an FFT of fewer columns serves.
        turns = np.exp(2j * np.pi * (cycles[:, held] @ points[0, held]))
        return waves(cycles[:, ~held], coefficients * turns, points[:, ~held])
    modes = _modes(cycles, len(points))
    if modes is None:
        return 2 * _add_up(cycles, coefficients, points).real
    shape, cells, turn = modes
    table = np.zeros(shape, complex)
    np.add.at(table, cells, 2 * coefficients)
    transform = getattr(finufft, f"nufft{len(shape)}d2")
    angles = np.ascontiguousarray((points * turn).T)
    return transform(*angles, table, isign=1, **NUFFT_OPTIONS).real


def _held(points: np.ndarray) -> np.ndarray:
    """Which columns have the same value in every row."""
    return np.array([each[0] == each[-1] and (each == each[0]).all() for each in points.T])


def _modes(cycles: np.ndarray, n_points: int) -> tuple[tuple, tuple, np.ndarray] | None:
    """The FFT's shape, each frequency's cell in it and radians per unit, if the FFT pays."""
    n_columns = cycles.shape[1]
    # Rough costs, in units of one term added directly.
    direct, spreading = n_points * len(cycles), 3e5 + n_points * (40 + 12**n_columns)
    if n_columns > NUFFT_COLUMNS or direct < spreading or (2 * cycles % 1).any():
        return None
    periods = np.where((cycles % 1).any(axis=0), 2, 1)
    indices = (cycles * periods).astype(np.int64)
    reach = np.abs(indices).max(axis=0)
    shape = tuple(int(n) for n in 2 * reach + 1)
    size = math.prod(shape)
    if size > NUFFT_MODES or direct < spreading + 20 * 2**n_columns * size:
        return None
    return shape, tuple((indices + reach).T), 2 * np.pi / periods


def _add_up(sources: np.ndarray, amplitudes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Σⱼ aⱼ exp(2πi sⱼ·t) at each target t."""
    arrays = (sources.T, amplitudes.real, amplitudes.imag, targets)
    return _add_up_kernel(*(np.array(array, float, order="C") for array in arrays))


@numba.njit(cache=True, fastmath=True, inline="always")
def _phasor(turns: float) -> tuple[float, float]:
    """cos and sin of 2π `turns`. Polynomials in the half angle vectorise; the library's do not."""
    half = np.pi * (turns - np.floor(turns + 0.5))
    sine = cosine = 0.0
    for term in _SINE:
        sine = sine * (half * half) + term
    for term in _COSINE:
        cosine = cosine * (half * half) + term
    sine *= half
    return 1 - 2 * sine * sine, 2 * sine * cosine


@numba.njit(cache=True, fastmath=True, nogil=True)
def phasors(turns: np.ndarray) -> np.ndarray:
    """exp(2πi `turns`), for a contiguous array."""
    flat, result = turns.reshape(-1), np.empty(turns.shape, np.complex128)
    parts = result.reshape(-1).view(np.float64)
    for j in range(len(flat)):
        parts[2 * j], parts[2 * j + 1] = _phasor(flat[j])
    return result


@numba.njit(cache=True, fastmath=True, nogil=True)
def _add_up_kernel(
    sources: np.ndarray, real: np.ndarray, imaginary: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    sums = np.zeros(len(targets), np.complex128)
    turns = np.empty(512)  # a block of sources that stays in the first-level cache
    for start in range(0, len(real), len(turns)):
        a, b = real[start : start + len(turns)], imaginary[start : start + len(turns)]
        for target in range(len(targets)):
            for j in range(len(a)):
                turns[j] = 0.0
            for axis in range(len(sources)):
                source, factor = sources[axis, start : start + len(a)], targets[target, axis]
                for j in range(len(a)):
                    turns[j] += source[j] * factor
            total_real = total_imaginary = 0.0
            for j in range(len(a)):
                cosine, sine = _phasor(turns[j])
                total_real += a[j] * cosine - b[j] * sine
                total_imaginary += a[j] * sine + b[j] * cosine
            sums[target] += complex(total_real, total_imaginary)
    return sums

"""Matrix times vector, touching only the columns that this step's input calls for."""

import platform
from typing import Any

import numpy as np
from scipy import sparse

from neurobayes.simulators.compiled import elementwise
from neurobayes.simulators.compiled.events import differences, lasts
from neurobayes.simulators.compiled.program import (
    INT,
    INT32S,
    INT64S,
    MATRIX,
    VECTOR,
    Instruction,
    aligned,
    helper,
    kernel,
)

# Below this share of nonzero weights, following indices beats streaming whole columns.
SPARSE_BELOW = 0.15
# With no more weights than this in a column, using them all beats looking for events.
FEW_PER_COLUMN = 2
# With fewer rows than this, a column is too short for vector instructions.
FEW_ROWS = 4
# Steps between sums made from scratch, which keep rounding errors from piling up.
REFRESH_STEPS = 256
# On other processors SciPy is built to fuse each multiplication with its addition.
SCIPY_ROUNDS_PRODUCTS = platform.machine() in ("x86_64", "AMD64")


@helper(fastmath={"contract"})
def _add_columns(matrix: tuple, columns: np.ndarray, factors: np.ndarray, y: np.ndarray) -> None:
    weights, starts, rows = matrix
    if starts.size:
        for k in range(columns.size):
            for at in range(np.uint64(starts[columns[k]]), np.uint64(starts[columns[k] + 1])):
                y[np.uint32(rows[at])] += factors[k] * weights[at]
        return
    whole = columns.size - columns.size % 4
    for k in range(0, whole, 4):  # four at a time, to load and store y a quarter as often
        a, b = weights[columns[k] * y.size :], weights[columns[k + 1] * y.size :]
        c, d = weights[columns[k + 2] * y.size :], weights[columns[k + 3] * y.size :]
        p, q, r, s = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        for i in range(y.size):
            y[i] += p * a[i] + q * b[i] + r * c[i] + s * d[i]
    for k in range(whole, columns.size):
        a, p = weights[columns[k] * y.size :], factors[k]
        for i in range(y.size):
            y[i] += p * a[i]


@kernel(VECTOR, INT64S, INT32S, VECTOR, VECTOR, INT, INT, VECTOR, MATRIX, INT64S, INT32S, INT32S)
def _by_events(frame: Any) -> bool:
    weights, starts, rows, x, y, keep, spikes, held_sum, floats, stamps, found, lasting = frame[0]
    matrix = weights, starts, rows
    held, factors, lasting_factors = floats[0], floats[1], floats[2]
    now = stamps[-1] = stamps[-1] + 1
    count = differences(x, held, found)
    n_passing = n_lasting = 0
    if count:
        active = 0
        for j in range(x.size):
            active += x[j] != 0
        if not spikes or active <= count or now % REFRESH_STEPS == 0:
            for i in range(y.size):
                held_sum[i] = 0
            for j in range(x.size):
                held[j] = 0
            n_lasting = differences(x, held, lasting)
            for k in range(n_lasting):
                lasting_factors[k] = held[lasting[k]] = x[lasting[k]]
        else:
            for k in range(count):
                j = found[k]
                hold = lasts(stamps, j, now)
                found[n_passing] = lasting[n_lasting] = j
                factors[n_passing] = lasting_factors[n_lasting] = x[j] - held[j]
                held[j] = x[j] if hold else held[j]
                n_lasting += hold
                n_passing += not hold
        _add_columns(matrix, lasting[:n_lasting], lasting_factors, held_sum)
    for i in range(y.size):
        y[i] = y[i] + held_sum[i] if keep else held_sum[i]
    _add_columns(matrix, found[:n_passing], factors, y)
    return False


@kernel(MATRIX, VECTOR, VECTOR, INT, fastmath={"reassoc", "contract"})
def _by_rows(frame: Any) -> bool:
    weights, x, y, keep = frame[0]
    for i in range(y.size):
        row, total = weights[i], 0.0
        for j in range(x.size):
            total += row[j] * x[j]
        y[i] = y[i] + total if keep else total
    return False


@kernel(VECTOR, INT64S, INT32S, VECTOR, VECTOR, INT)
def _by_sparse_rows(frame: Any) -> bool:
    weights, starts, columns, x, y, keep = frame[0]
    for i in range(y.size):
        total = 0.0
        for at in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            total += weights[at] * x[np.uint32(columns[at])]
        y[i] = (y[i] if keep else 0.0) + total
    return False


@kernel(MATRIX, VECTOR, VECTOR, INT, VECTOR, INT32S)
def _by_picked_entries(frame: Any) -> bool:
    weights, x, y, keep, zeros, found = frame[0]
    count = differences(x, zeros, found)
    for i in range(y.size):
        row, total = weights[i], 0.0
        for k in range(count):
            j = np.uint32(found[k])
            total += row[j] * x[j]
        y[i] = y[i] + total if keep else total
    return False


def product(
    matrix: Any, x: np.ndarray, y: np.ndarray, *, keep: bool, spikes: bool, exact: bool
) -> list[Instruction]:
    """Return instructions for ``y += matrix @ x``, where the matrix never changes.

    Parameters
    ----------
    matrix : ndarray or SciPy sparse matrix
    x, y : ndarray
    keep : bool
        If false, `y` is overwritten.
    spikes : bool
        Whether `x` holds spikes. Only then are sums updated by differences, since a real value
        of any size could swamp those that follow it.
    exact : bool
        Whether the result must round exactly as ``matrix.dot(x)`` does.
    """
    is_sparse = sparse.issparse(matrix)
    if not is_sparse and len(y) < FEW_ROWS and not exact:
        return [_by_rows(np.ascontiguousarray(matrix, dtype=float), x, y, keep)]
    n_weights = matrix.nnz if is_sparse else np.count_nonzero(matrix)
    if n_weights <= len(y) and (len(x) > 1 or exact):
        picking = _picking(sparse.csr_array(matrix, dtype=float), x, y, keep)
        if picking is not None:
            return [picking]
    if exact and is_sparse and matrix.format == "csr" and SCIPY_ROUNDS_PRODUCTS:
        return [_by_sparse_rows(*_parts(matrix), x, y, keep)]
    if exact:
        last, result = np.zeros_like(x), np.zeros_like(y)
        recompute = elementwise.changed(x, last, python=lambda: np.copyto(result, matrix.dot(x)))
        return [recompute, elementwise.scale(1, result, y, keep)]

    if n_weights <= FEW_PER_COLUMN * len(x):
        return [_by_sparse_rows(*_parts(sparse.csr_array(matrix)), x, y, keep)]
    if n_weights < SPARSE_BELOW * len(x) * len(y):
        stored = _parts(sparse.csc_array(matrix))
    else:
        columns = (matrix.toarray() if is_sparse else matrix).T
        stored = (
            aligned(columns.astype(float, copy=False)).ravel(),
            np.empty(0, int),
            np.empty(0, np.int32),
        )
    stamps = np.full(len(x) + 1, -1)  # the last one counts the steps
    stamps[-1] = 0
    state = (
        aligned(np.zeros_like(y)),
        np.zeros((3, len(x))),
        stamps,
        *np.zeros((2, len(x)), np.int32),
    )
    return [_by_events(*stored, x, y, keep, spikes, *state)]


def learned_product(
    matrix: np.ndarray, x: np.ndarray, y: np.ndarray, *, keep: bool, spikes: bool
) -> Instruction:
    """Return an instruction for ``y += matrix @ x`` that reads the matrix afresh in each step."""
    if not spikes or len(y) < FEW_ROWS:
        return _by_rows(matrix, x, y, keep)
    return _by_picked_entries(matrix, x, y, keep, np.zeros_like(x), np.zeros(len(x), np.int32))


def _parts(compressed: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a compressed sparse matrix's arrays, in the types that the kernels take."""
    weights, starts, indices = compressed.data, compressed.indptr, compressed.indices
    return weights.astype(float), starts.astype(np.int64), indices.astype(np.int32)


def _picking(csr: Any, x: np.ndarray, y: np.ndarray, keep: bool) -> Instruction | None:
    """Return the product as one instruction with no sums, if no row has two weights."""
    per_row = np.diff(csr.indptr)
    if per_row.max() > 1:
        return None
    factors, picks = np.zeros(len(y)), np.zeros(len(y), dtype=np.int32)
    factors[per_row == 1], picks[per_row == 1] = csr.data, csr.indices
    if len(x) == len(y) and np.array_equal(csr.indices, np.flatnonzero(per_row)):
        return elementwise.multiply(aligned(factors), x, y, keep)
    return elementwise.gather(factors, x, picks, y, keep)

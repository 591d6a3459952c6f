"""Nengo's PES rule, skipping the rows whose error is zero."""

from typing import Any

from neurobayes.simulators.compiled.program import BYTES, FLOAT, MATRIX, VECTOR, kernel


@kernel(FLOAT, VECTOR, VECTOR, MATRIX, BYTES)
def pes_change(frame: Any) -> bool:
    rate, error, activities, change, live = frame[0]
    for i in range(error.size):
        if live[i] or error[i] != 0:
            row, factor = change[i], rate * error[i]
            for j in range(activities.size):
                row[j] = factor * activities[j]
            live[i] = error[i] != 0
    return False


@kernel(MATRIX, BYTES, MATRIX)
def apply_change(frame: Any) -> bool:
    change, live, weights = frame[0]
    for i in range(live.size):
        if live[i]:
            source, row = change[i], weights[i]
            for j in range(row.size):
                row[j] += source[j]
    return False

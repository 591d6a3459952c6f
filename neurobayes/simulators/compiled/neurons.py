"""Kernels for Nengo's spiking neurons. Each also counts the spikes."""

import math
from typing import Any

import nengo
import numpy as np

from neurobayes.simulators.compiled.program import (
    FLOAT,
    INT,
    INT64S,
    VECTOR,
    Instruction,
    helper,
    kernel,
)

COMPILED_TYPES = (nengo.LIF, nengo.SpikingRectifiedLinear)

# Up to this dt / tau_rc the two series below are right to rounding, and unlike calls to the
# maths library they run on many neurons at once.
SERIES_LIMIT = 0.1
_EXPM1_TERMS = tuple(1 / math.factorial(k) for k in range(10, 0, -1))
_ATANH_TERMS = tuple(1 / k for k in range(11, 0, -2))


@helper(fastmath={"contract"})
def _polynomial(terms: tuple, x: float) -> float:
    """Sum an even number of terms, highest first, in pairs to shorten the chain of operations."""
    total, square = terms[0] * x + terms[1], x * x
    for k in range(2, len(terms), 2):
        total = total * square + (terms[k] * x + terms[k + 1])
    return total


@helper(fastmath={"contract"})
def _step_lif(arguments: tuple, by_series: bool) -> None:
    current, output, voltage, refractory, counts, dt, height, floor, tau_rc, tau_ref = arguments
    rate = -1 / tau_rc
    for i in range(current.size):
        waiting = refractory[i] - dt
        x = min(max(dt - waiting, 0.0), dt) * rate
        drive = current[i]
        v = voltage[i]
        v -= (drive - v) * (x * _polynomial(_EXPM1_TERMS, x) if by_series else math.expm1(x))
        fired = v > 1
        if by_series:
            z = (1 - v) / (2 * drive - v - 1)  # log1p(u) = 2 atanh(u / (2 + u))
            since = 2 * z * _polynomial(_ATANH_TERMS, z * z)
        else:
            since = math.log1p((1 - v) / (drive - 1)) if fired else 0.0
        refractory[i] = tau_ref + dt + tau_rc * since if fired else waiting
        voltage[i] = 0.0 if fired else max(v, floor)
        output[i] = height if fired else 0.0
        counts[i] += fired


_LIF_SIGNATURE = (VECTOR, VECTOR, VECTOR, VECTOR, INT64S, FLOAT, FLOAT, FLOAT, FLOAT, FLOAT)


@kernel(*_LIF_SIGNATURE)
def _slow_membrane_lif(frame: Any) -> bool:
    _step_lif(frame[0], True)
    return False


@kernel(*_LIF_SIGNATURE)
def _any_lif(frame: Any) -> bool:
    _step_lif(frame[0], False)
    return False


@kernel(VECTOR, VECTOR, VECTOR, INT64S, FLOAT, FLOAT, FLOAT)
def _never_refractory_lif(frame: Any) -> bool:
    current, output, voltage, counts, height, floor, decay = frame[0]
    for i in range(current.size):
        v = voltage[i] - (current[i] - voltage[i]) * decay
        fired = v > 1
        voltage[i] = 0.0 if fired else max(v, floor)
        output[i] = height if fired else 0.0
        counts[i] += fired
    return False


@kernel(VECTOR, VECTOR, VECTOR, INT64S, FLOAT, FLOAT)
def _integrate_and_fire(frame: Any) -> bool:
    current, output, voltage, counts, dt, height = frame[0]
    for i in range(current.size):
        v = voltage[i] + max(current[i], 0.0) * dt
        spikes = np.floor(v)
        voltage[i] = v - spikes
        output[i] = height * spikes
        counts[i] += INT(spikes)
    return False


def spike_height(neurons: nengo.neurons.NeuronType, dt: float) -> float:
    """Return a neuron's output in a step in which it fires once."""
    return getattr(neurons, "amplitude", 1) / dt


def step_neurons(
    neurons: nengo.neurons.NeuronType,
    dt: float,
    current: np.ndarray,
    output: np.ndarray,
    state: dict[str, np.ndarray],
    counts: np.ndarray,
    *,
    exact: bool,
    refractory_is_read: bool,
) -> Instruction | None:
    """Return the instruction that steps a population, or None if no kernel suits it."""
    if type(neurons) not in COMPILED_TYPES:
        return None
    height, voltage = spike_height(neurons, dt), state["voltage"]
    if type(neurons) is nengo.SpikingRectifiedLinear:
        return _integrate_and_fire(current, output, voltage, counts, dt, height)

    refractory, floor = state["refractory_time"], neurons.min_voltage
    # From below threshold, every spike falls inside its step. Both shortcuts rely on that.
    starts_below = voltage.max() <= 1
    if starts_below and neurons.tau_ref == 0 and refractory.max() <= dt and not refractory_is_read:
        decay = np.expm1(-dt / neurons.tau_rc)
        return _never_refractory_lif(current, output, voltage, counts, height, floor, decay)
    if exact:
        return None
    lif = _slow_membrane_lif if starts_below and dt / neurons.tau_rc <= SERIES_LIMIT else _any_lif
    constants = dt, height, floor, neurons.tau_rc, neurons.tau_ref
    return lif(current, output, voltage, refractory, counts, *constants)

"""Loihi's compartments, in the stock emulator's integer arithmetic and on its own arrays."""

from typing import Any

import numpy as np
from nengo_loihi.builder.discretize import Q_BITS, U_BITS
from nengo_loihi.emulator.interface import CompartmentState
from numba import types

from neurobayes.simulators.compiled.program import (
    BYTES,
    INT32S,
    INT64S,
    VECTOR,
    Instruction,
    helper,
    kernel,
)
from neurobayes.simulators.loihi.compiled import twister

STREAM = types.uint32[::1]
DECAY_BITS = 12
# The registers that can overflow, by the emulator's names.
REGISTERS = ("q0", "current", "u2")


@helper
def _wrap(value: Any, bits: int) -> Any:
    """Keep `bits` bits and a sign."""
    return np.int32(np.int32(value << (31 - bits)) >> (31 - bits))


@helper
def _decay(value: Any, decay: Any) -> Any:
    """Scale by 1 - decay / 4096, rounding towards zero."""
    kept = np.uint64(np.uint32(abs(value))) * np.uint64(np.uint32(2**DECAY_BITS - decay))
    size = np.int32(kept >> np.uint64(DECAY_BITS))
    return np.int32(-size) if value < 0 else size


@kernel(STREAM, INT32S, VECTOR, BYTES, INT32S, INT32S, INT32S, INT32S)
def _add_noise(frame: Any) -> bool:
    stream, offset, scale, at_membrane, levels, inputs, bias, noisy_bias = frame[0]
    twister.noise_levels(stream, levels)
    for i in range(levels.size):
        noise = np.int32((levels[i] + offset[i]) * scale[i])
        inputs[i] += 0 if at_membrane[i] else noise
        noisy_bias[i] = bias[i] + (noise if at_membrane[i] else 0)
    return False


@kernel(STREAM, types.int64)
def _skip_noise(frame: Any) -> bool:
    stream, n_compartments = frame[0]
    twister.skip_noise_levels(stream, n_compartments)
    return False


@kernel(INT32S, INT32S, INT32S, INT32S, INT64S)
def _update_currents(frame: Any) -> bool:
    drive, current, decay, bias, overflows = frame[0]
    lost_input = lost_current = lost_drive = np.int32(0)
    for i in range(drive.size):
        arrived = _wrap(drive[i], Q_BITS)
        lost_input = np.int32(lost_input | (arrived ^ drive[i]))
        total = np.int32(_decay(current[i], decay[i] + 1) + arrived)
        wrapped = _wrap(total, U_BITS)
        lost_current = np.int32(lost_current | (wrapped ^ total))
        current[i] = wrapped
        total = np.int32(wrapped + bias[i])
        wrapped = _wrap(total, U_BITS)
        lost_drive = np.int32(lost_drive | (wrapped ^ total))
        drive[i] = wrapped
    overflows[0], overflows[1], overflows[2] = lost_input, lost_current, lost_drive
    return (lost_input | lost_current | lost_drive) != 0


@kernel(*[INT32S] * 10)
def _update_voltages(frame: Any) -> bool:
    drive, voltage, decay, low, high, threshold, pause, waiting, spikes, counts = frame[0]
    for i in range(drive.size):
        v = np.int32(_decay(voltage[i], decay[i]) + drive[i])
        voltage[i] = min(max(v, low[i]), high[i])
    for i in range(drive.size):  # apart, because a loop over ten arrays is not vectorised
        v, wait, full_wait = voltage[i], waiting[i], pause[i]
        v = np.int32(0) if wait > 0 else v
        fired = v > threshold[i]
        voltage[i] = np.int32(0) if fired else v
        waiting[i] = max(np.int32((full_wait if fired else wait) - 1), np.int32(0))
        spikes[i] = fired
        counts[i] += fired
    return False


def update_compartments(
    state: CompartmentState, spikes: np.ndarray, stream: np.ndarray, learns: bool
) -> list[Instruction]:
    """Return the instructions that take `state.input` to new currents, voltages and `spikes`.

    The stock emulator draws noise for every compartment, enabled or not. That matters only if
    some noise is enabled or if the model `learns`, since learning shares the `stream`.
    """
    inputs, bias, noise = state.input[0], state.bias, state.noise
    instructions = []
    if noise.enabled.any():
        levels, bias = np.zeros((2, len(inputs)), dtype=np.int32)
        settings = noise.mant_offset, noise.mult, noise.target_u.view(np.uint8)
        instructions.append(_add_noise(stream, *settings, levels, inputs, state.bias, bias))
    elif learns:
        instructions.append(_skip_noise(stream, len(inputs)))

    overflows = np.zeros(len(REGISTERS), dtype=np.int64)

    def report() -> None:
        for register, lost in zip(REGISTERS, overflows.tolist(), strict=True):
            if lost:
                state.error(f"Overflow in {register}")

    limits = state.vmin, state.vmax, state.vth, state.ref
    outputs = state.ref_count, spikes[: len(inputs)], state.spike_count
    return [
        *instructions,
        _update_currents(inputs, state.current, state.decay_u, bias, overflows, python=report),
        _update_voltages(inputs, state.voltage, state.decay_v, *limits, *outputs),
    ]

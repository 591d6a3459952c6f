"""Call a Node's Python function with little else around it."""

import numpy as np
from nengo.builder.operator import SimPyFunc
from nengo.builder.signal import SignalDict
from nengo.exceptions import SimulationError
from nengo.utils.functions import function_name

from neurobayes.simulators.compiled import elementwise
from neurobayes.simulators.compiled.program import Instruction


def call_function(op: SimPyFunc, signals: SignalDict) -> list[Instruction]:
    """Return instructions that call the function, and then check its result in a kernel."""
    function, output = op.fn, signals[op.output]
    getters = [signals[op.t].item] if op.t is not None else []
    getters += [signals[op.x].copy] if op.x is not None else []
    first, last, takes_both = getters[0], getters[-1], len(getters) == 2

    def call() -> None:
        value = function(first(), last()) if takes_both else function(first())
        try:
            if type(value) is not float and (type(value) is not np.ndarray or value.dtype != float):
                np.isfinite(np.nan if value is None else value)  # refuses text and objects
            output[...] = value
        except (TypeError, ValueError) as error:
            raise SimulationError(
                f"Function '{function_name(function)}' returned a value {value!r} "
                f"of invalid type {type(value)!r}"
            ) from error

    def refuse() -> None:
        raise SimulationError(f"Function '{function_name(function)}' returned non-finite value")

    return [Instruction(python=call), elementwise.any_not_finite(output, python=refuse)]

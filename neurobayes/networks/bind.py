"""Binding and unbinding: circular convolution in spikes."""

from typing import Any

import numpy as np

from neurobayes.networks.circuit import Circuit
from neurobayes.networks.phasors import Phasors, fourier, inverse_fourier
from neurobayes.networks.signal import Port, Signal
from neurobayes.validation import as_count, as_positive

MAX_DIMENSIONS = 2048
# The Fourier coefficients of a random unit vector have size 1 on average, and rarely pass this.
COEFFICIENT_SPAN = 2.6
PRODUCT_SPAN = 4.5
INPUT_LINES = 3072  # at most, from the host to one input: a core takes 4,096 in all
INPUT_LEVELS = 2
OUTPUT_LEVELS = 3


class Bind(Circuit):
    """Bind two vectors by circular convolution.

    The inputs are expected to be unitary or random vectors of length up to `magnitude`. More
    exactly, no Fourier coefficient should be larger than 2.6 times `magnitude`.

    Parameters
    ----------
    dimensions : int
    unbind_left, unbind_right : bool
        Invert `input_a` or `input_b` first, as `nengo_spa.Bind` does.
    magnitude : float
    knots : int
        Neurons per square. The error falls with its square, until spike counts limit it.
    **kwargs
        `neurons`, `label`, `seed` and `add_to_container`, as for `Circuit`.

    Attributes
    ----------
    input_a, input_b, output : nengo.Node
    """

    def __init__(
        self,
        dimensions: int,
        unbind_left: bool = False,
        unbind_right: bool = False,
        magnitude: float = 1.0,
        knots: int = 10,
        **kwargs: Any,
    ) -> None:
        dimensions = as_count(dimensions, "dimensions", limit=MAX_DIMENSIONS)
        magnitude, knots = as_positive(magnitude, "magnitude"), as_count(knots, "knots")
        super().__init__(**kwargs)
        self.size = "dimensions", dimensions
        levels = int(np.clip(INPUT_LINES // (2 * dimensions), 1, 4))
        span = COEFFICIENT_SPAN * magnitude
        with self:
            self.input_a = Port(dimensions, magnitude, levels, label="input_a")
            self.input_b = Port(dimensions, magnitude, levels, label="input_b")
            a, b = (
                Phasors.of(fourier(dimensions) / span, Signal.of(port))
                .conjugate(invert)
                .relay(self.kind, 1.0, INPUT_LEVELS, f"{port.label} spectrum")
                for port, invert in ((self.input_a, unbind_left), (self.input_b, unbind_right))
            )
            product = a.times(b, self.kind, knots, "products", fold=True) * span**2
            bound = product.relay(self.kind, PRODUCT_SPAN * magnitude**2, OUTPUT_LEVELS, "bound")
            self.output = bound.project(inverse_fourier(dimensions)).to_port("output")

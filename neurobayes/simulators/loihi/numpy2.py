"""Let nengo-loihi 1.1.0, which predates NumPy 2 and Nengo 4, build models today."""

import warnings
from typing import Any

import numpy as np


class _LenientNumPy:
    """NumPy, except that `array(copy=False)` copies when it must, as it did before NumPy 2."""

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)

    @staticmethod
    def array(*args: Any, copy: bool | None = True, **kwargs: Any) -> np.ndarray:
        return np.array(*args, copy=copy or None, **kwargs)


def adapt() -> None:
    """Import nengo-loihi and mend the two modules that rely on NumPy 1's `copy=False`."""
    with warnings.catch_warnings():
        # It warns of any Nengo after 3.2; setup.cfg pins the version that we test against.
        warnings.filterwarnings("ignore", "This version of `nengo_loihi` has not been tested")
        from nengo_loihi import block, neurons

    block.np = neurons.np = _LenientNumPy()

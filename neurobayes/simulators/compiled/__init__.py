"""Nengo's simulator, with its stepping replaced by event-driven Numba kernels."""

from neurobayes.simulators.compiled.simulator import CompiledSimulator

__all__ = ["CompiledSimulator"]

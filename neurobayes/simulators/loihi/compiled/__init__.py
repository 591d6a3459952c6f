"""nengo-loihi's emulator, with its stepping replaced by event-driven Numba kernels."""

from neurobayes.simulators.loihi.compiled.simulator import CompiledLoihiSimulator

__all__ = ["CompiledLoihiSimulator"]

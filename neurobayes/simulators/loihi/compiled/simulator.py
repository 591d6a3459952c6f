"""`nengo_loihi.Simulator`, with the stock builder and compiled stepping."""

from typing import Any

import nengo
import nengo_loihi
import numpy as np
from nengo.exceptions import SimulatorClosed
from nengo_loihi.block import LoihiBlock
from nengo_loihi.builder import Model

from neurobayes.errors import BackendError, InputError
from neurobayes.simulators.compiled.program import Program
from neurobayes.simulators.loihi.compiled.emulator import CompiledEmulator, can_compile
from neurobayes.simulators.loihi.compiled.host import JointStep


class CompiledLoihiSimulator(nengo_loihi.Simulator):
    """A `nengo_loihi.Simulator` whose emulator and host step together in event-driven kernels.

    It takes the same arguments and gives the same spikes, bit for bit. A board, the
    floating-point emulator (``target="simreal"``) and a 32-bit host run through the stock code.
    """

    def __init__(
        self,
        network: nengo.Network,
        dt: float = 0.001,
        seed: int | None = None,
        model: Model | None = None,
        precompute: bool | None = None,
        target: str | None = None,
        progress_bar: Any = None,
        remove_passthrough: bool = True,
        hardware_options: dict[str, Any] | None = None,
    ) -> None:
        options = precompute, target, progress_bar, remove_passthrough, hardware_options
        with np.errstate(invalid="ignore"):  # the stock emulator fills integer arrays with NaN
            super().__init__(network, dt, seed, model, *options)
        self._hosts = {name: self.sims[name] for name in ("host_pre", "host") if name in self.sims}
        self._program: Program | None = None
        self._recorders, self._host_counts, self._block_counts = [], [], {}
        if "emulator" not in self.sims:
            return
        if can_compile(self.model) and self.model.host.time.dtype == np.float64:
            chip = CompiledEmulator(self.model, self.sims["emulator"].seed)
            self.sims["emulator"] = self._runner.emulator = chip
            step = JointStep(self.model, self._hosts, chip)
            self._program, self._checks = Program(step.instructions), Program(step.checks)
            self._recorders, self._host_counts = step.recorders, step.spike_counts
        chip = self.sims["emulator"]
        counts = chip.compartment.spike_count
        self._block_counts = {block: counts[part] for block, part in chip.block_info.slices.items()}

    def close(self) -> None:
        """Free the simulator's state. Probed data and spike counts stay available."""
        super().close()
        self._program, self._checks, self._recorders = None, Program([]), []

    def run_steps(self, steps: int) -> None:
        """Simulate `steps` steps."""
        if self.closed:
            raise SimulatorClosed("Simulator cannot run because it is closed.")
        if self._program is None:
            super().run_steps(steps)
            return
        self.timers.start("run")
        try:
            with np.errstate(invalid="raise", divide="ignore"):  # Nengo's rule for Python code
                self._program.run(steps)
        finally:
            for recorder in self._recorders:
                recorder.flush()
            for host in self._hosts.values():
                host._probe_step_time()
        self.timers.stop("run")
        self._n_steps += steps
        self._probe()
        self._checks.run(1)

    def block_spike_counts(self) -> dict[LoihiBlock, np.ndarray]:
        """Return the spikes so far of each compartment, for every block of `model.blocks`."""
        return {block: self._counts(block) for block in self.model.blocks}

    def spike_counts(self, ensemble: nengo.Ensemble) -> np.ndarray:
        """Return each neuron's spikes so far, in the ensemble's order, with shape (n_neurons,)."""
        for host in self._host_counts:
            if ensemble in host.model.params:
                return host.of(ensemble)
        if not isinstance(ensemble, nengo.Ensemble) or ensemble not in self.model.params:
            raise InputError(f"{ensemble} is not an ensemble whose spikes this simulator counts")
        counts = np.zeros(ensemble.n_neurons, dtype=np.int64)
        for block in self.model.objs[ensemble]["out"]:
            counts[list(self.model.block_comp_map[block])] = self._counts(block)
        return counts

    def _counts(self, block: LoihiBlock) -> np.ndarray:
        if not self._block_counts:
            raise BackendError("Spikes are counted on the emulator only; on a board, probe them")
        return self._block_counts[block].astype(np.int64)

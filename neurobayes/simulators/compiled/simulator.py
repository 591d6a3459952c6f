"""`nengo.Simulator`, with the stock builder and compiled stepping."""

from collections.abc import Callable
from typing import Any

import nengo
import numpy as np
from nengo.exceptions import SimulatorClosed
from nengo.utils.progress import Progress, ProgressTracker

from neurobayes.simulators.compiled.neurons import COMPILED_TYPES
from neurobayes.simulators.compiled.program import Program
from neurobayes.simulators.compiled.translation import Translation

# With more ensembles than this in stock code, Nengo's merging of operators repays its cost.
MERGE_ABOVE = 8


class CompiledSimulator(nengo.Simulator):
    """A `nengo.Simulator` that steps in event-driven kernels, and agrees with it to rounding.

    It takes the same arguments and runs any model: what has no kernel runs through Nengo's own
    code. `optimize` is a permission. Operators are merged only when that speeds up stepping.
    """

    def __init__(
        self,
        network: nengo.Network | None,
        dt: float = 0.001,
        seed: int | None = None,
        model: nengo.builder.Model | None = None,
        progress_bar: Any = True,
        optimize: bool = True,
    ) -> None:
        ensembles = getattr(network, "all_ensembles", [])
        n_stock = sum(type(each.neuron_type) not in COMPILED_TYPES for each in ensembles)
        super().__init__(network, dt, seed, model, progress_bar, optimize and n_stock > MERGE_ABOVE)
        self.optimize = optimize

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "spike_counts": self._spike_counts.by_signal}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for signal, counts in state["spike_counts"].items():
            self._spike_counts.by_signal[signal][:] = counts

    def reset(self, seed: int | None = None) -> None:
        """Reset the simulator's state and its spike counts. `seed` is as in Nengo."""
        super().reset(seed)
        translation = Translation(self)
        self._program: Program | None = Program(translation.instructions)
        self._recorders, self._spike_counts = translation.recorders, translation.spike_counts

    def close(self) -> None:
        """Free the simulator's state. Probed data and spike counts stay available."""
        super().close()
        self._program, self._recorders = None, []

    def run_steps(self, steps: int, progress_bar: Any = None) -> None:
        """Simulate `steps` steps. `progress_bar` is as in Nengo."""
        bar = self.progress_bar if progress_bar is None else progress_bar
        with ProgressTracker(bar, Progress("Simulating", "Simulation", steps)) as tracker:
            self._run(steps, tracker.total_progress.step)

    def step(self) -> None:
        """Simulate one step."""
        self._run(1)

    def spike_counts(self, ensemble: nengo.Ensemble) -> np.ndarray:
        """Return each neuron's spikes since the last reset, with shape (n_neurons,)."""
        return self._spike_counts.of(ensemble)

    def _run(self, steps: int, on_progress: Callable[[int], object] | None = None) -> None:
        if self._program is None:
            raise SimulatorClosed("Simulator cannot run because it is closed.")
        try:
            with np.errstate(invalid="raise", divide="ignore"):  # Nengo's rule for Python code
                self._program.run(steps, on_progress)
        finally:
            for recorder in self._recorders:
                recorder.flush()
            self._probe_step_time()

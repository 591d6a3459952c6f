"""`nengo.Simulator`, with the stock builder and compiled stepping."""

from collections.abc import Callable
from typing import Any

import nengo
import numpy as np
from nengo.builder.signal import SignalDict
from nengo.exceptions import SimulatorClosed
from nengo.simulator import SimulationData
from nengo.utils.progress import Progress, ProgressTracker

from neurobayes.simulators.compiled.neurons import COMPILED_TYPES
from neurobayes.simulators.compiled.program import Program, aligned
from neurobayes.simulators.compiled.translation import Translation

# With more ensembles than this in stock code, Nengo's merging of operators repays its cost.
MERGE_ABOVE = 8
ALIGN_FROM = 64  # entries; shorter vectors gain nothing


def _stock_ensembles(network: nengo.Network | None) -> int:
    """Count the ensembles whose neurons have no kernel."""
    free = (*COMPILED_TYPES, nengo.Direct) if nengo.rc.float_dtype == np.float64 else ()
    return sum(type(each.neuron_type) not in free for each in getattr(network, "all_ensembles", []))


def _align(signals: SignalDict) -> None:
    """Move the longer vectors to aligned memory, before any step function refers to them."""
    viewed = {signal.base for signal in signals if signal.is_view}
    for signal, array in signals.items():
        if signal.ndim == 1 and signal.size >= ALIGN_FROM and signal.base not in viewed:
            moved = aligned(array)
            moved.flags.writeable = array.flags.writeable
            dict.__setitem__(signals, signal, moved)


class CompiledSimulator(nengo.Simulator):
    """A `nengo.Simulator` that steps in event-driven kernels, and agrees with it to rounding.

    It takes the same arguments and runs any model: what has no kernel runs through Nengo's own
    code. `optimize` is a permission. Operators are merged only when that speeds up stepping.
    """

    _program: Program | None = None

    def __init__(
        self,
        network: nengo.Network | None,
        dt: float = 0.001,
        seed: int | None = None,
        model: nengo.builder.Model | None = None,
        progress_bar: Any = True,
        optimize: bool = True,
    ) -> None:
        merge = optimize and _stock_ensembles(network) > MERGE_ABOVE
        super().__init__(network, dt, seed, model, progress_bar, merge)
        self.optimize = optimize

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "spike_counts": self._spike_counts.by_signal}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for signal, counts in state["spike_counts"].items():
            self._spike_counts.by_signal[signal][:] = counts

    # A Node's function may read these three in the middle of a run.

    @property
    def n_steps(self) -> int:
        """The number of finished steps."""
        return self._n_steps + self._unreported_steps()

    @property
    def time(self) -> float:
        """The time of the last finished step, in seconds."""
        return self.n_steps * self.dt if self._unreported_steps() else self._time

    @property
    def data(self) -> SimulationData:
        """What the builder made and the probes have recorded, by Nengo object."""
        if self._unreported_steps():
            self._flush()
        return self._data

    @data.setter
    def data(self, value: SimulationData) -> None:
        self._data = value

    def reset(self, seed: int | None = None) -> None:
        """Reset the simulator's state and its spike counts. `seed` is as in Nengo."""
        if self._program is None and not self.closed:
            _align(self.signals)
        super().reset(seed)
        translation = Translation(self)
        self._program, self._reported = Program(translation.instructions), 0
        self._checks = Program(translation.checks)
        self._recorders, self._spike_counts = translation.recorders, translation.spike_counts

    def close(self) -> None:
        """Free the simulator's state. Probed data and spike counts stay available."""
        super().close()
        self._program, self._checks, self._recorders = None, Program([]), []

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
        if (program := self._program) is None:
            raise SimulatorClosed("Simulator cannot run because it is closed.")
        try:
            with np.errstate(invalid="raise", divide="ignore"):  # Nengo's rule for Python code
                program.run(steps, on_progress)
        finally:
            self._flush()
            self._probe_step_time()
            self._reported = program.steps_done
        self._checks.run(1)

    def _unreported_steps(self) -> int:
        return 0 if self._program is None else self._program.steps_done - self._reported

    def _flush(self) -> None:
        for recorder in self._recorders:
            recorder.flush()

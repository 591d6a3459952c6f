"""Name the parts of a user's own model that Loihi would alter."""

import warnings
from collections import defaultdict
from typing import Any

import nengo
import numpy as np
from nengo.builder.connection import get_targets
from nengo.builder.operator import SimPyFunc
from nengo.exceptions import BuildError
from nengo_loihi.block import LoihiBlock, Synapse, SynapseConfig
from nengo_loihi.builder import Model, discretize
from nengo_loihi.compat import sample_transform
from nengo_loihi.passthrough import base_obj

from neurobayes.errors import ChipWarning, NeurobayesError
from neurobayes.networks.wiring import has_fixed_weights, weights_of
from neurobayes.simulators.loihi.weights import MAX_WEIGHT

NAMED = 3  # objects in one warning
INPUT_SLACK = 1.01
DECODED_SLACK = 1.5  # radii; a little past its radius an ensemble saturates on Nengo too
WEIGHT_ERROR = 0.25  # relative; past it a weight counts as lost
FEW_SIZES = 4  # a matrix with so few sizes of weight was set by hand, and each size matters


class WeightError(NeurobayesError, BuildError):
    """The chip cannot hold a connection's weights."""


class Audit:
    """Collects findings while a model is built. `finish` reports them."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._findings: dict[str, dict[Any, None]] = defaultdict(dict)
        self._weights: list[tuple[nengo.Connection, LoihiBlock, Synapse, np.ndarray]] = []

    def note(self, obj: Any, finding: str) -> None:
        """Record something about `obj`."""
        self._findings[finding][obj] = None

    def inspect(self, obj: Any) -> None:
        """Look at an object that has just been built."""
        split = self._model.split
        if isinstance(obj, nengo.Ensemble) and split.on_chip(obj):
            self._check_neurons(obj)
        if not isinstance(obj, nengo.Connection) or obj in split.passthrough.to_remove:
            return
        relay = self._model.connection_decode_neurons.get(obj)
        if isinstance(relay, nengo.Ensemble):
            self._watch_input(obj, relay)
        elif relay is not None and isinstance(obj.pre_obj, nengo.Ensemble):
            self._check_decoded(obj)
        post = base_obj(obj.post)
        direct = isinstance(obj.post_obj, nengo.ensemble.Neurons) or obj.solver.weights
        if direct and isinstance(post, nengo.Ensemble) and split.on_chip(post):
            block = self._model.objs[post]["in"]
            self._weights.append((obj, block, block.synapses[-1], _flat(block.synapses[-1])))

    def finish(self) -> None:
        """Raise if weights were lost, and else warn of each finding."""
        for connection, block, synapse, wanted in self._weights:
            _check_weights(connection, block, synapse, wanted)
        for finding, objects in self._findings.items():
            names = [str(each) for each in list(objects)[:NAMED]]
            more = f" and {len(objects) - NAMED} more" if len(objects) > NAMED else ""
            warnings.warn(f"{', '.join(names)}{more}: {finding}", ChipWarning, stacklevel=4)

    def _check_neurons(self, ensemble: nengo.Ensemble) -> None:
        kind = type(ensemble.neuron_type)
        plain = kind in (nengo.LIF, nengo.SpikingRectifiedLinear, nengo.RegularSpiking)
        if not plain and not kind.__module__.startswith("nengo_loihi"):
            self.note(ensemble, f"Loihi runs {kind.__name__} neurons as their plain base type.")

    def _check_decoded(self, connection: nengo.Connection) -> None:
        if isinstance(connection.post_obj, nengo.Ensemble):
            targets = get_targets(connection, self._model.params[connection].eval_points)
            if _peak(connection, targets) > DECODED_SLACK * connection.post_obj.radius:
                self.note(connection, "Loihi clips what it carries at the target's radius.")

    def _watch_input(self, connection: nengo.Connection, relay: nengo.Ensemble) -> None:
        """Warn if the host sends a value past the range of the neurons that turn it into spikes."""
        post, pre = connection.post_obj, connection.pre_obj
        limit = getattr(post, "radius", 1.0)
        finding = f"Loihi clips values from the host at ±{limit:g}, and these are larger."
        if isinstance(getattr(pre, "output", None), np.ndarray) and connection.function is None:
            values = pre.output[connection.pre_slice]
            # The transform into an ensemble runs on the host; into neurons, on the chip.
            on_host = isinstance(post, nengo.Ensemble)
            peak = _peak(connection, values[None]) if on_host else np.abs(values).max()
            if peak > INPUT_SLACK * limit:
                self.note(connection, finding)
            return
        unsaid = [f"{connection}: {finding}"]

        def watch(values: np.ndarray) -> None:
            if unsaid and max(map(abs, values.tolist())) > INPUT_SLACK:
                warnings.warn(unsaid.pop(), ChipWarning, stacklevel=1)

        host = self._model.host_model(base_obj(connection.pre))
        host.add_op(SimPyFunc(None, watch, None, host.sig[relay]["in"]))


def _peak(connection: nengo.Connection, rows: np.ndarray) -> float:
    weights = sample_transform(connection, np.random.RandomState(0))
    return float(np.abs(rows @ weights.T if weights.ndim == 2 else rows * weights).max())


def _flat(synapse: Synapse) -> np.ndarray:
    return np.concatenate(synapse.weights, axis=None).astype(float)


def _set_by_hand(connection: nengo.Connection) -> bool:
    """Whether the user gave each weight itself, in a few sizes that are far apart."""
    if isinstance(connection.pre_obj, nengo.Ensemble) or not has_fixed_weights(connection):
        return False
    sizes = np.unique(np.abs(weights_of(connection).data))
    sizes = sizes[sizes > 0]
    return 1 < len(sizes) <= FEW_SIZES and sizes[-1] > MAX_WEIGHT * sizes[0]


def _check_weights(
    connection: nengo.Connection, block: LoihiBlock, synapse: Synapse, wanted: np.ndarray
) -> None:
    if block.discretize_info is None:  # it was cut up, and its parts took its place
        with warnings.catch_warnings(action="ignore"):
            discretize.discretize_block(block)
    info = block.discretize_info
    unit = np.mean(info["w_scale"]) * SynapseConfig.get_scale(info["w_exp"])
    errors = np.abs(_flat(synapse) / unit - wanted)
    lost = np.linalg.norm(errors) > WEIGHT_ERROR * np.linalg.norm(wanted)
    if _set_by_hand(connection):
        lost |= (errors > 2 * WEIGHT_ERROR * np.abs(wanted)).any()
    if lost:
        ratio = info["w_max"] / np.abs(wanted[wanted != 0]).min()
        raise WeightError(
            f"Loihi would lose weights of {connection}: all weights into one ensemble share an "
            f"8-bit scale, and the largest is {ratio:,.0f} times the smallest here. Bring them "
            "within a factor of 100, or use two ensembles."
        )

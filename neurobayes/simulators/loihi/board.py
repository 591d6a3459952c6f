"""What a real board needs, beyond what the emulator does."""

from collections.abc import Iterator, Mapping
from typing import Any

from nengo_loihi import simulator
from nengo_loihi.builder import Model
from nengo_loihi.hardware.allocators import Greedy

from neurobayes.errors import BackendError


def check_sdk() -> None:
    """Refuse to go on without NxSDK."""
    if not simulator.HAS_NXSDK:
        raise BackendError(
            "the loihi-board backend needs Intel's NxSDK, which is not installed; "
            "the loihi backend is the emulator"
        )


class BoardOptions(Mapping[str, Any]):
    """Options for the hardware interface, which reads them only once the model is built."""

    def __init__(self, model: Model, n_chips: int) -> None:
        self._options = {
            "allocator": Greedy,
            "n_chips": lambda: n_chips,
            # A board drops the spikes that its buffer cannot hold, so leave room for every line.
            "snip_max_spikes_per_step": lambda: _input_axons(model),
        }

    def __getitem__(self, name: str) -> Any:
        return self._options[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._options)

    def __len__(self) -> int:
        return len(self._options)


def _input_axons(model: Model) -> int:
    """The most spikes that the host can send in one step."""
    return max(sum(axon.n_axons for each in model.inputs for axon in each.axons), 1)

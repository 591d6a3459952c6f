"""Check that a model fits the chips that it may use. The emulator itself never does."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import nengo
import numpy as np
from nengo_loihi.builder import Model
from nengo_loihi.hardware.allocators import Greedy
from nengo_loihi.hardware.validate import validate_board

from neurobayes.errors import LimitError

CORES_PER_CHIP = 128
MARGIN = 0.85  # of a size in proportion to the cores: some cores are needed at any size
RESOURCES = {
    "compartments": "compartments",
    "in-axons": "input axons",
    "out-axons": "output axons",
    "synapses": "synapse memory",
}


def check_cores(network: nengo.Network, limits: Sequence[str], n_chips: int) -> None:
    """Refuse a `network` with more cores than fit. `limits` names what fills each of its cores."""
    room = n_chips * CORES_PER_CHIP
    if len(limits) <= room:
        return
    share = room / len(limits)
    smaller = f"a model {share:.0%} of this size"
    sizes = [n.size for n in [network, *network.all_networks] if getattr(n, "size", None)]
    if len(sizes) == 1 and (count := int(MARGIN * share * sizes[0][1])):
        smaller = f"{sizes[0][0]}={count:,}"
    raise LimitError(
        f"the model needs {len(limits):,} cores, most of them for lack of "
        f"{Counter(limits).most_common(1)[0][0]}, and {n_chips} chip(s) have {room:,}: "
        f"n_chips={-(-len(limits) // CORES_PER_CHIP)} would fit, or about {smaller}"
    )


def check_blocks(network: nengo.Network, model: Model, n_chips: int) -> None:
    """Refuse a built model with more blocks than fit, at one block to a core."""
    if len(model.blocks) > n_chips * CORES_PER_CHIP:
        uses = [block.utilization() for block in model.blocks]
        fullest = [max(use, key=lambda name: np.divide(*use[name])) for use in uses]
        check_cores(network, [RESOURCES[name] for name in fullest], n_chips)


def allocate(model: Model, n_chips: int) -> Any:
    """Place a built model on a board with nengo-loihi's allocator, and validate it."""
    board = Greedy()(model, n_chips=n_chips)
    validate_board(board)
    return board

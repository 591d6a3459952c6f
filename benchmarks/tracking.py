"""The two loops: `Optimizer` beside `bayesian-optimization`, and `Filter` beside plain filters."""

from collections.abc import Iterator
from functools import partial

import neurobayes as nb
from benchmarks.case import Case
from benchmarks.optimizer_accuracy import PEER, PROBLEMS, Peer, run
from models import localization


def exact_filter(world: localization.World, rows) -> object:
    return nb.Filter(world.bounds, localization.MOTION_NOISE, world.likelihood).run(rows)


def cases() -> Iterator[Case]:
    ours, peer = (partial(run, kind, PROBLEMS["Himmelblau"], 0) for kind in (nb.Optimizer, Peer))
    yield Case("Optimizer", "110 steps", ours, PEER, peer)
    yield Case("Optimizer", "1,100 steps", partial(ours, 1100))
    for name, world in (("corridor", localization.CORRIDOR), ("room", localization.ROOM)):
        for n_steps in (100, 1000):
            rows = world.drive(0, n_steps)[1]
            ours, peer = (
                partial(exact_filter, world, rows),
                partial(localization.particle_filter, world, rows, 0),
            )
            yield Case("Filter.run", f"{name}, {n_steps:,} steps", ours, "1,000 particles", peer)
            peer = partial(localization.grid_filter, world, rows)
            yield Case("Filter.run", f"{name}, {n_steps:,} steps", ours, "fine grid, scipy", peer)

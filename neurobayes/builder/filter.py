"""A filter's steps, and the network that takes them."""

import copy
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurobayes.builder import metrics
from neurobayes.builder.plan import Circuitry, Plan, Question
from neurobayes.errors import InputError, LimitError
from neurobayes.networks.filter import FunctionSensor, Tracker
from neurobayes.ssp import grids
from neurobayes.ssp.filter import Filter, as_shape
from neurobayes.ssp.filter_lattice import Lattice
from neurobayes.ssp.filter_sensors import LoggedSensor, update
from neurobayes.validation import as_count, as_rows

CELLS = {1: 1024, 2: 1600}
REACH = {1: 121, 2: 40}


def network(tracker, n_points=None, observation_size=None, **options):
    D = len(tracker.bounds)
    shape = np.array(tracker.lattice.shape)
    shape = np.floor(shape * min(1, (CELLS[D] / shape.prod()) ** (1 / D)) + 1e-9).astype(int)
    lattice = Lattice(
        tracker.bounds, tuple(shape.tolist()) if n_points is None else as_shape(n_points, D)
    )
    reaches = np.minimum(lattice.shape, REACH[D])
    sensor = FunctionSensor(
        partial(update, lattice, np.ones(lattice.size), tracker.likelihood),
        observation_size or D,
        lattice.size,
    )
    return Tracker(
        lattice,
        tracker.lattice.interpolate(tracker.belief, lattice.points),
        tracker.motion_noise,
        reaches,
        sensor,
        **options,
    )


def plan(tracker, rows, **options):
    table = tracker.as_steps(rows)
    q = Question(
        "belief",
        table,
        copy.copy(tracker).run(table),
        metrics.HELLINGER,
        tracker.grid,
        sequence=True,
    )

    def circuitry():
        net = network(tracker, observation_size=table.shape[1] - len(tracker.bounds), **options)
        lat = Lattice(tracker.bounds, tuple(len(np.unique(c)) for c in net.grid.T))
        return Circuitry(
            net,
            table,
            net.period - net.window,
            net.window,
            net.emitted,
            independent=False,
            decode=lambda m: lat.interpolate(m, tracker.grid),
        )

    return Plan(q, circuitry)

import numpy as np
import pytest

import neurobayes as nb
from benchmarks.kalman import distance, linear_track, unit_normal
from models import localization


@pytest.mark.parametrize(("n_columns", "n_steps"), [(1, 30), (2, 8)])
def test_both_forms_follow_the_kalman_filter(backend, n_columns, n_steps):
    rows, means = linear_track(n_columns, n_steps, seed=5)
    tracker = nb.Filter([(0, 20)] * n_columns, 0.3, unit_normal)
    report = nb.compare(tracker, rows, backends=backend, n_chips=1)
    assert distance(report, "exact", means) < 0.001 and distance(report, backend, means) < 0.05
    assert np.ptp(tracker.belief) == 0


def test_a_logged_sensor_lives_in_the_synapses(backend):
    states = np.random.default_rng(0).uniform(0, 20, 20_000)
    log = nb.Density().fit(np.column_stack([states, np.random.default_rng(1).normal(states)]))
    rows, means = linear_track(1, 20, seed=6)
    report = nb.compare(nb.Filter([(0, 20)], 0.3, log), rows, backends=backend)
    assert distance(report, "exact", means) < 0.05 and distance(report, backend, means) < 0.08
    assert not any("likelihood" in work for work in report[backend].cost.host)


@pytest.mark.parametrize("surprise", [[0, 17], [0, 1e6], [500, 17]])
def test_a_contradiction_leads_to_recovery(backend, surprise):
    rows = [[0, 3]] * 8 + [surprise] + [[0, 17]] * 5
    report = nb.compare(nb.Filter([(0, 20)], 0.1, unit_normal), rows, backends=backend)
    for beliefs in report.outputs.values():
        assert np.isfinite(beliefs).all() and beliefs.any(axis=1).all()
        assert report.grid[beliefs[[7, -1]].argmax(axis=1), 0] == pytest.approx([3, 17], abs=0.3)


def test_the_network_goes_on_from_the_filters_belief(backend):
    tracker = nb.Filter([(0, 20)], 0.1, lambda seen, states: np.ones(len(states)))
    tracker.reset(unit_normal([6], tracker.grid))
    report = nb.compare(tracker, [[2.5, 0]], backends=backend)
    assert distance(report, backend, 8.5) < 0.05


def test_the_corridor_is_tracked_as_well_as_by_a_grid_filter(backend):
    errors = localization.study(localization.CORRIDOR, [2], 60, [backend], progress=False)
    assert errors[backend][30:].mean() < 1.2 * errors["grid"][30:].mean() < 0.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_motion": 0.1}, "max_motion"),
        ({"neurons": "lif"}, "chip"),
        ({"window": 9}, "own time"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(nb.InputError, match=cause):
        nb.compare(nb.Filter([(0, 20)], 0.3, unit_normal), [[1, 5]], **options)

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import neurobayes as nb

GRID = {"n_locations": [64, 128], "radius": [2, 3]}
OPTIONS = {"seeds": 2, "backends": ["exact", "nengo"], "progress": False}
STUDY = """
import os, signal, sys
import neurobayes as nb

def setup(seed, size):
    if size == 40 and os.environ.get("KILL"):
        os.kill(os.getpid(), signal.SIGKILL)
    print("ran", size, flush=True)
    return {"model": nb.SDM(8, size), "inputs": [[0] * 8]}

rows = nb.sweep(setup, {"size": [20, 30, 40, 50]}, backends="exact", cache=sys.argv[1])
print("rows", len(rows))
"""


@pytest.fixture(scope="module")
def study():
    """A local function travels to other processes by value."""

    def setup(seed, n_locations, radius):
        letters = nb.datasets.letters().to_numpy()
        sdm = nb.SDM(14, n_locations, radius, seed=seed).write(letters)
        return {"model": sdm, "inputs": letters[:3], "measure": total}

    def total(report, backend):
        return {"total": report.outputs[backend].sum()}

    return setup, nb.sweep(setup, GRID, **OPTIONS)


def test_there_is_a_row_per_setting_seed_and_backend(study):
    _, rows = study
    assert len(rows) == 16 and rows.failure.isna().all() and rows.total.nunique() > 2
    assert list(rows.columns[:5]) == ["n_locations", "radius", "seed", "backend", "total"]
    assert (rows[rows.backend == "nengo"].spikes > 0).all()


def test_two_processes_give_the_same_rows(study):
    pd.testing.assert_frame_equal(nb.sweep(study[0], GRID, n_jobs=2, **OPTIONS), study[1])


def test_a_dask_cluster_gives_the_same_rows(study):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        pd.testing.assert_frame_equal(nb.sweep(study[0], GRID, client=client, **OPTIONS), study[1])


def test_a_failing_cell_loses_no_other(study):
    rows = nb.sweep(study[0], GRID | {"radius": [2, 99]}, **OPTIONS)
    failed = rows.radius == 99
    assert rows.failure[failed].str.contains("radius").all() and rows.total[~failed].notna().all()


def test_a_killed_sweep_recomputes_no_finished_cell(tmp_path):
    (tmp_path / "study.py").write_text(STUDY)
    command = [sys.executable, tmp_path / "study.py", tmp_path / "cache"]
    environment = os.environ | {"PYTHONPATH": str(Path(nb.__file__).parents[1])}
    first, second = (
        subprocess.run(command, env=environment | extra, capture_output=True, text=True).stdout
        for extra in ({"KILL": "1"}, {})
    )
    assert (first, second) == ("ran 20\nran 30\n", "ran 40\nran 50\nrows 4\n")

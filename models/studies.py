"""What the studies share: their command line, and the curves of the SDM paper's figures."""

import argparse
from collections.abc import Callable, Sequence

import pandas as pd
from matplotlib.axes import Axes

BACKENDS = ("exact", "nengo", "loihi")
MARKERS = {"nengo": {"marker": "o", "fillstyle": "none"}, "loihi": {"marker": "x"}}


def parser(description: str, figure: str, sweeps: bool = True) -> argparse.ArgumentParser:
    """The options of a study that saves a `figure`."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--out", default=figure, help="where to save the figure")
    options.add_argument("--quick", action="store_true", help="a small run, to try it out")
    if sweeps:
        options.add_argument(
            "--jobs", type=int, default=-1, help="processes; by default one per core"
        )
        options.add_argument("--cache", help="a folder for finished runs, to resume from")
    return options


def both_forms(study: Callable, sizes: Sequence[int], n_runs: int, options) -> pd.DataFrame:
    """A memory's `study`: exact at all `sizes`, and in spikes at the smallest and the largest."""
    running = {"n_jobs": options.jobs, "cache": options.cache}
    spiking = study(sorted({min(sizes), max(sizes)}), n_runs, backends=BACKENDS[1:], **running)
    return pd.concat([study(sizes, n_runs, **running), spiking])


def draw_curves(axes: Axes, results: pd.DataFrame, title: str) -> None:
    """Correlation against memory size: lines for the exact memory, and markers for spikes."""
    for (radius, backend), runs in results.groupby(["write_radius", "backend"]):
        curve, colour = runs.groupby("n_locations").correlation.agg(["mean", "sem"]), f"C{radius}"
        if backend == "exact":
            axes.errorbar(curve.index, *curve.to_numpy().T, color=colour, label=f"$D_w$ = {radius}")
        else:
            label = None if radius else backend
            axes.plot(curve["mean"], linestyle="", color=colour, label=label, **MARKERS[backend])
    axes.axhline(1, color="grey", linestyle=":", label="Bayes")
    axes.set(title=title, xlabel="Hard locations, M", ylim=(0, 1.04))

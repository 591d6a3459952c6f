"""Reconstruct noisy letters with an SDM: Figure 3 of Abbott, Hamrick & Griffiths (2013).

Run it with `python -m models.letters`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import neurobayes as nb
from models.studies import both_forms, draw_curves, parser

FONT = nb.datasets.letters().to_numpy()
PRIOR = nb.datasets.letter_frequencies()[nb.datasets.letters().index].to_numpy()
N_BITS = FONT.shape[1]
NOISE = 2  # bits flipped in a test image, and the read radius
N_SAMPLES = 1000
IMAGES_PER_LETTER = 3
WRITE_RADII = (0, 1, 2, 3)
PLACEMENTS = {"uniform": "Uniform addresses", "prior": "Addresses drawn near the prior"}
PAPER = [(2**14, 0.9628), (2048, 0.88), (2048, 0.79)]  # at write radii 0, 2 and 3


def trial(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Letters sampled from the prior, and test images of every letter."""
    rng = np.random.default_rng(seed)
    samples = rng.choice(FONT, N_SAMPLES, p=PRIOR)
    clean = np.repeat(FONT, IMAGES_PER_LETTER, axis=0)
    flips = rng.permuted(np.broadcast_to(np.arange(N_BITS) < NOISE, clean.shape), axis=1)
    return samples, clean ^ flips


def bayes(images: np.ndarray) -> np.ndarray:
    """The analytic posterior mean of each stroke, from -1 to +1."""
    joint = PRIOR * ((images[:, np.newaxis] != FONT).sum(axis=2) <= NOISE)
    return joint @ (2 * FONT - 1) / joint.sum(axis=1, keepdims=True)


def memory(
    samples: np.ndarray, placement: str, n_locations: int, write_radius: int, seed: int
) -> nb.SDM:
    """An SDM that holds the samples."""
    near = nb.sdm.addresses_near(samples, n_locations, seed) if placement == "prior" else None
    return nb.SDM(N_BITS, n_locations, write_radius, NOISE, seed, addresses=near).write(samples)


def correlation(reads: np.ndarray, truth: np.ndarray) -> float:
    """The mean over images of Pearson's correlation. An empty read scores 0."""
    reads, truth = (rows - rows.mean(axis=1, keepdims=True) for rows in (reads, truth))
    lengths = np.linalg.norm(reads, axis=1) * np.linalg.norm(truth, axis=1)
    return float(np.mean((reads * truth).sum(axis=1) / np.where(lengths > 0, lengths, 1)))


def setup(seed: int, placement: str, n_locations: int, write_radius: int) -> dict:
    """The arguments of `nb.compare` for one run, and how to score it."""
    samples, images = trial(seed)

    def score(report, backend: str) -> dict:
        return {"correlation": correlation(report.outputs[backend], bayes(images))}

    sdm = memory(samples, placement, n_locations, write_radius, seed)
    return {"model": sdm, "inputs": images, "measure": score}


def study(
    sizes: Sequence[int], n_runs: int, backends: Sequence[str] = ("exact",), **options
) -> pd.DataFrame:
    """The correlation with Bayes: one row per setting, run and backend."""
    grid = {"placement": list(PLACEMENTS), "n_locations": sizes, "write_radius": WRITE_RADII}
    return nb.sweep(setup, grid, seeds=n_runs, backends=backends, **options)


def plot(results: pd.DataFrame) -> Figure:
    """One panel per kind of address, with standard errors over the runs."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, len(PLACEMENTS), sharey=True)
    for axes, (placement, title) in zip(panels, PLACEMENTS.items(), strict=True):
        draw_curves(axes, results[results.placement == placement], title)
    panels[0].plot(*zip(*PAPER, strict=True), "k*", label="The paper", zorder=3)
    panels[0].set_ylabel("Correlation with the Bayesian posterior mean")
    panels[0].legend(ncols=2)
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    options = parser(__doc__, "letters.png").parse_args(argv)
    sizes, n_runs = ([2048], 1) if options.quick else (range(2048, 2**14 + 1, 2048), 20)
    results = both_forms(study, sizes, n_runs, options)
    table = results.pivot_table(
        "correlation", ["placement", "write_radius", "backend"], "n_locations"
    )
    print("Correlation with Bayes", table.round(3).to_string(na_rep=""), sep="\n")
    plot(results).savefig(options.out, dpi=150)
    print(f"Saved {options.out}")


if __name__ == "__main__":
    main()

"""Reconstruct noisy letters with an SDM: Figure 3 of Abbott, Hamrick & Griffiths (2013).

Run it with `python models/letters.py --out letters.png`.
"""

import argparse
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import neurobayes as nb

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


def study(sizes: Sequence[int], n_runs: int) -> pd.DataFrame:
    """The exact memory's correlation with Bayes: one row per run and setting."""
    rows = []
    for seed in range(n_runs):
        samples, images = trial(seed)
        truth = bayes(images)
        for setting in product(PLACEMENTS, sizes, WRITE_RADII):
            reads = memory(samples, *setting, seed).read(images)
            rows.append((*setting, correlation(reads, truth)))
    return pd.DataFrame(rows, columns=["placement", "n_locations", "write_radius", "correlation"])


def plot(results: pd.DataFrame) -> Figure:
    """One panel per kind of address, with standard errors over the runs."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, len(PLACEMENTS), sharey=True)
    for axes, (placement, title) in zip(panels, PLACEMENTS.items(), strict=True):
        for radius, runs in results[results.placement == placement].groupby("write_radius"):
            curve = runs.groupby("n_locations").correlation.agg(["mean", "sem"])
            axes.errorbar(
                curve.index, curve["mean"], curve["sem"], marker=".", label=f"$D_w$ = {radius}"
            )
        axes.set(title=title, xlabel="Hard locations, M", ylim=(0, 1))
    panels[0].plot(*zip(*PAPER, strict=True), "kx", label="The paper", zorder=3)
    panels[0].set_ylabel("Correlation with the Bayesian posterior mean")
    panels[0].legend()
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="letters.png", help="where to save the figure")
    parser.add_argument("--quick", action="store_true", help="two runs at two sizes")
    options = parser.parse_args(argv)

    results = study([2048, 2**14], 2) if options.quick else study(range(2048, 2**14 + 1, 2048), 20)
    table = results.pivot_table("correlation", ["placement", "write_radius"], "n_locations")
    print("Correlation with Bayes", table.round(3).to_string(), sep="\n")
    plot(results).savefig(options.out, dpi=150)
    print(f"Saved {options.out}")


if __name__ == "__main__":
    main()

"""The accuracy of `Density` beside scipy's `gaussian_kde` and KDEpy's ISJ, all at their defaults.

`python -m benchmarks.density_accuracy [STUDY ...] [--tables FOLDER]` prints the tables of
docs/density.md. FOLDER may hold Rdatasets' faithful.csv, galaxies.csv and quakes.csv.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gaussian_kde, gmean, multivariate_normal
from sklearn.model_selection import KFold

import neurobayes as nb

# Marron & Wand (1992): the weight, mean and standard deviation of each normal component.
MARRON_WAND = {
    "Gaussian": [(1, 0, 1)],
    "skewed": [(1 / 5, 0, 1), (1 / 5, 1 / 2, 2 / 3), (3 / 5, 13 / 12, 5 / 9)],
    "strongly skewed": [(1 / 8, 3 * ((2 / 3) ** k - 1), (2 / 3) ** k) for k in range(8)],
    "kurtotic": [(2 / 3, 0, 1), (1 / 3, 0, 0.1)],
    "outlier": [(0.1, 0, 1), (0.9, 0, 0.1)],
    "bimodal": [(0.5, -1, 2 / 3), (0.5, 1, 2 / 3)],
    "separated bimodal": [(0.5, -1.5, 0.5), (0.5, 1.5, 0.5)],
    "skewed bimodal": [(0.75, 0, 1), (0.25, 1.5, 1 / 3)],
    "trimodal": [(0.45, -1.2, 0.6), (0.45, 1.2, 0.6), (0.1, 0, 0.25)],
    "claw": [(0.5, 0, 1)] + [(0.1, k / 2 - 1, 0.1) for k in range(5)],
    "double claw": [(0.49, -1, 2 / 3), (0.49, 1, 2 / 3)]
    + [(1 / 350, (k - 3) / 2, 0.01) for k in range(7)],
    "asymmetric claw": [(0.5, 0, 1)]
    + [(2 ** (1 - k) / 31, k + 0.5, 2**-k / 10) for k in range(-2, 3)],
    "asymmetric double claw": [(0.46, -1, 2 / 3), (0.46, 1, 2 / 3)]
    + [(1 / 300, -k / 2, 0.01) for k in (1, 2, 3)]
    + [(7 / 300, k / 2, 0.07) for k in (1, 2, 3)],
    "smooth comb": [(2 ** (5 - k) / 63, (65 - 96 / 2**k) / 21, 32 / 63 / 2**k) for k in range(6)],
    "discrete comb": [(2 / 7, (12 * k - 15) / 7, 2 / 7) for k in range(3)]
    + [(1 / 21, 2 * k / 7, 1 / 21) for k in (8, 9, 10)],
}
AXIS = np.linspace(-8, 8, 4001)
TEST_ROWS = 4000
TABLES = ("faithful", "galaxies", "quakes")

Estimate = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Mixture:
    """Normal densities, with one weight, mean and covariance each."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def marron_wand(cls, name: str) -> "Mixture":
        weights, means, deviations = np.array(MARRON_WAND[name], float).T
        return cls(weights, means[:, None], deviations[:, None, None] ** 2)

    @classmethod
    def random(cls, n_components: int, n_columns: int, rng: np.random.Generator) -> "Mixture":
        """Tilted clusters of unequal size, which overlap in part."""
        factors = rng.normal(size=(n_components, n_columns, 2 * n_columns))
        covariances = factors @ factors.transpose(0, 2, 1) / (2 * n_columns)
        means = rng.normal(size=(n_components, n_columns)) * 4 / np.sqrt(n_columns)
        return cls(rng.dirichlet(np.full(n_components, 5)), means, covariances)

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        chosen = rng.choice(len(self.weights), n, p=self.weights)
        white = rng.normal(size=(n, self.means.shape[1], 1))
        return self.means[chosen] + (np.linalg.cholesky(self.covariances)[chosen] @ white)[..., 0]

    def pdf(self, points: np.ndarray) -> np.ndarray:
        parts = zip(self.weights, self.means, self.covariances, strict=True)
        return sum(w * multivariate_normal(mean, cov).pdf(points) for w, mean, cov in parts)


def ours(rows: np.ndarray) -> Estimate:
    return nb.Density().fit(rows).pdf


def scipy_kde(rows: np.ndarray) -> Estimate:
    kde = gaussian_kde(rows.T)
    return lambda points: kde(points.T)


def isj(rows: np.ndarray) -> Estimate:
    from KDEpy import FFTKDE

    kde = FFTKDE(bw="ISJ").fit(rows[:, 0])
    return lambda points: kde.evaluate(points[:, 0])


def marron_wand(n_runs: int) -> pd.DataFrame:
    """Our mean integrated squared error over each peer's."""
    ratios = {}
    for n in (100, 1000, 10_000):
        for name in MARRON_WAND:
            mixture, errors = Mixture.marron_wand(name), np.zeros(3)
            truth = mixture.pdf(AXIS[:, None])
            for run in range(n_runs):
                rows = mixture.sample(n, np.random.default_rng([n, run]))
                fits = [fit(rows)(AXIS[:, None]) for fit in (ours, scipy_kde, isj)]
                errors += np.sum((fits - truth) ** 2, axis=1)
            for peer, error in zip(("scipy", "ISJ"), errors[1:], strict=True):
                ratios.setdefault(f"{peer}, n={n:,}", {})[name] = errors[0] / error
    table = pd.DataFrame(ratios)
    table.loc["geometric mean"] = gmean(table)
    return table


def several_columns(n_runs: int) -> pd.DataFrame:
    """On random mixtures: squared error over scipy's, and the gain in held-out log density."""
    results = {}
    for n_columns in (2, 4, 8):
        for n_components in (1, 4):
            for n in (100, 1000, 10_000):
                runs = [_beside_scipy(n_components, n_columns, n, run) for run in range(n_runs)]
                ratios, gains = np.transpose(runs)
                results[n_columns, n_components, n] = gmean(ratios), gains.mean()
    table = pd.DataFrame(results, ["error ratio", "gain (nats)"]).T
    return table.rename_axis(["columns", "clusters", "n"]).unstack()


def _beside_scipy(n_components: int, n_columns: int, n: int, run: int) -> tuple[float, float]:
    rng = np.random.default_rng([n_columns, run])
    mixture = Mixture.random(n_components, n_columns, rng)
    rows = mixture.sample(n, rng)
    # Squared error is integrated by importance sampling from a wider copy of the truth.
    wider = Mixture(mixture.weights, mixture.means, 1.5 * mixture.covariances)
    nodes, unseen = wider.sample(TEST_ROWS, rng), mixture.sample(TEST_ROWS, rng)
    fits = ours(rows), scipy_kde(rows)
    errors = [np.mean((pdf(nodes) - mixture.pdf(nodes)) ** 2 / wider.pdf(nodes)) for pdf in fits]
    return errors[0] / errors[1], np.log(fits[0](unseen) / fits[1](unseen)).mean()


def held_out(folder: Path | None) -> pd.DataFrame:
    """Mean log density of unseen rows in nats, by ten-fold cross-validation."""
    results = {}
    for name, table in _real_tables(folder):
        rows, scores = table.to_numpy(float), np.zeros(2)
        for train, test in KFold(10, shuffle=True, random_state=0).split(rows):
            scores[0] += nb.Density().fit(rows[train]).score(rows[test])
            scores[1] += gaussian_kde(rows[train].T).logpdf(rows[test].T).sum()
        results[name] = *scores / len(rows), (scores[0] - scores[1]) / len(rows)
    return pd.DataFrame(results, ["Density", "scipy", "gain"]).T


def _real_tables(folder: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    tables = {"penguins": nb.datasets.penguins()}
    if folder:
        tables |= {name: pd.read_csv(folder / f"{name}.csv") for name in TABLES}
    for name, table in tables.items():
        yield from ((f"{name}: {column}", table[[column]]) for column in table)
        if table.shape[1] > 2:
            yield f"{name}: {', '.join(table.columns[:2])}", table.iloc[:, :2]
        if table.shape[1] > 1:
            yield f"{name}: all {table.shape[1]}", table


def information(n_runs: int) -> pd.DataFrame:
    """The median and largest errors, on 5,000 rows of two correlated normal columns."""
    results = {}
    for rho in (0, 0.3, -0.7, 0.9, 0.99):
        shared, errors = -np.log1p(-(rho**2)) / 2, []
        for run in range(n_runs):
            rng = np.random.default_rng(run)
            rows = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 5000)
            density = nb.Density().fit(rows)
            entropy = density.entropy() - (np.log(2 * np.pi * np.e) - shared)
            correlation = np.corrcoef(density.sample(10**5).T)[0, 1] - rho
            errors.append((entropy, density.mutual_information(0, 1) - shared, correlation))
        results[rho, "median"], results[rho, "largest"] = np.quantile(np.abs(errors), [0.5, 1], 0)
    return pd.DataFrame(results, ["entropy", "mutual information", "correlation"]).T


def main() -> None:
    studies = {
        "marron-wand": lambda: marron_wand(options.runs),
        "columns": lambda: several_columns(max(1, options.runs // 4)),
        "held-out": lambda: held_out(options.tables),
        "information": lambda: information(options.runs),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(studies)}; default: all")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--tables", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    for name in options.studies or studies:
        print(name, studies[name]().round(3).to_string(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()

"""Property induction with an SDM: Figure 4 of Abbott, Hamrick & Griffiths (2013).

Some mammals have a property. Which others do? Run it with
`python -m models.property_induction [--ratings FILE.csv]...`.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import neurobayes as nb
from models.studies import both_forms, draw_curves, parser

CLUSTERS = nb.datasets.mammal_clusters()
MAMMALS = list(CLUSTERS.columns)
N_BITS = len(MAMMALS)
CONCLUSIONS = [*MAMMALS, "all mammals"]
MAX_CLUSTERS = 3  # a hypothesis is a union of up to this many clusters
CLUSTER_PENALTY = 20  # each further cluster makes a union this much less likely
N_SAMPLES = 1000
RULES = ("weak", "strong")
WRITE_RADII = (0, 1, 2)


def prior() -> tuple[np.ndarray, np.ndarray]:
    """The distinct unions of clusters, and their probabilities."""
    weights: Counter = Counter()
    for count in range(1, MAX_CLUSTERS + 1):
        for parts in combinations(CLUSTERS.to_numpy(), count):
            weights[tuple(np.max(parts, axis=0))] += CLUSTER_PENALTY**-count
    return np.array(list(weights)), np.array(list(weights.values())) / weights.total()


def as_data(premises: Sequence[Sequence[str]]) -> np.ndarray:
    """One row of bits per argument, with a 1 for each mammal that has the property."""
    return np.array([np.isin(MAMMALS, names) for names in premises], dtype=int)


HYPOTHESES, PRIOR = prior()
ARGUMENTS = as_data([*combinations(MAMMALS, 2), *combinations(MAMMALS, 3)])


def conclusions(hypotheses: np.ndarray) -> np.ndarray:
    """f(h): whether h holds each mammal, and whether it holds them all."""
    return np.column_stack([hypotheses, hypotheses.all(axis=1)])


def bayes(data: np.ndarray, rule: str) -> np.ndarray:
    """The analytic probability of each conclusion."""
    n_premises = data.sum(axis=1, keepdims=True)
    joint = PRIOR * (data @ HYPOTHESES.T == n_premises)
    if rule == "strong":
        joint /= HYPOTHESES.sum(axis=1) ** n_premises
    return joint @ conclusions(HYPOTHESES) / joint.sum(axis=1, keepdims=True)


def memory(n_locations: int, write_radius: int, seed: int, n_samples: int = N_SAMPLES) -> nb.SDM:
    """An SDM that holds samples of the prior, each at its own address."""
    counts = np.random.default_rng(seed).multinomial(n_samples, PRIOR)
    sdm = nb.SDM(N_BITS, n_locations, write_radius, read_radius=0, seed=seed)
    return sdm.write(HYPOTHESES, conclusions(HYPOTHESES), weights=counts)


def correlation(estimates: np.ndarray, truth: np.ndarray) -> float:
    """Pearson's correlation over every argument and every mammal outside its premises.

    An empty read counts as probability 0.
    """
    pairs = [np.nan_to_num(rows[:, :N_BITS][ARGUMENTS == 0]) for rows in (estimates, truth)]
    return float(np.corrcoef(pairs)[0, 1])


def setup(seed: int, rule: str, n_locations: int, write_radius: int, n_samples: int) -> dict:
    """The arguments of `nb.compare` for one run, and how to score it."""

    def score(report, backend: str) -> dict:
        return {"correlation": correlation(report.outputs[backend], bayes(ARGUMENTS, rule))}

    sdm = memory(n_locations, write_radius, seed, n_samples)
    query = {"query": "posterior", "likelihood": rule}
    return {"model": sdm, "inputs": ARGUMENTS, "measure": score, **query}


def study(
    sizes: Sequence[int],
    n_runs: int,
    n_samples: int = N_SAMPLES,
    backends: Sequence[str] = ("exact",),
    **options,
) -> pd.DataFrame:
    """The correlation with Bayes: one row per setting, run and backend."""
    grid = {
        "rule": RULES,
        "n_locations": sizes,
        "write_radius": WRITE_RADII,
        "n_samples": n_samples,
    }
    return nb.sweep(setup, grid, seeds=n_runs, backends=backends, **options)


def against_people(path: str, n_runs: int) -> pd.DataFrame:
    """Correlations with a table of columns premise1, premise2, ..., conclusion and strength."""
    ratings = pd.read_csv(path)
    premises = ratings.filter(like="premise")
    if premises.empty or not {"conclusion", "strength"} <= set(ratings):
        raise ValueError("it needs the columns premise1, premise2, ..., conclusion and strength")
    unknown = (set(premises.stack().dropna()) - set(MAMMALS)) | (
        set(ratings.conclusion) - set(CONCLUSIONS)
    )
    if unknown:
        raise ValueError(f"it names {sorted(map(str, unknown))}, but the mammals are {MAMMALS}")
    data = as_data(premises.astype(str).to_numpy())
    asked = np.arange(len(data)), [CONCLUSIONS.index(name) for name in ratings.conclusion]

    def fit(probabilities: np.ndarray) -> float:
        return ratings.strength.corr(pd.Series(probabilities[asked]))

    memories = [memory(2**N_BITS, 0, seed) for seed in range(n_runs)]
    return pd.DataFrame(
        {
            rule: {
                "Bayes": fit(bayes(data, rule)),
                "SDM": np.mean([fit(sdm.posterior(data, rule).mean) for sdm in memories]),
            }
            for rule in RULES
        }
    )


def plot(results: pd.DataFrame) -> Figure:
    """One panel per read rule, with standard errors over the runs."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, len(RULES), sharey=True)
    for axes, rule in zip(panels, RULES, strict=True):
        draw_curves(axes, results[results.rule == rule], f"{rule.capitalize()} sampling")
    panels[0].set_ylabel("Correlation with the Bayesian posterior")
    panels[0].legend()
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    command = parser(__doc__, "induction.png")
    command.add_argument("--ratings", action="append", default=[], help="people's ratings, as CSV")
    options = command.parse_args(argv)

    sizes, n_runs = ([128], 1) if options.quick else (range(128, 1025, 128), 20)
    for path in options.ratings:
        try:
            fits = against_people(path, n_runs)
        except (OSError, ValueError) as error:
            command.error(f"cannot use {path}: {error}")
        print(f"Correlation with {path}", fits.round(3).to_string(), sep="\n")
    results = both_forms(study, sizes, n_runs, options)
    table = results.pivot_table("correlation", ["rule", "write_radius", "backend"], "n_locations")
    print("Correlation with Bayes", table.round(3).to_string(na_rep=""), sep="\n")
    plot(results).savefig(options.out, dpi=150)
    print(f"Saved {options.out}")


if __name__ == "__main__":
    main()

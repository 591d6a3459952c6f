"""Print the exact SDM's accuracy figures: `python -m benchmarks.sdm_accuracy`."""

import numpy as np
import pandas as pd

import neurobayes as nb
from models import letters
from models import property_induction as induction

N_RUNS = 20
N_MEMORIES = 1000
ENOUGH = 30  # contributing locations, for an interval to count


def show(title: str, table: pd.DataFrame) -> None:
    print(title, table.round(4).to_string(), "", sep="\n")


def simulated_route(n_samples: int, seed: int) -> float:
    """Strong sampling of two premises, read by the standard rule alone."""

    def two_examples(hypotheses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = (rng.random((2, *hypotheses.shape)) * hypotheses).argmax(axis=2)
        return np.eye(induction.N_BITS, dtype=bool)[drawn].any(axis=0)

    samples = np.random.default_rng(seed).choice(induction.HYPOTHESES, n_samples, p=induction.PRIOR)
    sdm = nb.SDM(induction.N_BITS, 1024, 0).write_simulated(samples, two_examples, seed=seed)
    pairs = induction.ARGUMENTS[induction.ARGUMENTS.sum(axis=1) == 2]
    estimates = np.nan_to_num(sdm.posterior(pairs).mean)
    truth = induction.bayes(pairs, "strong")[:, : induction.N_BITS]
    return np.corrcoef(estimates[pairs == 0], truth[pairs == 0])[0, 1]


def calibration(
    patterns: np.ndarray, queries: np.ndarray, n_locations: int, radius: int
) -> dict[str, float]:
    """Predicted spreads and reported intervals, against memories with fresh addresses."""
    predicted = nb.sdm.predict_error(patterns, queries, n_locations, radius)
    reads, posteriors = [], []
    for seed in range(N_MEMORIES):
        sdm = nb.SDM(patterns.shape[1], n_locations, radius, seed=seed).write(patterns)
        reads.append(sdm.read(queries))
        posteriors.append(sdm.posterior(queries))
    means, errors, counts = (
        np.array([getattr(posterior, name) for posterior in posteriors])
        for name in ("mean", "stderr", "n_contributing")
    )
    # A column on which all patterns in reach agree is always right, and would flatter coverage.
    varying = predicted.posterior_std > 1e-6
    covered = np.abs(means - predicted.posterior_mean) <= 1.96 * errors
    counted = covered[(counts >= ENOUGH)[..., np.newaxis] & varying]
    spread = np.nanstd(means, axis=0)
    return {
        "contributing": counts.mean(),
        "read std": np.median(predicted.read_std / np.std(reads, axis=0)),
        "posterior std": np.median(predicted.posterior_std[varying] / spread[varying]),
        "95% coverage": counted.mean() if counted.size else np.nan,
    }


def main() -> None:
    results = letters.study([2048, 2**14], N_RUNS)
    show(
        "Letters: correlation with Bayes",
        results.pivot_table("correlation", ["placement", "n_locations"], "write_radius"),
    )
    results = induction.study([128, 512, 1024], N_RUNS)
    show(
        "Induction: correlation with Bayes",
        results.pivot_table("correlation", ["rule", "write_radius"], "n_locations"),
    )
    growth = {}
    for n_samples in (10**2, 10**3, 10**4, 10**5):
        results = induction.study([1024], N_RUNS, n_samples).query("write_radius == 0")
        growth[n_samples] = results.groupby("rule").correlation.mean()
        growth[n_samples]["simulated"] = np.mean(
            [simulated_route(n_samples, seed) for seed in range(N_RUNS)]
        )
    show("Induction at write radius 0 and M = 1,024, by samples", pd.DataFrame(growth))

    rng = np.random.default_rng(0)
    stored = rng.integers(2, size=(100, 256))
    noisy = stored[:20] ^ (rng.random((20, 256)) < 0.1)
    settings = {
        "letters, M=2,048, D=2": (*letters.trial(0), 2048, 2),
        "letters, M=8,192, D=2": (*letters.trial(0), 8192, 2),
        "letters, M=2,048, D=3": (*letters.trial(0), 2048, 3),
        "letters, M=8,192, D=3": (*letters.trial(0), 8192, 3),
        "256 bits, M=10,000, D=108": (stored, noisy, 10_000, 108),
    }
    table = pd.DataFrame({name: calibration(*setting) for name, setting in settings.items()})
    show("Predicted over Monte Carlo standard deviations, and coverage", table.T)


if __name__ == "__main__":
    main()

"""The regret of `Optimizer` beside `bayesian-optimization`'s, both at their defaults.

`python -m benchmarks.optimizer_accuracy [PROBLEM ...]` prints the table of docs/optimizer.md.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import neurobayes as nb

EVALUATIONS = 110
PEER = "bayesian-optimization"
PEER_DESIGN = 10  # random points before its model is used


@dataclass(frozen=True)
class Problem:
    """A function to minimise, its box and least value, and the noise on each evaluation."""

    function: Callable[..., float]
    bounds: list[tuple[float, float]]
    least: float
    noise: float = 0.0


def himmelblau(x: float, y: float) -> float:
    return (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2


def branin(x: float, y: float) -> float:
    valley = y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


def bird(x: float, y: float) -> float:
    wings = np.sin(x) * np.exp((1 - np.cos(y)) ** 2) + np.cos(y) * np.exp((1 - np.sin(x)) ** 2)
    return wings + (x - y) ** 2


def camel(x: float, y: float) -> float:
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2


def styblinski_tang(*x: float) -> float:
    return sum(value**4 - 16 * value**2 + 5 * value for value in x) / 2


PROBLEMS = {
    "Himmelblau": Problem(himmelblau, [(-5, 5)] * 2, 0),
    "Branin": Problem(branin, [(-5, 10), (0, 15)], 5 / (4 * np.pi)),
    "Bird": Problem(bird, [(-2 * np.pi, 2 * np.pi)] * 2, -106.7645367492647),
    "Camel": Problem(camel, [(-3, 3), (-2, 2)], -1.031628453489877),
    "Styblinski-Tang-5": Problem(styblinski_tang, [(-5, 5)] * 5, -39.16616570377142 * 5),
    "noisy-Branin": Problem(branin, [(-5, 10), (0, 15)], 5 / (4 * np.pi), noise=1),
}


class Peer:
    """`bayesian-optimization` behind `ask` and `tell`."""

    def __init__(self, bounds: list[tuple[float, float]], seed: int) -> None:
        from bayes_opt import BayesianOptimization

        named = {f"x{column}": pair for column, pair in enumerate(bounds)}
        self.inner = BayesianOptimization(
            None, named, random_state=seed, verbose=0, allow_duplicate_points=True
        )

    def ask(self) -> np.ndarray:
        designing = len(self.inner.space) < PEER_DESIGN
        point = self.inner.random_sample()[0] if designing else self.inner.suggest()
        return self.inner.space.params_to_array(point)

    def tell(self, x: np.ndarray, y: float) -> None:
        self.inner.register(x, y)


def run(kind: type, problem: Problem, seed: int, steps: int = EVALUATIONS) -> tuple[float, float]:
    """The true regret at the best point observed, and the CPU seconds per step."""
    optimizer, rng, seen = kind(problem.bounds, seed), np.random.default_rng(seed), []
    start = time.process_time()
    for _ in range(steps):
        x = optimizer.ask()
        value = problem.function(*x)
        seen.append((value + problem.noise * rng.normal(), value))
        optimizer.tell(x, -seen[-1][0])
    return min(seen)[1] - problem.least, (time.process_time() - start) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help=f"any of {', '.join(PROBLEMS)}; default: all")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    for name in options.problems or PROBLEMS:
        rows = {}
        for label, kind in (("Optimizer", nb.Optimizer), (PEER, Peer)):
            runs = [run(kind, PROBLEMS[name], seed) for seed in range(options.runs)]
            regrets, seconds = np.transpose(runs)
            rows[label] = np.median(regrets), regrets.max(), 1e3 * np.median(seconds)
        table = pd.DataFrame(rows, ["median regret", "worst regret", "CPU ms per step"]).T
        print(name, table.to_string(float_format="{:.3g}".format), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()

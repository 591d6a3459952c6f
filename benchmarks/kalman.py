"""Linear Gaussian tracks, on which the Kalman filter is exact."""

import numpy as np


def unit_normal(observation, states):
    return np.exp(-0.5 * ((states - observation) ** 2).sum(axis=1))


def linear_track(n_columns, n_steps, seed, noise=0.3):
    """Rows of motions and observations, and the Kalman filter's means."""
    rng, state, rows, means = np.random.default_rng(seed), np.full(n_columns, 10.0), [], []
    mean, variance = state, 1e9
    for _ in range(n_steps):
        motion = rng.uniform(-1, 1, n_columns) + 0.15 * (10 - state)
        state = rng.normal(state + motion, noise)
        seen = rng.normal(state)
        gain = (variance + noise**2) / (variance + noise**2 + 1)
        mean, variance = mean + motion + gain * (seen - mean - motion), gain
        rows.append([*motion, *seen])
        means.append(mean)
    return np.array(rows), np.array(means)


def distance(report, name, means):
    """The RMS distance of one backend's means from `means`."""
    beliefs = report.outputs[name]
    return np.sqrt(np.mean((beliefs @ report.grid / beliefs.sum(axis=1)[:, None] - means) ** 2))

"""Bayesian optimisation with regression on SSPs in place of a Gaussian process."""

from neurobayes.ssp.optimizer.search import Optimizer

__all__ = ["Optimizer"]

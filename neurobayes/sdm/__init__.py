"""The exact sparse distributed memory: an importance sampler built from counters."""

from neurobayes.sdm.addresses import addresses_near
from neurobayes.sdm.autosize import memory_for
from neurobayes.sdm.bits import as_bits
from neurobayes.sdm.memory import SDM, Recall
from neurobayes.sdm.posterior import Posterior
from neurobayes.sdm.read_rules import READ_RULES, Likelihood
from neurobayes.sdm.theory import Prediction, Suggestion, predict_error, suggest_size

__all__ = [
    "READ_RULES",
    "SDM",
    "Likelihood",
    "Posterior",
    "Prediction",
    "Recall",
    "Suggestion",
    "addresses_near",
    "as_bits",
    "memory_for",
    "predict_error",
    "suggest_size",
]

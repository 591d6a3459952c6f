"""The exact sparse distributed memory: an importance sampler built from counters."""

from neurobayes.sdm.addresses import addresses_near
from neurobayes.sdm.bits import as_bits
from neurobayes.sdm.memory import SDM, Recall
from neurobayes.sdm.posterior import Posterior
from neurobayes.sdm.read_rules import READ_RULES, Likelihood

__all__ = ["READ_RULES", "SDM", "Likelihood", "Posterior", "Recall", "addresses_near", "as_bits"]

"""Any network to a running simulator, and what the run costs."""

from neurobayes.simulators.backends import BACKENDS, simulator
from neurobayes.simulators.cost import Cost
from neurobayes.simulators.meter import Meter

__all__ = ["BACKENDS", "Cost", "Meter", "simulator"]

"""Spiking circuits. Each is a plain `nengo.Network` that runs on every backend."""

from neurobayes.networks.bind import Bind
from neurobayes.networks.biological import Biological
from neurobayes.networks.chip import Chip

__all__ = ["Bind", "Biological", "Chip"]

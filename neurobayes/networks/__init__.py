"""Spiking circuits. Each is a plain `nengo.Network` that runs on every backend."""

from neurobayes.networks.bind import Bind
from neurobayes.networks.biological import Biological
from neurobayes.networks.encode import Encode
from neurobayes.networks.streaming import StreamedMemory

__all__ = ["Bind", "Biological", "Encode", "StreamedMemory"]

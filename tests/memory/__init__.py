"""A fleet in memory, on which the engine runs in milliseconds.

The objects come from the builders in `tests.fleet`, and the engine uses its real clients. Only the two servers are
stand-ins. They serve tests of the engine's own rules; what Neutron or Kubernetes really does is tested on the lab.
"""

from tests.memory.runs import Killed, Runner
from tests.memory.site import MemorySite

__all__ = ["Killed", "MemorySite", "Runner"]

"""Builds the ports, servers and objects that CAPO's and Cluster API's controllers would leave in the lab.

This is the tests' own model of those controllers, so it shares no code with the collection.
"""

from tests.fleet.cloud import Cloud, Network, Subnet
from tests.fleet.cluster import Cluster
from tests.fleet.generation import GENERATIONS
from tests.fleet.handles import Handle, Template
from tests.fleet.kube import Kube
from tests.fleet.machine import Machine
from tests.fleet.pool import Pool
from tests.fleet.rest import ApiError
from tests.fleet.site import Site

__all__ = [
    "GENERATIONS",
    "ApiError",
    "Cloud",
    "Cluster",
    "Handle",
    "Kube",
    "Machine",
    "Network",
    "Pool",
    "Site",
    "Subnet",
    "Template",
]

"""The least that any tool must do: one login, one list, and eight unguarded writers.

Usage: floor.py NETWORK_ID ADDRESS
"""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import openstack


def main(network_id: str, address: str) -> None:
    network = openstack.connect().network

    def add(port: Any) -> None:
        network.update_port(port, allowed_address_pairs=[*port.allowed_address_pairs, {"ip_address": address}])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, [port for port in network.ports(network_id=network_id) if port.name.startswith("md-")]))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Telling what a port is used for."""

from __future__ import annotations

from .._model.resources import Port

_CAPO_DESCRIPTION = "Created by cluster-api-provider-openstack"


def made_by_capo(port: Port) -> bool:
    return port.description.startswith(_CAPO_DESCRIPTION)


def user_of(port: Port, machine_ports: frozenset[str]) -> str | None:
    """Whose port it is, such as "a router's". None for a port that may merely reserve the address for a VIP."""
    owner = port.device_owner.lower()
    if port.id in machine_ports or made_by_capo(port):
        return "a machine's"
    if owner.startswith(("compute:", "baremetal:", "trunk:")):
        return "a machine's"
    if owner.startswith(("octavia", "neutron:loadbalancer", "ovn-lb")) or port.name.startswith("ovn-lb-vip-"):
        return "a load balancer's"
    if owner.startswith("network:"):
        return "a router's" if "router" in owner else "Neutron's own"
    return None

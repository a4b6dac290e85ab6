"""Reading Neutron's side: floating IPs and, only for those out of place, ports and routers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._clients.openstack.neutron import Neutron
from .._clients.threads import grouped
from .._model.data import dig
from .._model.machine import Machine
from .._model.resources import FloatingIP, Port

_ROUTER_INTERFACES = (
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
)


@dataclass(frozen=True)
class Network:
    #: The claimed ones, by address. External networks can overlap, so an address may have several.
    floating_ips: Mapping[str, Sequence[FloatingIP]] = field(default_factory=dict)
    ports: Mapping[str, Port] = field(default_factory=dict)
    #: The floating IPs that the machines' ports have already.
    attached: Sequence[FloatingIP] = ()
    #: Each subnet and external network that a router joins.
    routes: frozenset[tuple[str, str]] = frozenset()
    #: Of external networks and subnets, by id.
    names: Mapping[str, str] = field(default_factory=dict)

    def label(self, resource_id: str) -> str:
        return f"{self.names[resource_id]} ({resource_id})" if self.names.get(resource_id) else resource_id


def on_own_port(floating_ip: FloatingIP, machine: Machine) -> bool:
    return any(port.id == floating_ip.port_id for port in machine.ports)


def read_network(neutron: Neutron, claimed: Sequence[tuple[Machine, str]]) -> Network:
    """`claimed` holds each machine with its address."""
    found = neutron.floating_ips("floating_ip_address", (address for _machine, address in claimed))
    by_address = grouped(found, lambda floating_ip: floating_ip.address)
    astray = [
        (machine, floating_ip)
        for machine, address in claimed
        for floating_ip in by_address.get(address, ())
        if not on_own_port(floating_ip, machine)
    ]
    if not astray:
        return Network(by_address)
    own = {port.id for machine, _floating_ip in astray for port in machine.ports}
    ports = neutron.ports(own | {floating_ip.port_id for _machine, floating_ip in astray})
    own_ports = [port for port in ports.values() if port.id in own]
    externals = neutron.find("networks", "id", (ip.network_id for _machine, ip in astray), ("id", "name"))
    subnets = neutron.find("subnets", "id", (s for port in own_ports for s in port.addresses.values()), ("id", "cidr"))
    return Network(
        floating_ips=by_address,
        ports=ports,
        attached=neutron.floating_ips("port_id", own),
        routes=_routes(neutron, {port.network_id for port in own_ports}),
        names={raw["id"]: raw.get("name") or raw.get("cidr") or "" for raw in (*externals, *subnets)},
    )


def _routes(neutron: Neutron, networks: set[str]) -> frozenset[tuple[str, str]]:
    interfaces = [
        Port.of(raw)
        for network in sorted(networks)
        for raw in neutron.find("ports", "device_owner", _ROUTER_INTERFACES, Port.FIELDS, network_id=network)
    ]
    routers = neutron.find("routers", "id", (port.device_id for port in interfaces), ("id", "external_gateway_info"))
    gateways = {router["id"]: dig(router, "external_gateway_info", "network_id") for router in routers}
    return frozenset(
        (subnet, external)
        for port in interfaces
        for subnet in port.addresses.values()
        if (external := gateways.get(port.device_id))
    )

"""Which address pairs may go on a port, and which belong to the cloud controller."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._clients.openstack.surroundings import Surroundings
from .._model import addresses
from .._model.findings import CapoError, Finding, error
from .._model.resources import Port
from .._plan.field import Neighbours
from .._plan.rules import Claim, Entry

_CAPO_DESCRIPTION = "Created by cluster-api-provider-openstack"


@dataclass(frozen=True)
class PairRules:
    surroundings: Surroundings
    neighbours: Neighbours
    unwritable: Callable[[Port], Finding | None]
    limit: int | None
    allow_any: bool

    def entries(self, port: Port) -> tuple[Entry, ...]:
        entries = []
        for pair in port.lists.get("allowed_address_pairs", ()):
            key = addresses.key_of(pair["ip_address"], pair.get("mac_address"), port.mac)
            label = pair["ip_address"] + (f"@{pair['mac_address']}" if "@" in key else "")
            entries.append(Entry(key, label, pair))
        return tuple(sorted(entries, key=lambda entry: (self.order(entry.key), entry.label)))

    def new_entry(self, key: str) -> Entry:
        return entry_of(key, key.partition("@")[0])

    def order(self, key: str) -> tuple[int, int, str]:
        address, _mac = addresses.split_key(key)
        return (address.version, int(address), key) if address else (0, 0, key)

    def claim(self, port: Port, key: str) -> Claim:
        """The cloud controller adds the Node's pod range, with a route to the port on the cluster's router."""
        address, mac = addresses.split_key(key)
        if address is None or mac or addresses.names_a_host(address):
            return Claim.NONE
        if any(address.network.overlaps(s.cidr) for s in self.surroundings.subnets_by_network[port.network_id]):
            return Claim.NONE  # Pod ranges lie outside the machines' own subnets.
        try:
            if any((key, hop) in self.surroundings.routes() for hop in port.addresses):
                return Claim.CONTROLLER
        except CapoError:
            return Claim.UNKNOWN
        ranges = self.neighbours.pod_ranges()
        if ranges is None:
            return Claim.UNKNOWN
        return Claim.CONTROLLER if key in ranges else Claim.NONE

    def refusal(self, port: Port, key: str) -> Finding | None:
        address, _mac = addresses.split_key(key)
        if (unwritable := self.unwritable(port)) or address is None:
            return unwritable
        if address.network.prefixlen == 0 and not self.allow_any:
            return error(
                "pair_allows_any",
                port,
                f"{address} lets the port send from any address, and opens every security group rule whose "
                "remote group is one of this port's groups to everyone.",
                "Declare the addresses that are needed, or set address_pairs_allow_any (option allow_any).",
            )
        if addresses.names_a_host(address) and (holder := self._holder(port.network_id, str(address.ip))):
            return error(
                "address_in_use",
                port,
                f"{address.ip} is {holder}, and a pair for it can take that address off the network.",
                "Declare an address that is free.",
            )
        return None

    def veto(self, port: Port, result: Sequence[str]) -> Finding | None:
        return None

    def _holder(self, network_id: str, address: str) -> str | None:
        if any(subnet.gateway == address for subnet in self.surroundings.subnets_by_network[network_id]):
            return "the subnet's gateway"
        for holder in self.surroundings.ports_by_address[f"{network_id} {address}"]:
            if kind := kind_of(holder, self.neighbours.machine_ports):
                return f"the address of {kind} {holder}"
        return None


def entry_of(key: str, address: str) -> Entry:
    """The pair with that key, with its address in the given spelling."""
    if mac := key.partition("@")[2]:
        return Entry(key, f"{address}@{mac}", {"ip_address": address, "mac_address": mac})
    return Entry(key, address, {"ip_address": address})


def made_by_capo(port: Port) -> bool:
    return port.description.startswith(_CAPO_DESCRIPTION)


def kind_of(port: Port, machine_ports: frozenset[str]) -> str | None:
    """None for a port that may merely reserve the address for a VIP."""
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

"""Which address pairs may go on a port, and which belong to the cloud controller."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from ..._model import addresses, facts, sources
from ..._model.entries import PAIR_LIST, Entry
from ..._model.facts import Fact
from ..._model.findings import CapoError, Finding, error, warning
from ..._model.machine import Machine
from ..._model.options import Policy
from ..._model.resources import Port
from ..._parsing.pairs import Pair
from ..lists.declarations import Declaration
from ..lists.rules import ListRules, Ownership
from ..port_users import user_of
from .specs import pairs_of_specs, spec_key


class PairRules(ListRules):
    port_list = PAIR_LIST

    @property
    def policy(self) -> Policy:
        return self.options.address_pairs_policy

    @property
    def extra(self) -> Any:
        return self.options.address_pairs_extra

    @cached_property
    def limit(self) -> int:
        declared, real = self.options.address_pairs_limit, self.neutron.refusals.pair_limit
        return declared if real is None else min(declared, real)

    def spec_declarations(self, machine: Machine) -> list[Declaration]:
        return pairs_of_specs(machine)

    def facts_for(self, ports: Sequence[Port], items: Sequence[Pair], recorded: Collection[str]) -> Iterator[Fact[Any]]:
        cloud = self.neutron.cloud
        wanted = {*(pair.address for pair in items), *(addresses.split_key(key)[0] for key in recorded)}
        hosts = [str(address.ip) for address in wanted if address and addresses.names_a_host(address)]
        for network_id in {port.network_id for port in ports} if wanted else ():
            yield facts.Subnets(cloud, network_id)
            yield from (facts.PortsAtAddress(cloud, network_id, address) for address in hosts)

    def implied(self, machine: Machine, index: int, port: Port, declared: frozenset[str] | None) -> frozenset[str]:
        if not port.security_enabled:
            return frozenset()  # CAPO sent none.
        created = (pair for made in machine.ports if made.index == index for pair in made.created_pairs)
        return frozenset(key for pair in created if addresses.is_key(key := spec_key(pair, port.mac)))

    def spec_entries(self, machine: Machine, index: int, port: Port) -> dict[str, Entry]:
        specs = filter(None, (machine.spec, machine.template.spec if machine.template else None))
        created = (pair for made in machine.ports if made.index == index for pair in made.created_pairs)
        entries = {}
        for pair in (*created, *(pair for spec in specs for pair in spec.port(index).pairs)):
            key, text = spec_key(pair, port.mac), pair.get("ipAddress", "")
            if self._works_as_spelled(text, port):
                entries[key] = entry_of(key, text)
        return entries

    def _works_as_spelled(self, text: str, port: Port) -> bool:
        address = addresses.interface(text)
        if address is None or text.partition("/")[2] not in ("", str(address.network.prefixlen)):
            return False  # Neutron takes neither a range nor a netmask.
        # Once a port reserves 10.6.0.50, OVN passes that address for the pair 10.6.0.50, but not for 10.6.0.50/32.
        prefixed = addresses.is_single(address) and "/" in text
        return not (prefixed and self.neutron.holders(port.network_id, str(address.ip)))

    def default_ports(self, item: Pair, ports: Sequence[Port], *, complete: bool) -> Sequence[Port]:
        network = item.address.network
        for port in ports:
            for subnet in self.neutron.subnets(port.network_id):
                inside = network.network_address in subnet.cidr and network.broadcast_address in subnet.cidr
                if inside and subnet.id in port.addresses.values():
                    return [port]
        return ports[:1] if complete else []

    def keys(self, item: Pair, port: Port) -> Iterable[str]:
        return [addresses.key_of(str(item.address), item.mac, port.mac)]

    def new_entry(self, key: str) -> Entry:
        return entry_of(key, key.partition("@")[0])

    def order(self, key: str) -> tuple[int, int, str]:
        address, _mac = addresses.split_key(key)
        return (address.version, int(address), key) if address else (0, 0, key)

    def ownership(self, port: Port, key: str) -> Ownership:
        """The cloud controller adds the Node's pod range, with a route to the port on the cluster's router."""
        address, mac = addresses.split_key(key)
        if address is None or mac or addresses.names_a_host(address):
            return Ownership.NONE
        if any(address.network.overlaps(s.cidr) for s in self.neutron.subnets(port.network_id)):
            return Ownership.NONE  # Pod ranges lie outside the machines' own subnets.
        try:
            if any((key, hop) in self.neutron.routes for hop in port.addresses):
                return Ownership.CONTROLLER
            nodes = self.neutron.snapshot[facts.Nodes(self.workload)] if self.workload else ()
        except CapoError:
            return Ownership.UNKNOWN
        return Ownership.CONTROLLER if any(key in node.pod_ranges for node in nodes) else Ownership.NONE

    def refusal(self, port: Port, key: str) -> Finding | None:
        address, _mac = addresses.split_key(key)
        if (unwritable := self.unwritable(port)) or address is None:
            return unwritable
        if address.network.prefixlen == 0 and not self.options.address_pairs_allow_any:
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

    def remarks(self, machine: Machine, owners: Iterable[tuple[str, ...]]) -> list[Finding]:
        if not machine.capo_rewrites_pairs or all(sources.SPEC in names for names in owners):
            return []
        return [
            warning(
                "capo_overwrites_pairs",
                machine.template.ref if machine.template else machine.key,
                "CAPO replaces all pairs on its machines' ports with the template's, and will do it again on each new "
                "machine and each edit of those pairs; the others are then missing until the next run.",
                "Turn off CAPO's feature gate AutoScaleFromZero, or put the pairs in the template's spec "
                "(under ClusterClass, a template change rolls the machines).",
            )
        ]

    def _holder(self, network_id: str, address: str) -> str | None:
        if any(subnet.gateway == address for subnet in self.neutron.subnets(network_id)):
            return "the subnet's gateway"
        for holder in self.neutron.holders(network_id, address):
            if kind := user_of(holder, self.machine_ports):
                return f"the address of {kind} {holder}"
        return None


def entry_of(key: str, address: str) -> Entry:
    """The pair with that key, with its address in the given spelling."""
    if mac := key.partition("@")[2]:
        return Entry(key, f"{address}@{mac}", {"ip_address": address, "mac_address": mac})
    return Entry(key, address, {"ip_address": address})

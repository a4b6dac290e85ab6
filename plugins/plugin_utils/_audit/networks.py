"""Everything on the machines' networks that decides whether an address passes, and whether it is safe."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .._clients.openstack.neutron import Neutron
from .._model import ranges
from .._model.ranges import Network
from .._model.resources import Port, Subnet
from .._pairs.rules import kind_of
from .._vips import passing


@dataclass(frozen=True)
class NetworkView:
    ports: tuple[Port, ...] = ()
    subnets: tuple[Subnet, ...] = ()
    #: What Neutron hands out to new ports.
    allocation_pools: tuple[Network, ...] = ()
    #: The ports of machines, which do not show it while they are unattached.
    machine_ports: frozenset[str] = field(default_factory=frozenset)

    @cached_property
    def holders(self) -> Mapping[Network, Port]:
        return {address: port for port in self.ports for text in port.addresses if (address := ranges.single(text))}

    @cached_property
    def reserved(self) -> Mapping[Network, Port]:
        """Addresses held by a port that nothing uses."""
        return {address: port for address, port in self.holders.items() if not self.user_of(port)}

    @cached_property
    def unserved(self) -> list[Network]:
        """Reserved addresses for which no port has a bare pair."""
        paired = [port for port in self.ports if port.lists.get("allowed_address_pairs")]
        return [each for each in self.reserved if not any(passing.has_bare_pair(port, each) for port in paired)]

    def user_of(self, port: Port) -> str | None:
        return kind_of(port, self.machine_ports) or ("a device's" if port.device_id else None)


def read_networks(neutron: Neutron, ids: Collection[str], machine_ports: frozenset[str]) -> dict[str, NetworkView]:
    ports = [Port.of(raw) for raw in neutron.find("ports", "network_id", ids, Port.FIELDS)]
    subnets = neutron.find("subnets", "network_id", ids, (*Subnet.FIELDS, "allocation_pools"))
    views = {}
    for network in ids:
        own = [raw for raw in subnets if raw["network_id"] == network]
        pools = (f"{pool['start']}-{pool['end']}" for raw in own for pool in raw.get("allocation_pools") or ())
        views[network] = NetworkView(
            tuple(port for port in ports if port.network_id == network),
            tuple(map(Subnet.of, own)),
            tuple(part for pool in pools for part in ranges.parse_range(pool)),
            machine_ports,
        )
    return views

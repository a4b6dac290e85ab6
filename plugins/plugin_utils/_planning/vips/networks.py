"""What Neutron has on a cluster's networks."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..._model import facts, mark
from ..._model.cluster import Cluster
from ..._model.facts import Fact
from ..._model.resources import FloatingIP, Port, Subnet
from ..._model.snapshot import plan_each
from ..neutron_view import NeutronView
from ..port_users import user_of

#: By the URL of Neutron and a network's id, ports as the plans of other clusters will leave them.
PlannedPorts = Mapping[tuple[str, str], Sequence[Port]]


@dataclass(frozen=True)
class ClusterNetworks:
    #: Every port that can be seen there, by id.
    ports: Mapping[str, Port] = field(default_factory=dict)
    subnets: Mapping[str, Subnet] = field(default_factory=dict)
    #: By network id, the cloud that speaks for that network.
    homes: Mapping[str, NeutronView] = field(default_factory=dict)
    #: Those that are declared, and those on our reservations.
    floating_ips: tuple[FloatingIP, ...] = ()
    #: As in Refusals.
    taken: frozenset[tuple[str, str]] = frozenset()
    undeletable: frozenset[str] = frozenset()

    @cached_property
    def holders(self) -> dict[tuple[str, str], Port]:
        return {(port.network_id, address): port for port in self.ports.values() for address in port.addresses}

    def floating_on(self, port: Port) -> list[FloatingIP]:
        return [floating for floating in self.floating_ips if floating.port_id == port.id]

    def foreign_floating_on(self, port: Port) -> list[FloatingIP]:
        return [each for each in self.floating_on(port) if each.address not in mark.tagged_floating_ips(port)]

    def our_reservations(self, cluster: Cluster) -> list[Port]:
        """A marked port that has since been given to a server is no longer a reservation."""
        marked = (port for port in self.ports.values() if mark.is_ours(port, cluster.path))
        return [port for port in marked if not port.device_id and not user_of(port, cluster.machine_ports)]


def networks_of(
    cluster: Cluster, clouds: Sequence[NeutronView], others: PlannedPorts, *, by_mark: bool
) -> ClusterNetworks:
    """`by_mark` also finds reservations on networks that no machine leads to any more."""
    snapshot = clouds[0].snapshot
    asked = plan_each(lambda neutron: _ports_to_list(cluster, neutron, by_mark=by_mark), clouds)
    listed = [(neutron, fact) for neutron, own in zip(clouds, asked, strict=True) for fact in own]
    subnets = [] if cluster.deleting else [facts.Subnets(fact.site, fact.network_id) for _neutron, fact in listed]
    snapshot.require([*(facts.NeutronItself(each.cloud) for each in clouds), *(each[1] for each in listed), *subnets])

    homes: dict[str, NeutronView] = {}
    ports: dict[str, Port] = {}
    for neutron, fact in listed:
        # Writes go to the cloud that first showed a network, so no other Neutron has a say on its ports.
        if (shown := snapshot[fact]) and homes.setdefault(fact.network_id, neutron).service.url == neutron.service.url:
            ports |= {port.id: port for port in (*shown, *others.get((neutron.service.url, fact.network_id), ()))}
    with_subnets = {} if cluster.deleting else homes
    return ClusterNetworks(
        ports=ports,
        subnets={each.id: each for network_id, home in with_subnets.items() for each in home.subnets(network_id)},
        homes=homes,
        taken=frozenset(place for neutron in clouds for place in neutron.refusals.taken),
        undeletable=frozenset(port_id for neutron in clouds for port_id in neutron.refusals.undeletable),
    )


def with_floating_ips(networks: ClusterNetworks, cluster: Cluster, declared: Collection[str]) -> ClusterNetworks:
    reservations = networks.our_reservations(cluster)
    homes = {home.cloud: home for home in networks.homes.values() if "router" in home.service.extensions}
    wanted: list[Fact[tuple[FloatingIP, ...]]] = []
    for cloud in homes:
        wanted += [facts.FloatingIPsOnPort(cloud, port.id) for port in reservations]
        wanted += [facts.FloatingIPsAt(cloud, address) for address in sorted(declared)]
    found: dict[str, FloatingIP] = {}
    for home in homes.values():
        home.snapshot.require(wanted)
        found |= {each.id: each for fact in wanted if fact.site == home.cloud for each in home.snapshot[fact]}
    return replace(networks, floating_ips=tuple(found.values()))


def _ports_to_list(cluster: Cluster, neutron: NeutronView, *, by_mark: bool) -> list[facts.PortsOnNetwork]:
    made = [port for machine in cluster.machines for port in machine.ports]
    ids = {port.network_id for port in made if port.network_id}
    ids |= {port.network_id for port in neutron.ports(each.id for each in made if not each.network_id).values()}
    if by_mark:
        marked = neutron.snapshot[facts.PortsDescribed(neutron.cloud, mark.description(cluster.path))]
        ids |= {port.network_id for port in marked}
    return [facts.PortsOnNetwork(neutron.cloud, network_id) for network_id in sorted(ids)]

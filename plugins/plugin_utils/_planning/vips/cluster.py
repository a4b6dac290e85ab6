"""One cluster's VIPs in one snapshot."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from ..._model import facts, kinds, mark
from ..._model.cluster import Cluster, Namespace
from ..._model.concerns import GROUPS, PAIRS
from ..._model.findings import CapoError, Finding
from ..._model.machine import Machine
from ..._model.request import ClusterTargets, Target
from ..._model.snapshot import Snapshot, plan_each
from ..lists.case import reason_to_skip
from ..lookup import cloud_of, namespace_of
from ..neutron_view import NeutronView
from ..once import once
from .networks import ClusterNetworks, PlannedPorts, networks_of, with_floating_ips
from .pairs import recorded_vips
from .requests import VipRequests, collect_requests, declares_vips
from .reservations import unwanted
from .resolve import Resolution, resolve


@dataclass(frozen=True)
class ClusterVips:
    """Each member is worked out when it is first asked for, so that a cluster without VIPs costs no request."""

    targets: ClusterTargets
    snapshot: Snapshot
    #: What clusters that come earlier in the plan have claimed.
    others: PlannedPorts = field(default_factory=dict)

    @once
    def cluster(self) -> Cluster:
        return namespace_of(self.targets.first, self.snapshot).cluster(self.targets.first.cluster)

    @property
    def absent(self) -> bool:
        return any(target.vips_absent for target in self.targets.for_vips)

    def is_declared(self, target: Target) -> bool:
        return declares_vips(self.cluster, target.options)

    @once
    def in_use(self) -> bool:
        """Whether the concern `vips` has anything to look at."""
        cluster, first = self.cluster, self.targets.first
        if (
            not self.targets.for_vips
            or cluster.frozen
            or any(each.release == "forget" for each in self.targets.for_vips)
        ):
            return False
        if self.absent:
            return True
        if cluster.deleting:
            # Records go with the machines, so without machines there is no telling.
            return self.shows_vips or (not cluster.machines and bool(cluster.identity or first.access.cloud))
        return bool(self._writable) and (self.shows_vips or self._has_marked_ports())

    @once
    def shows_vips(self) -> bool:
        """Whether the management cluster or the options tell of VIPs."""
        return (self.cluster.exists and self._declared) or any(map(recorded_vips, self.cluster.machines))

    @once
    def failure(self) -> Finding | None:
        """Why the cluster's networks or CAPO's floating IPs are unknown. The members below raise it."""
        try:
            _ = self.networks, self.reserved_floating_ips
        except CapoError as failure:
            return failure.finding
        return None

    @once
    def networks(self) -> ClusterNetworks:
        cluster, requests = self.cluster, [each for own in self._requests.values() for each in own.items]
        by_mark = cluster.deleting or self.absent or not self._declared
        networks = networks_of(cluster, self._clouds(), self.others, by_mark=by_mark)
        if requests and not cluster.own_ports & networks.ports.keys():
            message = "Neutron shows none of its machines' ports, so its VIPs cannot be placed."
            raise CapoError("port_missing", cluster, message, "Check the credential's project and region.")

        # Floating IPs matter only to a VIP that names or has one, and to a reservation that may be released.
        declared = {each.floating_ip for each in requests if each.floating_ip}
        ours = networks.our_reservations(cluster)
        resolutions = (resolve(cluster, each, networks) for each in self._requests.values())
        if declared or any(map(mark.tagged_floating_ips, ours)) or unwanted(ours, resolutions):
            return with_floating_ips(networks, cluster, declared)
        return networks

    def resolution(self, target: Target) -> Resolution:
        return self._resolutions[_options_key(target)]

    @once
    def resolutions(self) -> list[Resolution]:
        """Hosts of one cluster may differ in their variables. There is one resolution for each set of values."""
        return [self._resolutions[key] for key in dict.fromkeys(map(_options_key, self.targets.for_vips))]

    def needs_trace(self, releasing: Collection[str]) -> bool:
        """True if the VIP sources must stay in the records, so that a later run finds an unreleased reservation."""
        return any(port_id not in releasing for port_id in self._known_only_here)

    @once
    def reserved_floating_ips(self) -> Mapping[str, str]:
        """The floating IPs that a VIP must leave to CAPO, each with a description."""
        cluster, management = self.cluster, self.targets.first.access.management
        if not any(each.floating_ip for own in self._requests.values() for each in own.items):
            return {}
        refs = {machine.floating_ip.pool for machine in self._namespace.machines.values() if machine.floating_ip}
        pools = [facts.PoolNamed(management, ref) for ref in refs if ref.kind == kinds.FLOATING_IP_POOL]
        claimed = facts.ClaimedAddresses(management, cluster.namespace)
        self.snapshot.require([*pools, claimed])
        found = {
            each: f"an address of {fact.ref}"
            for fact in pools
            if (pool := self.snapshot[fact])
            for each in pool.addresses
        }
        found |= {address: f"the address of {claim}" for address, claim in self.snapshot[claimed].items()}
        return {**found, **cluster.capo_addresses}

    @property
    def _namespace(self) -> Namespace:
        return self.snapshot[self.targets.first.namespace]

    @once
    def _declared(self) -> bool:
        return any(map(self.is_declared, self.targets.targets))

    @once
    def _writable(self) -> list[tuple[Target, Machine]]:
        found = ((each, self._namespace.machines.get(each.key)) for each in self.targets.for_vips)
        return [
            (target, machine)
            for target, machine in found
            if machine and not (target.whole_cluster or machine.key.bastion or reason_to_skip(machine, target))
        ]

    def _has_marked_ports(self) -> bool:
        """A reservation can outlast every record of it. A run that logs in for other concerns anyway looks for one."""
        asking = {m.identity: (t, m) for t, m in self._writable if t.concerns & {PAIRS, GROUPS}}

        def has_some(each: tuple[Target, Machine]) -> bool:
            with suppress(CapoError):  # The machines of a cloud that fails say so themselves.
                fact = facts.PortsDescribed(cloud_of(*each, self.snapshot), mark.description(self.cluster.path))
                return any(not port.device_id for port in self.snapshot[fact])
            return False

        return any(plan_each(has_some, asking.values()))

    @once
    def _requests(self) -> dict[str, VipRequests]:
        alike = {_options_key(target): target for target in self.targets.targets}
        collected = plan_each(lambda target: collect_requests(self.cluster, target, self.snapshot), alike.values())
        return dict(zip(alike, collected, strict=True))

    @once
    def _resolutions(self) -> dict[str, Resolution]:
        return {key: resolve(self.cluster, requests, self.networks) for key, requests in self._requests.items()}

    @once
    def _known_only_here(self) -> list[str]:
        """With VIPs off, the ids of the reservations that no machine outside this run has on record."""
        if self._declared or self.absent:
            return []
        inside = {target.key for target in self.targets.for_vips}
        outside = (machine for machine in self.cluster.machines if machine.key not in inside)
        recorded = {key for machine in outside for keys in recorded_vips(machine).values() for key in keys}
        ours = unwanted(self.networks.our_reservations(self.cluster), self.resolutions)
        return [port.id for port in ours if recorded.isdisjoint(port.addresses)]

    def _clouds(self) -> list[NeutronView]:
        """Each machine's own identity, and where no machine need be left, the cluster's."""
        cluster, target = self.cluster, self.targets.first
        users = {machine.identity: machine for machine in cluster.machines if machine.ports}
        if not users and cluster.identity is None and not target.access.cloud:
            message = "No OpenStackCluster with an identityRef leads to its cloud, so no reservation was looked for."
            raise CapoError("identity_missing", cluster, message, "Set capo_cloud, or the option cloud.")
        clouds = plan_each(lambda machine: cloud_of(target, machine, self.snapshot), users.values())
        if not users or ((cluster.deleting or self.absent) and cluster.identity):
            clouds.append(self.snapshot[facts.CloudOf(target.access.management, cluster.identity, target.access.cloud)])
        return [NeutronView(self.snapshot, cloud) for cloud in dict.fromkeys(clouds)]


def _options_key(target: Target) -> str:
    options = target.options
    return repr((options.vips_config, options.vips_allowed_cidrs, options.capo_owner, target.vips_absent))

"""One management cluster for the length of a task: each list, Secret and workload cluster is read once."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus

from .._clients.kube import workload
from .._clients.kube.api import KubeApi
from .._clients.kube.options import with_environment
from .._clients.openstack.credentials import Credential, OperatorCredential, TenantCredential
from .._clients.openstack.identity import credential_of
from .._clients.threads import Memo
from .._model import kinds
from .._model.data import Json, dig
from .._model.findings import CapoError
from .._model.machine import Identity, Machine, MachineKey, Ref
from .._reading.objects.listing import FreshObjects, Listing, RecentObjects
from .._reading.objects.machines import read_all, read_machine
from .hosts import Host


@dataclass(frozen=True)
class Namespace:
    listing: Listing
    machines: Mapping[MachineKey, Machine]
    machine_ports: frozenset[str]


class Management:
    def __init__(self, options: Json) -> None:
        self.api = KubeApi(with_environment(options), "the management cluster")
        self.namespace = Memo(self._read_namespace)
        self._credentials: Memo[Identity, TenantCredential] = Memo(lambda identity: credential_of(self.api, identity))
        self._nodes = Memo(self._read_nodes)
        self._recent = RecentObjects(self.api)

    def machine(self, host: Host) -> Machine | None:
        """The host's machine as it is now, or None if it is gone."""
        machine = _with_parents_read(self.namespace(host.key.namespace).machines.get(host.key))
        self.refuse_stranger(host)
        return machine

    def refuse_stranger(self, host: Host) -> None:
        """Raises if the host comes from another management cluster."""
        namespace = self.namespace(host.key.namespace)
        uid = dig(namespace.listing.get(Ref(kinds.CLUSTER, host.key.namespace, host.cluster)), "metadata", "uid")
        # One cluster can have several addresses and two can share one, so where it can, the Cluster's uid decides.
        if uid and uid == host.origin.cluster_uid:
            return
        namesake = host.key in namespace.machines and uid and host.origin.cluster_uid
        if self.api.server == host.origin.server and not namesake:
            return
        raise CapoError(
            "wrong_management_cluster",
            f"Cluster {host.key.namespace}/{host.cluster}",
            f"The inventory saw it at {host.origin.server}; the task reached {self.api.server}, "
            f"which has {'another Cluster of that name' if uid else 'no such Cluster'}.",
            "Point capo_kubernetes or the Kubernetes credential at the inventory's cluster, or refresh the inventory.",
        )

    def reread(self, machine: Machine, *, sharing: bool = False) -> Machine | None:
        """With `sharing`, its template, deployment and the like may be as another machine has just read them."""
        holders = [holder.ref for holder in machine.holders]
        objects = FreshObjects(self.api, holders, self._recent if sharing else None)
        return _with_parents_read(read_machine(objects, machine.key))

    def credential(self, host: Host, machine: Machine) -> Credential:
        if host.cloud:
            return OperatorCredential.of(host.cloud, machine.identity.region if machine.identity else "")
        if machine.identity is None:
            raise CapoError(
                "identity_missing",
                machine.key,
                "Neither it nor its OpenStackCluster has an identityRef.",
                "Give it one, or set capo_cloud.",
            )
        return self._credentials(machine.identity)

    def nodes(self, host: Host) -> list[Json]:
        return self._nodes((host.key.namespace, host.cluster, json.dumps(host.workload_kubeconfig)))

    def workload(self, host: Host) -> KubeApi:
        """A new connection to the host's workload cluster, for the caller to close."""
        return workload.connect(self.api, host.key.namespace, host.cluster, host.workload_kubeconfig)

    def pod_ranges(self, host: Host) -> frozenset[str] | None:
        """None if they cannot be read."""
        if host.key.bastion:
            return frozenset()
        try:
            return frozenset(cidr for node in self.nodes(host) for cidr in _pod_ranges(node))
        except CapoError:
            return None

    def _read_namespace(self, name: str) -> Namespace:
        listing = Listing(self.api, [name])
        machines = {machine.key: machine for machine in read_all(listing)}
        return Namespace(listing, machines, frozenset(port.id for each in machines.values() for port in each.ports))

    def _read_nodes(self, key: tuple[str, str, str]) -> list[Json]:
        namespace, cluster, own_kubeconfig = key
        with closing(workload.connect(self.api, namespace, cluster, json.loads(own_kubeconfig))) as api:
            return api.list(kinds.NODE, None)


def _with_parents_read(machine: Machine | None) -> Machine | None:
    """Raises the failure to read a parent. The right to read MachineSets is optional: the planner warns without it."""
    for ref, failure in machine.unread_parents.items() if machine else ():
        if ref.kind != kinds.MACHINE_SET or failure.status != HTTPStatus.FORBIDDEN:
            raise failure
    return machine


def _pod_ranges(node: Json) -> Iterator[str]:
    yield from dig(node, "spec", "podCIDRs") or ()
    if cidr := dig(node, "spec", "podCIDR"):
        yield cidr

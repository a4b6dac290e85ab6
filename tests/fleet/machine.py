"""A test's view of one machine or bastion."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tests.fleet.cloud import Cloud
from tests.fleet.handles import Handle
from tests.fleet.instances import Instance
from tests.fleet.labels import CLUSTER_NAME
from tests.fleet.rest import Json, present

if TYPE_CHECKING:
    from tests.fleet.cluster import Cluster


@dataclass(eq=False)
class Machine:
    """For a bastion, `object` and `infra` are both the OpenStackCluster."""

    name: str
    cluster: Cluster = field(repr=False)
    cloud: Cloud = field(repr=False)
    instance: Instance = field(repr=False)
    object: Handle = field(repr=False)
    infra: Handle = field(repr=False)
    server: Handle | None = field(repr=False)
    provider_id: str | None = field(default=None, repr=False)

    @property
    def host(self) -> str:
        """The inventory's name for it, and its Node's: all clusters share one workload API server."""
        return f"{self.name}.{self.cluster.namespace}"

    @property
    def server_id(self) -> str | None:
        return self.instance.id

    @property
    def port_ids(self) -> list[str]:
        return [port["id"] for port in self.instance.ports]

    @property
    def address(self) -> str | None:
        return next(iter(self.instance.addresses), None)

    def port(self, index: int = 0) -> Json:
        return self.cloud.show("port", self.port_ids[index])

    def pairs(self, index: int = 0) -> list[str]:
        return sorted(pair["ip_address"] for pair in self.port(index)["allowed_address_pairs"])

    def groups(self, index: int = 0) -> set[str]:
        return set(self.port(index)["security_groups"])

    def update_port(self, index: int = 0, **attributes: Any) -> Json:
        """Change the port by hand."""
        return self.cloud.update("port", self.port_ids[index], **attributes)

    def set_pairs(self, pairs: Iterable[str | Json], index: int = 0) -> None:
        """Replace the port's pairs by hand, each an address or Neutron's mapping."""
        self.update_port(index, allowed_address_pairs=[{"ip_address": p} if isinstance(p, str) else p for p in pairs])

    def delete_port(self, index: int = 0) -> None:
        """As the administrator: Neutron's policy keeps a member from deleting a server's port."""
        self.cluster.site.cloud("admin").neutron.call("DELETE", f"/ports/{self.port_ids[index]}")

    def nova(self) -> Json:
        """The live server of a machine that was built with boot=True."""
        return self.cloud.server(str(self.server_id))

    def node_manifest(self, pod_cidrs: Sequence[str] = (), labels: Mapping[str, str] | None = None) -> Json:
        """The Node that the Machine's nodeRef names."""
        spec = present(providerID=self.provider_id, podCIDR=next(iter(pod_cidrs), None), podCIDRs=list(pod_cidrs))
        addresses = [{"type": "InternalIP", "address": address} for address in self.instance.addresses]
        addresses.append({"type": "Hostname", "address": self.host})
        metadata = {
            "name": self.host,
            "labels": {"kubernetes.io/hostname": self.name, **(labels or {})},
            "annotations": {CLUSTER_NAME: self.cluster.name},
        }
        return {"kind": "Node", "metadata": metadata, "spec": spec, "status": {"addresses": addresses}}

    def register_node(self, pod_cidrs: Sequence[str] = ()) -> Handle:
        return Handle(self.cluster.site.workload, self.node_manifest(pod_cidrs))

    def lose_status(self) -> None:
        """Leave its objects as `clusterctl move` does. On 0.10 a bastion's status goes with its cluster's."""
        for handle in self._status_holders():
            handle.lose_status()

    def restore_status(self) -> None:
        for handle in self._status_holders():
            handle.restore_status()

    def _status_holders(self) -> list[Handle]:
        if self.object is self.infra:
            return [self.server or self.infra]
        return [handle for handle in (self.object, self.infra, self.server) if handle]

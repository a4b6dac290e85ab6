"""Reading Services, Nodes and the load balancers' settings from a workload cluster."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .._clients.kube.api import KubeApi
from .._clients.threads import Memo
from .._model import kinds, ranges
from .._model.data import Json, dig
from .._model.findings import CapoError
from .._model.kinds import Kind
from .._model.machine import MachineKey
from .._model.ranges import Network
from .._model.selectors import selects
from .records import Cluster

SERVICE = Kind("", "Service", ("v1",))
CONFIG_MAP = Kind("", "ConfigMap", ("v1",))
ADDRESS_POOL = Kind("metallb.io", "IPAddressPool", ("v1beta1",))
L2_ADVERTISEMENT = Kind("metallb.io", "L2Advertisement", ("v1beta1",))

_KUBE_VIP_ADDRESSES = "kube-vip.io/loadbalancerIPs"


@dataclass(frozen=True)
class Service:
    namespace: str
    name: str
    created: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    #: What its status shows.
    addresses: tuple[Network, ...] = ()
    #: What kube-vip is asked to announce, and shows in the status only once it does.
    requested: tuple[Network, ...] = ()

    @classmethod
    def of(cls, raw: Json) -> Service:
        metadata = raw["metadata"]
        shown = [entry.get("ip") for entry in dig(raw, "status", "loadBalancer", "ingress") or ()]
        asked = dig(metadata, "annotations", _KUBE_VIP_ADDRESSES) or dig(raw, "spec", "loadBalancerIP") or ""
        created, labels = metadata["creationTimestamp"], metadata.get("labels") or {}
        return cls(metadata["namespace"], metadata["name"], created, labels, _usable(shown), _usable(asked.split(",")))

    def __str__(self) -> str:
        return f"Service {self.namespace}/{self.name}"


@dataclass(frozen=True)
class Nodes:
    """The labels of each machine that has a Node. They are read only if a selector asks."""

    machines: frozenset[MachineKey]
    labels: Callable[[], Mapping[MachineKey, Mapping[str, str]]]

    def chosen(self, selectors: list[Json]) -> tuple[frozenset[MachineKey], frozenset[MachineKey]]:
        """The machines that any of the selectors chooses, and those of which that cannot be told."""
        if not selectors or not all(any(selector.values()) for selector in selectors):
            return self.machines, frozenset()
        known = self.labels()
        chosen = (key for key, labels in known.items() if any(selects(selector, labels) for selector in selectors))
        return frozenset(chosen), self.machines.difference(known)


class Workload:
    """Each list is read once. Every method raises CapoError for what cannot be read."""

    def __init__(self, api: KubeApi, cluster: Cluster) -> None:
        self._api = api
        self._cluster = cluster
        self._list: Memo[Kind, list[Json]] = Memo(lambda kind: api.list(kind, None))
        self.nodes = Nodes(frozenset(machine.key for machine in cluster.machines), lambda: self._node_labels)

    def services(self) -> list[Service]:
        """Those of type LoadBalancer, oldest first."""
        found = [Service.of(raw) for raw in self._list(SERVICE) if dig(raw, "spec", "type") == "LoadBalancer"]
        return sorted(found, key=lambda service: (service.created, service.namespace, service.name))

    def metallb(self, kind: Kind) -> list[Json]:
        if not self._api.serves(kind):
            raise self._missing(f"does not serve MetalLB's {kind.name}", "Install MetalLB 0.13 or newer")
        return self._list(kind)

    def config_map(self, path: str) -> Mapping[str, str]:
        namespace, _slash, name = path.partition("/")
        found = self._api.get(CONFIG_MAP, namespace, name)
        if found is None:
            raise self._missing(f"has no ConfigMap {path}", "Create it, name another in kube_vip_config_map")
        return found.get("data") or {}

    @cached_property
    def _node_labels(self) -> dict[MachineKey, Mapping[str, str]]:
        nodes = [node["metadata"] | {"provider": dig(node, "spec", "providerID")} for node in self._list(kinds.NODE)]
        by_name = {node["name"]: node for node in nodes}
        # After a move a Machine has no nodeRef for a while.
        by_provider = {node["provider"]: node for node in nodes if node["provider"]}
        return {
            machine.key: node.get("labels") or {}
            for machine in self._cluster.machines
            if (node := by_name.get(self._cluster.node_names.get(machine.key)) or by_provider.get(machine.provider_id))
        }

    def _missing(self, lack: str, remedy: str) -> CapoError:
        message = f"Its workload cluster {lack}."
        return CapoError("vip_source_missing", self._cluster, message, f"{remedy}, or take that source off the list.")


def _usable(texts: list[str]) -> tuple[Network, ...]:
    """The unspecified address is how kube-vip is told to use DHCP."""
    return tuple(address for text in texts if (address := ranges.single(text)) and not address.is_unspecified)

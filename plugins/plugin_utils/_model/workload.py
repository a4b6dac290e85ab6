"""The objects of a workload cluster, cut down to what plans depend on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from . import ranges
from .addresses import addresses_in, plain_address
from .data import Json, dig
from .machine import Machine
from .ranges import Network

# Until the cloud controller has initialised a Node, kubelet's --node-ip may be the only address it shows.
_PROVIDED_ADDRESSES = "alpha.kubernetes.io/provided-node-ip"
_KUBE_VIP_ADDRESSES = "kube-vip.io/loadbalancerIPs"


@dataclass(frozen=True)
class Node:
    name: str
    provider_id: str = ""
    addresses: frozenset[str] = frozenset()
    created: str = ""
    version: str = ""
    deleting: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    pod_ranges: frozenset[str] = frozenset()

    @classmethod
    def of(cls, raw: Json) -> Node:
        metadata = raw["metadata"]
        provided = (dig(metadata, "annotations", _PROVIDED_ADDRESSES) or "").split(",")
        return cls(
            name=metadata["name"],
            provider_id=dig(raw, "spec", "providerID") or "",
            addresses=addresses_in(dig(raw, "status", "addresses") or ())
            or frozenset(filter(None, map(plain_address, provided))),
            created=metadata["creationTimestamp"],
            version=metadata["resourceVersion"],
            deleting="deletionTimestamp" in metadata,
            labels=metadata.get("labels") or {},
            pod_ranges=frozenset(filter(None, (*(dig(raw, "spec", "podCIDRs") or ()), dig(raw, "spec", "podCIDR")))),
        )

    def __str__(self) -> str:
        return f"Node {self.name}"

    def named_like(self, machine: Machine) -> bool:
        """A host name may have gained a domain, such as .novalocal."""
        return any(f"{self.name}.".startswith(f"{name}.") for name in machine.registration.host_names)

    def matches(self, machine: Machine) -> bool:
        return self.named_like(machine) and not self.addresses.isdisjoint(machine.registration.addresses)


@dataclass(frozen=True)
class Service:
    """A Service of type LoadBalancer."""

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
class CustomObject:
    """One of an announcer's own objects, such as MetalLB's IPAddressPool. Its source knows what the spec means."""

    namespace: str
    name: str
    labels: Mapping[str, str] = field(default_factory=dict)
    spec: Json = field(default_factory=dict)

    @classmethod
    def of(cls, raw: Json) -> CustomObject:
        metadata = raw["metadata"]
        return cls(metadata.get("namespace", ""), metadata["name"], metadata.get("labels") or {}, raw.get("spec") or {})


def _usable(texts: list[str]) -> tuple[Network, ...]:
    """The unspecified address is how kube-vip is told to use DHCP."""
    return tuple(address for text in texts if (address := ranges.single(text)) and not address.is_unspecified)

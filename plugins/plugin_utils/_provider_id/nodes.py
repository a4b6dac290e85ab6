"""A workload cluster's Nodes, and telling which is a machine's."""

from __future__ import annotations

from dataclasses import dataclass

from .._model.data import Json, dig
from .._model.machine import Machine
from .._reading.objects.attachments import addresses_in, plain_address

# Until the cloud controller has initialised a Node, kubelet's --node-ip may be the only address it shows.
_PROVIDED_ADDRESSES = "alpha.kubernetes.io/provided-node-ip"


@dataclass(frozen=True)
class Node:
    name: str
    provider_id: str = ""
    addresses: frozenset[str] = frozenset()
    created: str = ""
    version: str = ""
    deleting: bool = False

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
        )

    def __str__(self) -> str:
        return f"Node {self.name}"

    def named_like(self, machine: Machine) -> bool:
        """A host name may have gained a domain, such as .novalocal."""
        return any(f"{self.name}.".startswith(f"{name}.") for name in machine.registration.host_names)

    def matches(self, machine: Machine) -> bool:
        return self.named_like(machine) and not self.addresses.isdisjoint(machine.registration.addresses)

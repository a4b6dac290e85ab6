"""The text of a providerID."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._model.machine import Machine

# The cloud controller also reads the bare /<id>, although Cluster API compares whole strings.
_FORM = re.compile(r"(?:openstack://([^/]*))?/([^/\s]+)")


@dataclass(frozen=True)
class ProviderID:
    region: str
    server_id: str

    @classmethod
    def of(cls, machine: Machine) -> ProviderID:
        """What CAPO writes."""
        return cls(machine.registration.region, machine.server_id)

    @classmethod
    def parse(cls, text: str) -> ProviderID | None:
        """None where the cloud controller could not parse it."""
        parts = _FORM.fullmatch(text)
        return cls(parts[1] or "", parts[2]) if parts else None

    def __str__(self) -> str:
        return f"openstack://{self.region}/{self.server_id}"

    def difference(self, other: ProviderID) -> str:
        """In words, how two values that are not the same text differ."""
        if self.server_id != other.server_id:
            return "server id"
        return "region" if self.region != other.region else "spelling"


def value_in_force(machine: Machine) -> str:
    """The string that Cluster API looks for among the Nodes, now or once CAPO has written it."""
    return machine.provider_id or machine.registration.copied_id or str(ProviderID.of(machine))


def server_named(machine: Machine) -> ProviderID:
    """The server that Nova must know, and where."""
    return ProviderID.parse(value_in_force(machine)) or ProviderID.of(machine)

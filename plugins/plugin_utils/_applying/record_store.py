"""Keeping a record in a machine's annotation."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._clients.kube.api import KubeApi
from .._model.data import dig
from .._model.machine import Annotated, Machine


@dataclass(frozen=True)
class RecordStore:
    api: KubeApi
    key: str

    def texts(self, machine: Machine) -> list[str | None]:
        return [holder.annotations.get(self.key) for holder in machine.holders]

    def store(self, machine: Machine, text: str | None) -> Machine:
        """Raises ConflictError if the object changed since it was read. None removes the record."""
        first, *former = machine.holders
        holders = [self._annotate(first, text)]
        # A bastion's record moves off the OpenStackCluster once CAPO has given it a server object.
        holders += [self._annotate(holder, None) if self.key in holder.annotations else holder for holder in former]
        return replace(machine, holders=tuple(holders))

    def unchanged(self, machine: Machine) -> bool:
        holder = machine.holders[0]
        current = self.api.get(holder.ref.kind, holder.ref.namespace, holder.ref.name)
        return current is None or dig(current, "metadata", "annotations", self.key) == holder.annotations.get(self.key)

    def _annotate(self, holder: Annotated, text: str | None) -> Annotated:
        ref = holder.ref
        patched = self.api.annotate(ref.kind, ref.namespace, ref.name, holder.version, {self.key: text})
        return Annotated(ref, dig(patched, "metadata", "annotations") or {}, patched["metadata"]["resourceVersion"])

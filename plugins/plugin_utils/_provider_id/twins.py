"""Finding machines that have the same server."""

from __future__ import annotations

from collections.abc import Iterable

from .._clients.threads import grouped
from .._model.machine import Machine, MachineKey
from .._run.management import Management


class Twins:
    """It knows every machine of the namespaces that the task has read, also those outside the play."""

    def __init__(self, managements: Iterable[Management]) -> None:
        namespaces = (namespace for management in set(managements) for namespace in management.namespace.loaded())
        machines = (machine for namespace in namespaces for machine in namespace.machines.values() if machine.server_id)
        self._by_server = grouped(machines, lambda machine: machine.server_id)

    def of(self, machine: Machine) -> list[MachineKey]:
        return sorted({other.key for other in self._by_server.get(machine.server_id, ())} - {machine.key}, key=str)

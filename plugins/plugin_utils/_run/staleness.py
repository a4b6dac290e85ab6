"""Noticing that a stored inventory has fallen behind."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from .._clients.threads import grouped
from .._model.findings import CapoError, Finding, some_of, warning
from .._model.machine import MachineKey
from .connections import Connections
from .hosts import Host


def unlisted_machines(
    connections: Connections, hosts: Iterable[Host], inventory: Callable[[], set[MachineKey]]
) -> Iterator[Finding]:
    """Machines that were created since the inventory was read. Older ones that it lacks were filtered out."""
    for host, *_others in grouped(hosts, lambda host: (host.origin, host.key.namespace, host.cluster)).values():
        try:
            management = connections.management(host)
            management.refuse_stranger(host)
        except CapoError:
            continue  # The hosts' own outcomes tell.
        newer = [
            machine.key
            for machine in management.namespace(host.key.namespace).machines.values()
            if machine.cluster == host.cluster and machine.writable and machine.created > host.origin.newest_machine
        ]
        if newer and (missing := sorted(key.name for key in set(newer) - inventory())):
            yield warning(
                "inventory_stale",
                f"Cluster {host.key.namespace}/{host.cluster}",
                f"The inventory lacks {some_of(missing)}, created since it was read, so this run passes them over.",
                "Refresh the inventory: --flush-cache, or in AWX an inventory source that updates on launch.",
            )

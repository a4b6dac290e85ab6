"""Noticing that a stored inventory has fallen behind."""

from __future__ import annotations

from collections.abc import Iterator

from .._model.findings import Finding, some_of, warning
from .._model.outcome import Outcome
from .internals import RunningTask
from .targets import key_of


def stale_inventory(task: RunningTask, outcome: Outcome) -> Iterator[Finding]:
    """Machines that were created since the inventory was read. Older ones that it lacks were filtered out."""
    clusters = [cluster for cluster in outcome.clusters if cluster.newer_machines]
    listed = set(map(key_of, task.inventory_variables())) if clusters else set()
    for cluster in clusters:
        if missing := sorted(key.name for key in cluster.newer_machines if key not in listed):
            yield warning(
                "inventory_stale",
                f"Cluster {cluster.namespace}/{cluster.name}",
                f"The inventory lacks {some_of(missing)}, created since it was read, so this run passes them over.",
                "Refresh the inventory: --flush-cache, or in AWX an inventory source that updates on launch.",
            )

"""The deleting Clusters for which the inventory has no host any more."""

from __future__ import annotations

from collections.abc import Iterator

from .._inventory import naming
from .._model.findings import Finding, has_error, info, some_of
from .._model.outcome import Outcome
from .internals import RunningTask
from .values import inert, plain
from .variables import HostVariables


def hostless_clusters(task: RunningTask) -> Iterator[HostVariables]:
    """Each as a host of that cluster would see them, so that capo_cloud and the like apply from group_vars too."""
    listed = task.group_variables(naming.HOSTLESS).get(naming.HOSTLESS_CLUSTERS, [])
    for number, cluster in enumerate(plain(listed)):
        group = naming.NamedGroup("cluster", (cluster["capo_namespace"], cluster["capo_cluster"])).name
        name, variables = f"{group}_{number}", inert({**cluster, "capo_name": cluster["capo_cluster"]})
        yield HostVariables(task, name, task.stand_in_host(name, group, naming.ALL, variables))


def hostless_findings(outcome: Outcome, *, beside_hosts: bool) -> list[Finding]:
    """No host stands for these clusters, and another cluster's host must not fail for them."""
    findings = (finding for host in outcome.hosts.values() for finding in host.findings)
    return [finding.as_warning() if beside_hosts and has_error([finding]) else finding for finding in findings]


def notes_of_release(outcome: Outcome, *, check_mode: bool) -> Iterator[Finding]:
    for cluster in (cluster for cluster in outcome.clusters if cluster.steps):
        released = some_of((step.change.value for step in cluster.steps), 20)
        message = (
            f"It is being deleted, so its reservations {'would be' if check_mode else 'were'} released: {released}."
        )
        yield (info("vip_released", f"Cluster {cluster.namespace}/{cluster.name}", message, "Nothing more is needed."))

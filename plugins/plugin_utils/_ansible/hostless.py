"""The deleting Clusters for which the inventory has no host any more."""

from __future__ import annotations

from collections.abc import Iterator

from .._inventory import naming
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

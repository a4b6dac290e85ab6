"""Variables for the deleting Clusters that the inventory knows of, but has no host for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ansible.inventory.group import Group
from ansible.inventory.host import Host

from .._inventory import naming
from .values import inert, plain
from .variables import HostVariables


def hostless_clusters(task: Any, templar: Any, task_vars: Mapping[str, Any]) -> Iterator[HostVariables]:
    """Each as a host of that cluster would see them, so that capo_cloud and the like apply from group_vars too."""
    groups = task.get_variable_manager()._inventory.groups
    listed = groups[naming.HOSTLESS].vars.get(naming.HOSTLESS_CLUSTERS, []) if naming.HOSTLESS in groups else []
    for number, cluster in enumerate(plain(listed)):
        own_group = naming.NamedGroup("cluster", (cluster["capo_namespace"], cluster["capo_cluster"])).name
        # Neither is added to the inventory.
        stand_in, group = Host(f"{own_group}_{number}"), Group(own_group)
        group.depth = groups[naming.ALL].depth + 1
        stand_in.groups = [groups["all"], groups[naming.ALL], groups.get(own_group, group)]
        stand_in.vars = inert({**cluster, "capo_name": cluster["capo_cluster"]})
        yield HostVariables(task, templar, task_vars, stand_in.name, stand_in)

"""Asking Nova, Neutron and the workload clusters, each only once and only about machines that need it."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from .._clients.kube.api import KubeApi
from .._clients.openstack.credentials import Credential
from .._clients.openstack.nova import Nova
from .._clients.threads import Memo, grouped
from .._model import kinds
from .._model.findings import CapoError, Finding
from .._model.resources import Port
from .._run.connections import Connections
from .._run.visits import PARALLEL_SITES, Visit, for_each
from .nodes import Node
from .plan import Settings, Situation
from .twins import Twins
from .value import ProviderID, server_named

Read = TypeVar("Read")


class Reader:
    def __init__(self, connections: Connections, visits: Iterable[Visit[Settings]], twins: Twins) -> None:
        self._connections = connections
        self._twins = twins
        self._ports: dict[Visit[Settings], list[Port] | Finding] = {}
        self._clusters = {key: found[0] for key, found in grouped(visits, _cluster_of).items()}
        self._workloads: Memo[Hashable, KubeApi] = Memo(self._connect)
        self._nodes: Memo[Hashable, list[Node]] = Memo(self._list_nodes)
        self._nova: Memo[tuple[Credential, str], Nova] = Memo(lambda key: Nova(connections.cloud(key[0]), key[1]))
        self._known: Memo[tuple[Credential, ProviderID], bool] = Memo(
            lambda key: self._nova((key[0], key[1].region)).knows(key[1].server_id)
        )

    def close(self) -> None:
        for api in self._workloads.loaded():
            api.close()

    def read_all_nodes(self) -> None:
        """Side by side, so that unreachable clusters share one time-out."""

        def read(visit: Visit[Settings]) -> None:
            with suppress(CapoError):  # It is kept, and told to each of the cluster's machines.
                self._nodes(_cluster_of(visit))

        for_each(self._clusters.values(), read, PARALLEL_SITES)

    def read_ports(self, credential: Credential, visits: Sequence[Visit[Settings]]) -> None:
        ids = [port.id for visit in visits for port in visit.machine.ports]
        live = _or_finding(lambda: self._connections.surroundings(credential).neutron.ports(ids))
        for visit in visits:
            own = (port.id for port in visit.machine.ports)
            self._ports[visit] = live if isinstance(live, Finding) else [live[each] for each in own if each in live]

    def workload(self, visit: Visit[Settings]) -> KubeApi:
        return self._workloads(_cluster_of(visit))

    def situation(self, visit: Visit[Settings], *, fresh_node: Node | None = None) -> Situation:
        """`fresh_node` is read again; the other Nodes are as they were listed."""
        machine, management = visit.machine, visit.management
        everyone = management.namespace(machine.key.namespace).machines.values()
        nodes = _or_finding(lambda: self._current_nodes(visit, fresh_node))
        if isinstance(nodes, Finding):
            cluster = f"workload cluster {machine.key.namespace}/{machine.cluster}"
            nodes = replace(nodes, object=f"{nodes.object} ({cluster})")
        return Situation(
            machine=machine,
            settings=visit.settings,
            now=time.time(),
            server_known=_or_finding(
                lambda: self._known((management.credential(visit.host, machine), server_named(machine)))
            ),
            nodes=nodes,
            peers=[peer for peer in everyone if peer.cluster == machine.cluster],
            twins=self._twins.of(machine),
            ports=self._ports[visit],
        )

    def _current_nodes(self, visit: Visit[Settings], stale: Node | None) -> list[Node]:
        nodes = self._nodes(_cluster_of(visit))
        if stale is None:
            return nodes
        found = self.workload(visit).get(kinds.NODE, None, stale.name)
        return [node for node in nodes if node.name != stale.name] + ([Node.of(found)] if found else [])

    def _connect(self, cluster: Hashable) -> KubeApi:
        visit = self._clusters[cluster]
        return visit.management.workload(visit.host)

    def _list_nodes(self, cluster: Hashable) -> list[Node]:
        visit = self._clusters[cluster]
        return [Node.of(raw) for raw in visit.management.nodes(visit.host)]


def _cluster_of(visit: Visit[Settings]) -> Hashable:
    host = visit.host
    return visit.management, host.key.namespace, host.cluster, json.dumps(host.workload_kubeconfig)


def _or_finding(read: Callable[[], Read]) -> Read | Finding:
    try:
        return read()
    except CapoError as failure:
        return failure.finding

"""One cluster's VIPs for the length of a task: read when first asked for, and judged anew as its networks change."""

from __future__ import annotations

import json
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property

from .._clients.kube import workload
from .._clients.openstack.surroundings import Surroundings
from .._clients.threads import Memo
from .._floating_ips.claims import pooled_addresses
from .._model import kinds
from .._model.findings import CapoError
from .._model.machine import Machine, MachineKey
from .._parsing.vips import VipSettings
from .._run.connections import Connections
from .._run.hosts import Host
from . import wishes
from .cloud import ClusterCloud
from .cluster import in_state_of, read_cluster
from .records import Cluster, Networks, Resolution, Wishes
from .reservations import unwanted_reservations
from .resolve import resolve
from .workload import Workload


class ClusterJob:
    """`host` says how to reach the cluster; it need not be a machine."""

    def __init__(self, connections: Connections, host: Host, *, check_mode: bool) -> None:
        self.host = host
        #: See VipSource.holds_record.
        self.holds_records = False
        #: Plans may count on the release of unwanted reservations, which comes before any of them is carried out.
        self.about_to_release = False
        self._connections = connections
        self._check_mode = check_mode
        self._settings: dict[str, VipSettings] = {}
        self._loaded: Memo[None, tuple[dict[str, Wishes], ClusterCloud]] = Memo(lambda _: self._load())
        self._judged: tuple[Networks, dict[str, Resolution]] | None = None
        self._lock = threading.Lock()

    def admit(self, settings: VipSettings) -> None:
        """Hosts of one cluster may differ in their variables. All are admitted before anything is read."""
        self._settings[repr(settings)] = settings

    @cached_property
    def cluster(self) -> Cluster:
        management, namespace = self._connections.management(self.host), self.host.key.namespace
        management.refuse_stranger(self.host)
        return read_cluster(management.namespace(namespace), namespace, self.host.cluster)

    @property
    def absent(self) -> bool:
        return any(settings.absent for settings in self._settings.values())

    def is_declared(self, settings: VipSettings | None = None) -> bool:
        """For those settings, or for any."""
        return any(
            wishes.is_declared(self.cluster, each) for each in ([settings] if settings else self._settings.values())
        )

    @property
    def cloud(self) -> ClusterCloud:
        return self._loaded(None)[1]

    @property
    def networks(self) -> Networks:
        return self.cloud.networks

    def resolution(self, settings: VipSettings) -> Resolution:
        return self._resolutions()[repr(settings)]

    def resolutions(self) -> list[Resolution]:
        return list(self._resolutions().values())

    def read_again(self) -> None:
        self._read(self.cloud, self._loaded(None)[0])

    def state_has_changed(self) -> bool:
        """Whether the Cluster has been paused, deleted or the like since it was listed."""
        api, cluster = self._connections.management(self.host).api, self.cluster
        return in_state_of(cluster, api.get(kinds.CLUSTER, cluster.namespace, cluster.name)) != cluster

    def _resolutions(self) -> dict[str, Resolution]:
        asked, cloud = self._loaded(None)
        with self._lock:
            if self._judged is None or self._judged[0] is not cloud.networks:
                self._judged = cloud.networks, {k: resolve(self.cluster, w, cloud.networks) for k, w in asked.items()}
            return self._judged[1]

    def _load(self) -> tuple[dict[str, Wishes], ClusterCloud]:
        asked = self._collect()
        if any(wish.floating_ip for each in asked.values() for wish in each.items):
            pooled = dict(pooled_addresses(self._connections.management(self.host), self.cluster.namespace))
            self.cluster = replace(self.cluster, capo_addresses={**pooled, **self.cluster.capo_addresses})
        cloud = ClusterCloud(self.cluster, self._clouds(), check_mode=self._check_mode)
        self._read(cloud, asked)
        if any(wish.is_pool for each in asked.values() for wish in each.items):
            cloud.read_allocation_pools()
        return asked, cloud

    def _collect(self) -> dict[str, Wishes]:
        cluster = self.cluster
        if cluster.deleting:
            return dict.fromkeys(self._settings, Wishes())
        api = self._connections.management(self.host).api
        with ExitStack() as opened:

            def connect(_key: None) -> Workload:
                reached = workload.connect(api, cluster.namespace, cluster.name, self.host.workload_kubeconfig)
                return Workload(opened.enter_context(closing(reached)), cluster)

            reader = Memo(connect)
            return {key: wishes.collect(cluster, each, lambda: reader(None)) for key, each in self._settings.items()}

    def _read(self, cloud: ClusterCloud, asked: dict[str, Wishes]) -> None:
        cluster = self.cluster
        cloud.read(by_mark=cluster.deleting or self.absent, with_subnets=not cluster.deleting)
        seen = cloud.networks
        if any(each.items for each in asked.values()) and not cluster.own_ports & seen.ports.keys():
            message = "Neutron shows none of its machines' ports, so its VIPs cannot be placed."
            raise CapoError("port_missing", cluster, message, "Check the credential's project and region.")
        resolutions = [resolve(cluster, each, seen) for each in asked.values()]
        declared = {wish.floating_ip for each in asked.values() for wish in each.items if wish.floating_ip}
        if declared or any(seen.attached.values()) or unwanted_reservations(cluster, resolutions, seen):
            cloud.read_floating_ips(declared)

    def _clouds(self) -> dict[Surroundings, str]:
        """Each machine's own identity, and where no machine need be left, the cluster's."""
        cluster, management = self.cluster, self._connections.management(self.host)
        users = [machine for machine in cluster.machines if machine.ports]
        if not users or ((cluster.deleting or self.absent) and cluster.identity):
            if cluster.identity is None and not self.host.cloud:
                message = (
                    "No OpenStackCluster with an identityRef leads to its cloud, so no reservation was looked for."
                )
                raise CapoError("identity_missing", cluster, message, "Set capo_cloud, or the option cloud.")
            key = MachineKey(cluster.namespace, cluster.name)
            users.append(Machine(key, cluster.name, "worker", "deleting", identity=cluster.identity))
        credentials = dict.fromkeys(management.credential(self.host, machine) for machine in users)
        connections = self._connections
        return {connections.surroundings(each): connections.cloud(each).url_of("network") for each in credentials}


class ClusterJobs:
    """One job for all hosts of a cluster. Nothing is read until a job is asked something."""

    def __init__(self, connections: Connections, *, check_mode: bool) -> None:
        self._connections = connections
        self._check_mode = check_mode
        self._jobs: dict[str, ClusterJob] = {}

    def admit(self, host: Host, settings: VipSettings) -> ClusterJob:
        ways = [host.origin.server, host.origin.cluster_uid, host.kubernetes, host.cloud, host.workload_kubeconfig]
        key = json.dumps([host.key.namespace, host.cluster, *ways], sort_keys=True)
        if key not in self._jobs:
            self._jobs[key] = ClusterJob(self._connections, host, check_mode=self._check_mode)
        self._jobs[key].admit(settings)
        return self._jobs[key]

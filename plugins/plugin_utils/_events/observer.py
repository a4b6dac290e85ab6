"""The set of watches, which follows the fleet: its kinds of control plane, and its clusters with VIPs on."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache, partial

from .._clients.kube.api import KubeApi
from .._clients.kube.workload import connect_workload
from .._model import kinds
from .._model.data import Json
from .._model.sites import Management, Workload
from .._model.sources import SERVICE_KINDS
from .._parsing.vips import VipConfig, parse_config
from . import aspects
from .pending import FLEET
from .settings import Settings
from .tracker import ClusterKey, Seen, Tracker
from .variables import ClusterVariables
from .watch import Subject, Watch

_LEADING = (kinds.CLUSTER, kinds.MACHINE)
# No run reads the fleet without these. Trouble with another kind, such as its webhook's, is not the server's outage.
_VITAL = aspects.MANAGEMENT.keys() - {kinds.ADDRESS_CLAIM}
# A tenant can name any kind as a Machine's owner, and each costs threads.
_MOST_CONTROL_PLANE_KINDS = 8
_CONTROL_PLANE_GROUP = "controlplane.cluster.x-k8s.io"
# A stopped watch keeps its thread and socket for up to a minute or so, and an annotation can flap much faster.
_MOST_ENDING_PER_SERVER = 15


class Observer:
    def __init__(self, settings: Settings, report: Callable[[ClusterKey, set[str]], None]) -> None:
        self._settings = settings
        self._report = report
        self._watches: dict[Subject, Watch] = {}
        self._ending: list[Watch] = []
        self._adjusted_at: int | None = None
        self._variables: dict[ClusterKey, ClusterVariables] = {}

    def settled(self, *, with_workloads: bool) -> bool:
        """Every watch has had its first try, so a run that starts now misses nothing."""
        awaited = (watch for subject, watch in self._watches.items() if with_workloads or not subject.workload)
        return all(watch.tried for watch in awaited) and self._adjusted_at == self._version()

    def away(self) -> set[ClusterKey]:
        """The workload clusters that are out of reach, and FLEET if the management cluster is."""
        failing = (subject for subject, watch in self._watches.items() if watch.away)
        return {subject.workload or FLEET for subject in failing if subject.workload or subject.kind in _VITAL}

    def clusters(self) -> set[ClusterKey]:
        return {cluster for kind in _LEADING for seen in self._seen(kind) for cluster in seen.clusters}

    def management(self) -> KubeApi:
        return KubeApi(self._settings.connection, "the management cluster", attempts=1)

    def use(self, variables: dict[ClusterKey, ClusterVariables]) -> None:
        self._variables, self._adjusted_at = variables, None

    def adjust(self) -> None:
        if (version := self._version()) == self._adjusted_at and all(watch.alive for watch in self._ending):
            return
        self._adjusted_at = version
        wanted = set(self._wanted())
        for subject in self._watches.keys() - wanted:
            self._watches[subject].stop()
            self._ending.append(self._watches.pop(subject))
        self._ending = [watch for watch in self._ending if watch.alive]
        ending = Counter(watch.subject.workload for watch in self._ending)
        for subject in wanted - self._watches.keys():
            if ending[subject.workload] < _MOST_ENDING_PER_SERVER:
                self._watches[subject] = self._watch(subject)
                self._watches[subject].start()

    def close(self) -> None:
        for watch in self._watches.values():
            watch.stop()

    def _version(self) -> int:
        return sum(watch.tracker.version for subject, watch in self._watches.items() if subject.kind in _LEADING)

    def _seen(self, kind: kinds.Kind) -> Iterator[Seen]:
        for subject, watch in self._watches.items():
            if subject.kind == kind:
                yield from watch.tracker.seen()

    def _wanted(self) -> Iterator[Subject]:
        control_planes = control_plane_kinds(self._seen(kinds.MACHINE))
        namespaces: list[str | None] = list(self._settings.selection.namespaces) or [None]
        for kind in (*aspects.MANAGEMENT, *control_planes):
            yield from (Subject(kind, namespace) for namespace in namespaces)
        for seen in self._seen(kinds.CLUSTER):
            (cluster,) = seen.clusters
            for config in self._vips(cluster, seen.lead):
                if config and self._chosen(cluster):
                    yield from workload_subjects(cluster, config)

    def _vips(self, cluster: ClusterKey, annotation: str | bool) -> list[VipConfig | None]:
        if isinstance(annotation, str):
            return [_parsed(annotation)]
        return [self._settings.vips, *self._variables.get(cluster, ClusterVariables()).vips] if annotation else []

    def _watch(self, subject: Subject) -> Watch:
        if cluster := subject.workload:
            tracker = Tracker(aspects.WORKLOAD[subject.kind], lambda item: [cluster], self._changed)
            return Watch(subject, partial(self._workload, cluster), tracker)

        def clusters_of(item: Json) -> list[ClusterKey]:
            return [(item["metadata"]["namespace"], name) for name in aspects.clusters_of(subject.kind, item) or [""]]

        interest = aspects.MANAGEMENT.get(subject.kind, aspects.PARENT)
        return Watch(subject, self.management, Tracker(interest, clusters_of, self._changed))

    def _workload(self, cluster: ClusterKey) -> KubeApi:
        own = self._settings.workload_kubeconfigs.get("/".join(cluster))
        own = own or self._variables.get(cluster, ClusterVariables()).workload_kubeconfig
        with closing(self.management()) as api:
            return connect_workload(api, Workload(Management(), *cluster, json.dumps(own)))

    def _changed(self, cluster: ClusterKey, reasons: set[str]) -> None:
        # An instance's state matters only where it can bring a host into the inventory.
        reasons = reasons if self._settings.where else reasons - {"state"}
        if reasons and self._chosen(cluster):
            self._report(cluster, reasons)

    def _chosen(self, cluster: ClusterKey) -> bool:
        names = self._settings.selection.clusters
        return not names or not cluster[1] or cluster[1] in names or "/".join(cluster) in names


def control_plane_kinds(machines: Iterable[Seen]) -> list[kinds.Kind]:
    """Those that the most namespaces use, so that one tenant cannot crowd out the others'."""
    uses = {(seen.lead, namespace) for seen in machines if seen.lead for namespace, _name in seen.clusters}
    users = Counter(kind for kind, _namespace in uses)
    ranked = sorted(users, key=lambda kind: (-users[kind], kind.group != _CONTROL_PLANE_GROUP, kind.group, kind.name))
    return ranked[:_MOST_CONTROL_PLANE_KINDS]


def workload_subjects(cluster: ClusterKey, config: VipConfig) -> Iterator[Subject]:
    """The other VIP sources read nothing from the workload cluster."""
    if "metallb" in config.sources:
        yield from (Subject(kind, workload=cluster) for kind in (kinds.METALLB_POOL, kinds.L2_ADVERTISEMENT))
    if "kube-vip" in config.sources:
        namespace, _slash, name = config.kube_vip_config_map.partition("/")
        yield Subject(kinds.CONFIG_MAP, namespace, name, cluster)
    if set(SERVICE_KINDS) & set(config.sources):
        yield from (Subject(kind, workload=cluster) for kind in (kinds.SERVICE, kinds.NODE))


@lru_cache(maxsize=1024)
def _parsed(annotation: str) -> VipConfig | None:
    try:
        return parse_config(annotation)
    except Exception:  # noqa: BLE001 - no annotation may end the source
        return None  # The run that this annotation causes says what is wrong with it.

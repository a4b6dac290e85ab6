"""The set of watches, which follows the fleet: its kinds of control plane, and its clusters with VIPs on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache, partial

from .._data import Json
from .._kube import kinds, workload
from .._kube.api import KubeApi
from .._plan.syntax import DeclarationError
from .._vips.config import Config, parse_config
from .._vips.workload import ADDRESS_POOL, CONFIG_MAP, L2_ADVERTISEMENT, SERVICE
from . import aspects
from .settings import Settings
from .tracker import ClusterKey, Seen, Tracker
from .variables import ClusterVariables
from .watch import Subject, Watch

_LEADING = (kinds.CLUSTER, kinds.MACHINE)


class Observer:
    def __init__(self, settings: Settings, report: Callable[[ClusterKey, set[str]], None]) -> None:
        self._settings = settings
        self._report = report
        self._watches: dict[Subject, Watch] = {}
        self._adjusted_at: int | None = None
        self._variables: dict[ClusterKey, ClusterVariables] = {}

    @property
    def settled(self) -> bool:
        """Every watch has had its first try, so a run that starts now misses nothing."""
        return all(watch.tried for watch in self._watches.values()) and self._adjusted_at == self._version()

    @property
    def management_away(self) -> bool:
        return any(watch.away for subject, watch in self._watches.items() if not subject.workload)

    def clusters(self) -> set[ClusterKey]:
        return {cluster for kind in _LEADING for seen in self._seen(kind) for cluster in seen.clusters}

    def management(self) -> KubeApi:
        return KubeApi(self._settings.connection, "the management cluster", attempts=1)

    def use(self, variables: dict[ClusterKey, ClusterVariables]) -> None:
        self._variables, self._adjusted_at = variables, None

    def adjust(self) -> None:
        if (version := self._version()) == self._adjusted_at:
            return
        self._adjusted_at = version
        wanted = set(self._wanted())
        for subject in self._watches.keys() - wanted:
            self._watches.pop(subject).stop()
        for subject in wanted - self._watches.keys():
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
        control_planes = {seen.lead for seen in self._seen(kinds.MACHINE) if seen.lead}
        namespaces: list[str | None] = list(self._settings.selection.namespaces) or [None]
        for kind in (*aspects.MANAGEMENT, *control_planes):
            yield from (Subject(kind, namespace) for namespace in namespaces)
        for seen in self._seen(kinds.CLUSTER):
            (cluster,) = seen.clusters
            for config in self._vips(cluster, seen.lead):
                if config and self._chosen(cluster):
                    yield from workload_subjects(cluster, config)

    def _vips(self, cluster: ClusterKey, annotation: str | bool) -> list[Config | None]:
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
            return workload.connect(api, *cluster, own)

    def _changed(self, cluster: ClusterKey, reasons: set[str]) -> None:
        # An instance's state matters only where it can bring a host into the inventory.
        reasons = reasons if self._settings.where else reasons - {"state"}
        if reasons and self._chosen(cluster):
            self._report(cluster, reasons)

    def _chosen(self, cluster: ClusterKey) -> bool:
        names = self._settings.selection.clusters
        return not names or not cluster[1] or cluster[1] in names or "/".join(cluster) in names


def workload_subjects(cluster: ClusterKey, config: Config) -> Iterator[Subject]:
    """The other VIP sources read nothing from the workload cluster."""
    if "metallb" in config.sources:
        yield from (Subject(kind, workload=cluster) for kind in (ADDRESS_POOL, L2_ADVERTISEMENT))
    if "kube-vip" in config.sources:
        namespace, _slash, name = config.kube_vip_config_map.partition("/")
        yield Subject(CONFIG_MAP, namespace, name, cluster)
    if {"metallb", "kube-vip"} & set(config.sources):
        yield from (Subject(kind, workload=cluster) for kind in (SERVICE, kinds.NODE))


@lru_cache(maxsize=1024)
def _parsed(annotation: str) -> Config | None:
    try:
        return parse_config(annotation)
    except DeclarationError:
        return None  # The run that this annotation causes says what is wrong with it.

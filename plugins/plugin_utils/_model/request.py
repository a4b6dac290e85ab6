"""What a task asks of the engine: which machines, which concerns, and under which options."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from . import facts
from .concerns import VIPS, Concern
from .data import grouped
from .entries import PortList
from .machine import MachineKey
from .options import Options, ReleaseMode
from .sites import Management, Workload


@dataclass(frozen=True)
class Origin:
    """The management cluster as the inventory saw it."""

    server: str
    cluster_uid: str = ""
    #: When the namespace's newest machine had been created, so that later ones can be told from filtered ones.
    newest_machine: str = ""


@dataclass(frozen=True)
class Access:
    """How a host's APIs are reached. The texts are JSON, and may hold credentials."""

    management: Management = field(default_factory=Management)
    #: The operator's own OpenStack connection options. Empty means the machine's identityRef.
    cloud: str = field(default="", repr=False)
    workload_kubeconfig: str = field(default="null", repr=False)


@dataclass(frozen=True)
class Target:
    """One inventory host, or a cluster as a whole, with all that the operator has set for it."""

    name: str
    key: MachineKey
    cluster: str
    concerns: frozenset[Concern]
    options: Options = field(default_factory=Options)
    access: Access = Access()
    #: None if no inventory led here, so that whichever management cluster is reached is the right one.
    origin: Origin | None = None
    #: Stands for the cluster and for none of its machines, as for a deleting Cluster that has no host left.
    whole_cluster: bool = False
    release: ReleaseMode | None = None
    #: Withdraw every VIP, whatever is declared.
    vips_absent: bool = False
    #: Concerns that are over their bound on removals. They are still reported, but get no steps.
    stopped: frozenset[Concern] = frozenset()

    @property
    def active(self) -> frozenset[Concern]:
        """The concerns whose steps may be carried out."""
        return self.concerns - self.stopped

    @cached_property
    def namespace(self) -> facts.NamespaceContents:
        return facts.NamespaceContents(self.access.management, self.key.namespace)

    @property
    def workload(self) -> Workload:
        access, timeout = self.access, self.options.capo_workload_timeout
        return Workload(access.management, self.key.namespace, self.cluster, access.workload_kubeconfig, timeout)


@dataclass(frozen=True)
class ClusterTargets:
    """The targets that belong to one cluster, and reach it in the same way."""

    targets: tuple[Target, ...]

    @property
    def first(self) -> Target:
        return self.targets[0]

    @cached_property
    def machines(self) -> list[Target]:
        return [target for target in self.targets if not target.whole_cluster]

    @cached_property
    def for_vips(self) -> list[Target]:
        return [target for target in self.targets if VIPS in target.concerns]


@dataclass(frozen=True)
class Request:
    targets: tuple[Target, ...]
    #: The hosts of the play's other batches. Their removals count for the bound, but nothing is written for them.
    other_batches: tuple[Target, ...] = ()
    #: What is left of capo_max_removals for each concern that has a bound.
    max_removals: Mapping[Concern, int] = field(default_factory=dict)

    @cached_property
    def clusters(self) -> list[ClusterTargets]:
        def cluster_of(target: Target) -> Hashable:
            origin = target.origin and (target.origin.server, target.origin.cluster_uid)
            return target.key.namespace, target.cluster, origin, target.access

        return [ClusterTargets(tuple(targets)) for targets in grouped(self.targets, cluster_of).values()]

    @property
    def concurrency(self) -> int:
        """The lowest capo_concurrency among the hosts."""
        return min((each.options.capo_concurrency for each in (*self.targets, *self.other_batches)), default=1)

    def with_other_batches(self) -> Request:
        return replace(self, targets=(*self.targets, *self.other_batches), other_batches=())

    def stopping(self, concerns: Collection[Concern]) -> Request:
        if not concerns:
            return self

        def stop(targets: Iterable[Target]) -> tuple[Target, ...]:
            return tuple(replace(target, stopped=target.stopped.union(concerns)) for target in targets)

        return replace(self, targets=stop(self.targets), other_batches=stop(self.other_batches))


@dataclass(frozen=True)
class PortsRequest:
    """What os_port_aap or os_port_secgroups asks for named ports, with no Kubernetes and no record."""

    port_list: PortList
    #: Ids or names.
    ports: tuple[str, ...]
    #: The parsed entries.
    items: tuple[Any, ...]
    state: Literal["present", "absent", "exact"]
    options: Options
    #: OpenStack connection options, as JSON.
    cloud: str = field(repr=False)

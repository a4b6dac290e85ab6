"""The outcome: what a run did, or in check mode would do. Results, diffs, summaries and reports are views of it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from .concerns import Concern
from .findings import Finding, has_error
from .plan import ClusterPlan, MachinePlan, Plan, PortState
from .steps import Step

Status = Literal["in_sync", "updated", "skipped", "failed"]


@dataclass(frozen=True)
class HostOutcome:
    steps: tuple[Step, ...] = ()
    findings: tuple[Finding, ...] = ()
    ports: tuple[PortState, ...] = ()
    #: Why a concern passed the machine over.
    reason: str = ""
    #: True if every concern did.
    skipped: bool = False

    @classmethod
    def of(cls, parts: Collection[MachinePlan]) -> HostOutcome:
        return cls(
            steps=tuple(step for part in parts for step in part.steps),
            findings=tuple(dict.fromkeys(finding for part in parts for finding in part.findings)),
            ports=tuple(port for part in parts for port in part.ports),
            reason=next((part.skipped for part in parts if part.skipped), ""),
            skipped=bool(parts) and all(part.skipped for part in parts),
        )

    @property
    def status(self) -> Status:
        if has_error(self.findings):
            return "failed"
        if self.steps:
            return "updated"
        return "skipped" if self.skipped else "in_sync"

    def with_findings(self, more: Iterable[Finding]) -> HostOutcome:
        return replace(self, findings=tuple(dict.fromkeys((*self.findings, *more))))


@dataclass(frozen=True)
class Outcome:
    #: By target name.
    hosts: Mapping[str, HostOutcome]
    clusters: tuple[ClusterPlan, ...] = ()
    #: The concerns that did nothing because they were over capo_max_removals.
    stopped: frozenset[Concern] = frozenset()

    @classmethod
    def of(cls, plan: Plan) -> Outcome:
        """`plan` holds the steps that were carried out, or in check mode those that would be."""
        hosts = {name: HostOutcome.of(parts.values()) for name, parts in plan.machines.items()}
        for told in (plan.findings_of_stop, *(cluster.findings for cluster in plan.clusters)):
            hosts |= {name: hosts[name].with_findings(own) for name, own in told.items()}
        return cls(hosts, plan.clusters, plan.stopped)

    @property
    def steps(self) -> list[Step]:
        own = (step for host in self.hosts.values() for step in host.steps)
        return [*(step for cluster in self.clusters for step in cluster.steps), *own]

    def of_targets(self, names: Iterable[str]) -> Outcome:
        """The share of those targets, in that order, with the clusters that they stand for."""
        hosts = {name: self.hosts[name] for name in names if name in self.hosts}
        clusters = (cluster for cluster in self.clusters if not hosts.keys().isdisjoint(cluster.targets))
        return replace(self, hosts=hosts, clusters=tuple(clusters))

    def with_steps(self, keep: Callable[[Step], bool]) -> Outcome:
        hosts = {name: replace(host, steps=tuple(filter(keep, host.steps))) for name, host in self.hosts.items()}
        clusters = (replace(cluster, steps=tuple(filter(keep, cluster.steps))) for cluster in self.clusters)
        return replace(self, hosts=hosts, clusters=tuple(clusters))

"""The entry point: the VIPs of many clusters, with their pairs written by the fleet form of address pairs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from .._clients.threads import in_parallel
from .._pairs.field import AddressPairs
from .._plan.field import Settings
from .._run.connections import DEFAULT_CONCURRENCY, Connections
from .._run.fleet import FleetRun
from .._run.hosts import Host
from .._run.machine import MachineJob
from .._run.outcome import Outcome
from .companion import PARALLEL_CLUSTERS, ReservationSteps
from .job import ClusterJob, ClusterJobs
from .keeper import Keeper
from .part import ClusterReport, Part, Target
from .source import ClusterSource


@dataclass(frozen=True)
class VipResult:
    #: By host name. A cluster's findings and reservations are shown on its hosts.
    outcomes: dict[str, Outcome]
    #: By the names of the hosts that stand for whole clusters.
    cluster_outcomes: dict[str, Outcome]
    clusters: list[ClusterReport]


@dataclass(frozen=True)
class VipRun:
    connections: Connections
    check_mode: bool
    concurrency: int = DEFAULT_CONCURRENCY
    max_removals: int | None = None
    progress: Callable[[int], None] = lambda _total: None
    #: For check mode: given the names of the hosts with VIPs, the jobs of address_pairs that would have come before.
    earlier: Callable[[Collection[str]], Mapping[str, MachineJob]] = lambda _names: {}

    def reconcile(
        self, machines: Sequence[Target], clusters: Sequence[Target] = (), only_counted: Collection[str] = ()
    ) -> VipResult:
        """`clusters` are looked at even if no machine leads to them. `only_counted` is as in FleetRun."""
        jobs = ClusterJobs(self.connections, check_mode=self.check_mode)
        parts: dict[ClusterJob, Part] = {}
        for target, is_machine in (*((each, True) for each in machines), *((each, False) for each in clusters)):
            job = jobs.admit(target.host, target.vips)
            part = parts.setdefault(job, Part(job, Keeper(job), self.check_mode, only_counted))
            part.keeper.add_only |= target.pairs.policy == "add_only"
            (part.machines if is_machine else part.whole).append((target, Outcome()))

        in_parallel(lambda part: part.prepare(self.connections), parts.values(), PARALLEL_CLUSTERS)
        read = [part for part in parts.values() if part.found is not None]
        looked_at = [part for part in read if part.shown]
        names = {host.name for part in looked_at for host, _settings in part.to_plan}
        companion = ReservationSteps(looked_at, [part for part in read if not part.shown], self.earlier(names))
        run = FleetRun(
            AddressPairs,
            self.connections,
            self.check_mode,
            self.concurrency,
            self.max_removals,
            self.progress,
            companion,
        )
        written = run.reconcile([each for part in parts.values() for each in part.to_plan], only_counted)
        for part in parts.values():
            part.machines = [(target, written.get(target.host.name, idle)) for target, idle in part.machines]
        reports = [part.report() for part in companion.parts]
        return VipResult(
            {t.host.name: o for part in parts.values() for t, o in part.machines if t.host.name not in only_counted},
            {t.host.name: o for part in parts.values() for t, o in part.whole},
            reports,
        )


def sparing_vips(connections: Connections, targets: Sequence[Target]) -> list[tuple[Host, Settings]]:
    """For a FleetRun of address pairs: settings that look at the cluster's VIPs before they let an entry go."""
    jobs = ClusterJobs(connections, check_mode=True)
    return [(t.host, replace(t.pairs, vips=ClusterSource(jobs.admit(t.host, t.vips), t.vips))) for t in targets]

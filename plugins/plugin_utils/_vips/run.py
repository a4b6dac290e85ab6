"""The entry point: the VIPs of many clusters, with their pairs written by the fleet form of address pairs.

The order keeps traffic flowing and addresses safe: reserve what no port passes by a CIDR, write the pairs, reserve
the rest, and release what no port holds any more.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from .._findings import CapoError, Finding, has_error, info, quoted, warning
from .._openstack.resources import Port
from .._openstack.surroundings import Surroundings
from .._pairs.field import AddressPairs
from .._plan import sources
from .._plan.field import Settings
from .._run.connections import DEFAULT_CONCURRENCY, Connections
from .._run.fleet import FleetRun
from .._run.hosts import Host
from .._run.machine import GONE, MachineJob, reason_to_skip
from .._run.outcome import Outcome, failing_only
from .._threads import grouped, in_parallel
from .config import VipSettings
from .job import ClusterJob, ClusterJobs
from .keeper import Keeper
from .records import Cluster, Networks, Vip
from .reservations import Step, our_reservations
from .source import ClusterSource, recorded_vips

_PARALLEL_CLUSTERS = 8


@dataclass(frozen=True)
class Target:
    """A host with its settings. For a cluster without machines, a host that only says how to reach it."""

    host: Host
    pairs: Settings = field(default_factory=Settings)
    vips: VipSettings = field(default_factory=VipSettings)


@dataclass(frozen=True)
class ClusterReport:
    """A cluster whose VIPs were looked at. In check mode `vips` and `networks` are as the run would leave them."""

    cluster: Cluster
    vips: tuple[Vip, ...]
    networks: Networks
    #: Both as they were found.
    vips_before: tuple[Vip, ...]
    networks_before: Networks
    #: What was done to reservations, or would be.
    steps: tuple[Step, ...]
    findings: tuple[Finding, ...]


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
    #: By host name, jobs of the role address_pairs in check mode, whose plans are taken as carried out.
    earlier: Mapping[str, MachineJob] = field(default_factory=dict)

    def reconcile(
        self, machines: Sequence[Target], clusters: Sequence[Target] = (), only_counted: Collection[str] = ()
    ) -> VipResult:
        """`clusters` are looked at even if no machine leads to them. `only_counted` is as in FleetRun."""
        jobs = ClusterJobs(self.connections, check_mode=self.check_mode)
        parts: dict[ClusterJob, _Part] = {}
        for target, is_machine in (*((each, True) for each in machines), *((each, False) for each in clusters)):
            job = jobs.admit(target.host, target.vips)
            part = parts.setdefault(job, _Part(job, Keeper(job), self.check_mode, only_counted))
            part.keeper.add_only |= target.pairs.policy == "add_only"
            (part.machines if is_machine else part.whole).append((target, Outcome()))

        in_parallel(lambda part: part.prepare(self.connections), parts.values(), _PARALLEL_CLUSTERS)
        companion = _Reservations([part for part in parts.values() if part.found and part.shown], self.earlier)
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


@dataclass(eq=False)
class _Part:
    """One cluster's share of a run."""

    job: ClusterJob
    keeper: Keeper
    check_mode: bool
    only_counted: Collection[str]
    machines: list[tuple[Target, Outcome]] = field(default_factory=list)
    whole: list[tuple[Target, Outcome]] = field(default_factory=list)
    to_plan: list[tuple[Host, Settings]] = field(default_factory=list)
    #: Set once the cluster's sources and networks have been read.
    found: tuple[tuple[Vip, ...], Networks] | None = None
    #: What went wrong around the reservations.
    trouble: Outcome = field(default_factory=Outcome)

    @property
    def shown(self) -> list[tuple[Target, Outcome]]:
        return self.whole or [each for each in self.machines if each[0].host.name not in self.only_counted]

    @property
    def keeps_reservation(self) -> bool:
        """Someone else's floating IP keeps one for a later run to release. `absent` finds it without a record."""
        reserved = our_reservations(self.job.cluster, self.job.networks)
        return not self.job.absent and any(map(self.job.networks.foreign_floating_on, reserved))

    def prepare(self, connections: Connections) -> None:
        everyone = [*self.machines, *self.whole]
        with failing_only(*(outcome for _target, outcome in everyone)):
            writable = [target for target, outcome in self.machines if self._is_writable(connections, target, outcome)]
            if any(target.pairs.release == "forget" for target, _outcome in everyone):
                self.to_plan = [(target.host, replace(target.pairs, for_vips=True)) for target in writable]
            elif self._has_work(writable) and self._read():
                self.job.about_to_release = True
                # With VIPs off, only a record makes the next run look for what an interrupted one left.
                reserved = our_reservations(self.job.cluster, self.job.networks) and not self.check_mode
                self.job.holds_records = (bool(reserved) or self.keeps_reservation) and not self.job.is_declared()
                self.to_plan = [
                    (target.host, replace(target.pairs, for_vips=True, vips=ClusterSource(self.job, target.vips)))
                    for target in writable
                ]

    def report(self) -> ClusterReport:
        """Also shows the cluster's findings and changes on its hosts."""
        shared = [*self.keeper.findings, *self.keeper.failures.values(), *self.trouble.findings]
        told = list(shared)
        for target, outcome in self.shown:
            own = list(self._findings_for(target))
            told += own
            if self.whole or not outcome.skipped or self.job.cluster.deleting:
                outcome.findings += [*own, *shared]
        if self.keeper.done:
            outcomes = [outcome for _target, outcome in self.shown]
            first = min(outcomes, key=lambda outcome: (not outcome.changed, bool(outcome.skipped)))
            first.changed = True
            first.shared_diffs.append(self.keeper.diff())
        before = self.found or ((), Networks())
        steps, findings = tuple(self.keeper.done), tuple(dict.fromkeys(told))
        return ClusterReport(self.job.cluster, self._vips(), self.job.networks, *before, steps, findings)

    def _read(self) -> bool:
        try:
            self.found = self._vips(), self.job.networks
        except CapoError as failure:
            # A cluster that shows no sign of VIPs must not fail for having lost its credential on the way out.
            finding = (
                failure.finding if self.job.absent or self._uses_vips() else replace(failure.finding, severity="info")
            )
            for target, outcome in (*self.machines, *self.whole):
                if not target.host.key.bastion and (self.job.cluster.deleting or not outcome.skipped):
                    outcome.findings.append(finding)
        return self.found is not None

    def _uses_vips(self) -> bool:
        cluster = self.job.cluster
        return any(map(recorded_vips, cluster.machines)) or (cluster.exists and self.job.is_declared())

    def _vips(self) -> tuple[Vip, ...]:
        return tuple(vip for resolution in self.job.resolutions() for vip in resolution.vips)

    def _is_writable(self, connections: Connections, target: Target, outcome: Outcome) -> bool:
        machine = connections.management(target.host).machine(target.host)
        outcome.skipped = reason_to_skip(machine, target.pairs) if machine else GONE
        return not outcome.skipped and not target.host.key.bastion

    def _has_work(self, writable: Sequence[Target]) -> bool:
        """Whether the cloud must be asked at all."""
        cluster = self.job.cluster
        if cluster.frozen:
            for target, outcome in self.whole:
                outcome.skipped = cluster.frozen
                if target.vips.absent:
                    message = f"Its VIPs are left as they are: {cluster.frozen}."
                    outcome.findings.append(warning("vip_cluster_skipped", cluster, message, "Lift that first."))
            return False
        if self.job.absent:
            return True
        if cluster.deleting:
            # Records go with the machines, so without machines there is no telling.
            return self._uses_vips() or (not cluster.machines and bool(cluster.identity or self.job.host.cloud))
        return bool(writable) and self._uses_vips()

    def _findings_for(self, target: Target) -> Iterator[Finding]:
        resolution = self.job.resolution(target.vips)
        if target.host.key.bastion:
            return
        yield from (*resolution.wishes.failures.values(), *resolution.wishes.notes)
        for vip in resolution.vips:
            if self.whole or not vip.ports or target.host.key in vip.ports:
                yield from filter(None, (vip.refusal, *vip.remarks))
        mine = [each for each in self.job.cluster.machines if self.whole or each.key == target.host.key]
        owners = {sources.vip_parts(source)[1] for each in mine for source in recorded_vips(each)}
        if not resolution.wishes.declared and target.vips.owner in owners:
            message = f"It is no longer set, so the VIPs that it gave (capo_owner {quoted(target.vips.owner)}) stay."
            yield info("variable_unset", "variable vips_config", message, "Set it to [] to withdraw them.")


@dataclass(frozen=True)
class _Reservations:
    """Keeps the reservations in step with the pairs."""

    parts: list[_Part]
    earlier: Mapping[str, MachineJob]

    @cached_property
    def _part_of(self) -> dict[str, _Part]:
        return {host.name: part for part in self.parts for host, _settings in part.to_plan}

    def known_ports(self, host: Host, cloud: Surroundings) -> Mapping[str, Port]:
        part = self._part_of.get(host.name)
        return part.job.networks.ports if part and list(part.job.cloud.urls) == [cloud] else {}

    def before_writes(self, jobs: Sequence[MachineJob]) -> None:
        def in_turn(neighbours: list[_Part]) -> None:
            """Clusters on one network go one by one, so that each sees what those before it have claimed."""
            claimed: list[Port] = []
            for part in neighbours:
                own = _jobs_of(part, jobs)
                part.job.about_to_release = False
                with failing_only(part.trouble):
                    if assumed := _continue_from(self.earlier, own):
                        part.job.cloud.assume(assumed)
                        _plan_again(own)
                    if claimed:
                        part.job.cloud.assume(claimed)
                        _plan_again(own)
                    seen = part.job.networks
                    part.keeper.settle(_as_planned(own))
                    if part.job.networks is not seen:
                        _plan_again(own)
                    claimed += [*our_reservations(part.job.cluster, part.job.networks), *_as_planned(own).values()]

        def network_of(part: _Part) -> tuple[frozenset[str], str]:
            # An id alone proves nothing: a tenant's own cloud can answer with any.
            ids = (port.network_id for each in part.job.cluster.machines for port in each.ports)
            return frozenset(part.job.cloud.urls.values()), next(ids, "")

        in_parallel(in_turn, grouped(self.parts, network_of).values(), _PARALLEL_CLUSTERS)

    def after_writes(self, jobs: Sequence[MachineJob]) -> Collection[MachineJob]:
        def finish(part: _Part) -> list[MachineJob]:
            own = _jobs_of(part, jobs)
            with failing_only(part.trouble):
                if part.check_mode:
                    part.job.cloud.assume(_as_planned(own).values())
                # Read again, not assumed: other runs write the cluster's other ports.
                if any(job.outcome.changed for job in own):
                    part.keeper.settle({}, stale=not part.check_mode)
            if not part.job.holds_records or part.keeper.failures or part.trouble.findings or part.keeps_reservation:
                return []
            part.job.holds_records = False
            healthy = [job for job in own if not has_error(job.outcome.findings) and not job.outcome.skipped]
            _plan_again(healthy)
            return [job for job in healthy if job.plan.changes]

        return {job for again in in_parallel(finish, self.parts, _PARALLEL_CLUSTERS) for job in again}


def _jobs_of(part: _Part, jobs: Sequence[MachineJob]) -> list[MachineJob]:
    names = {host.name for host, _settings in part.to_plan}
    return [job for job in jobs if job.host.name in names]


def _continue_from(earlier: Mapping[str, MachineJob], jobs: Sequence[MachineJob]) -> list[Port]:
    """Returns the ports as those plans leave them."""
    ports: list[Port] = []
    for job in jobs:
        if (before := earlier.get(job.host.name)) and before.plan.changes:
            planned = _as_planned([before])
            job.assume(planned, before.plan.record_after)
            ports += job.live.values()
    return ports


def _plan_again(jobs: Sequence[MachineJob]) -> None:
    for job in jobs:
        with failing_only(job.outcome):
            job.make_plan()


def _as_planned(jobs: Sequence[MachineJob]) -> dict[str, Port]:
    return {
        plan.port.id: replace(plan.port, lists={AddressPairs.attribute: tuple(entry.wire for entry in plan.after)})
        for job in jobs
        for plan in job.plan.ports
        if plan.writes
    }

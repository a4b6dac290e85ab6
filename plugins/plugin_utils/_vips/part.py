"""One cluster's share of a run: whether there is work, and what is told to which of its hosts."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from .._model import sources
from .._model.findings import CapoError, Finding, info, quoted, warning
from .._parsing.vips import VipSettings
from .._plan.field import Settings
from .._run.budget import Removal
from .._run.connections import Connections
from .._run.hosts import Host
from .._run.machine import GONE, reason_to_skip
from .._run.outcome import Outcome, failing_only
from .job import ClusterJob
from .keeper import Keeper
from .records import Cluster, Networks, Vip
from .reservations import Step, our_reservations
from .source import ClusterSource, recorded_vips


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
    #: As they were found.
    vips_before: tuple[Vip, ...]
    #: What was done to reservations, or would be.
    steps: tuple[Step, ...]
    findings: tuple[Finding, ...]
    #: The floating IPs that those steps detach.
    removals: tuple[Removal, ...] = ()


@dataclass(eq=False)
class Part:
    job: ClusterJob
    keeper: Keeper
    check_mode: bool
    only_counted: Collection[str]
    machines: list[tuple[Target, Outcome]] = field(default_factory=list)
    whole: list[tuple[Target, Outcome]] = field(default_factory=list)
    to_plan: list[tuple[Host, Settings]] = field(default_factory=list)
    #: Set once the cluster's sources and networks have been read.
    found: tuple[Vip, ...] | None = None
    #: What went wrong around the reservations.
    trouble: Outcome = field(default_factory=Outcome)

    @property
    def shown(self) -> list[tuple[Target, Outcome]]:
        return [each for each in self.whole or self.machines if each[0].host.name not in self.only_counted]

    @property
    def keeps_reservation(self) -> bool:
        """A floating IP that must stay keeps one for a later run to release. `absent` finds it without a record."""
        networks = self.job.networks
        staying = networks.floating_on if self.keeper.add_only else networks.foreign_floating_on
        return not self.job.absent and any(map(staying, our_reservations(self.job.cluster, networks)))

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
        steps, findings = tuple(self.keeper.done), tuple(dict.fromkeys(told))
        return ClusterReport(
            self.job.cluster,
            self._vips(),
            self.job.networks,
            self.found or (),
            steps,
            findings,
            tuple(self.keeper.removals),
        )

    def _read(self) -> bool:
        try:
            self.found = self._vips()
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
        with failing_only(outcome):
            machine = connections.management(target.host).machine(target.host)
            outcome.skipped = reason_to_skip(machine, target.pairs) if machine else GONE
        return not (outcome.findings or outcome.skipped or target.host.key.bastion)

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

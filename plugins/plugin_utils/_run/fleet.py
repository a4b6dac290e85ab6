"""The fleet form: one field on many machines, with lists in place of single reads and one login per credential."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from .._clients.openstack.credentials import Credential
from .._clients.openstack.surroundings import Surroundings
from .._clients.threads import grouped, in_parallel
from .._model.findings import error
from .._model.resources import Port
from .._plan import declarations
from .._plan.field import AnyField, Settings
from .._plan.machine import stored_record
from .budget import Removal, RemovalBudget
from .connections import Connections
from .hosts import Host
from .machine import GONE, MachineJob, reason_to_skip
from .outcome import Outcome, failing_only

_PARALLEL_CLOUDS = 8


class Companion(Protocol):
    """Work that must keep step with the writes to the machines' ports."""

    def known_ports(self, host: Host, cloud: Surroundings) -> Mapping[str, Port]:
        """Ports that were read from that cloud after the host's record, and need not be read again."""

    def pending(self, jobs: Sequence[MachineJob]) -> Sequence[tuple[Outcome, Collection[Removal]]]:
        """For each piece of its own work that goes with these plans: where a failure is told, and what it removes."""

    def before_writes(self, jobs: Sequence[MachineJob], budget: RemovalBudget) -> None:
        """Called once the plans are within the bound on removals. It may make them anew."""

    def after_writes(self, jobs: Sequence[MachineJob], budget: RemovalBudget) -> Collection[MachineJob]:
        """Returns the jobs that are to be settled once more."""


@dataclass(frozen=True)
class FleetRun:
    kind: type[AnyField]
    connections: Connections
    check_mode: bool
    concurrency: int
    max_removals: int | None
    #: Called with the number of machines that need writing, each time one is done.
    progress: Callable[[int], None]
    companion: Companion | None = None

    def reconcile(
        self, hosts: Sequence[tuple[Host, Settings]], only_counted: Collection[str] = ()
    ) -> dict[str, Outcome]:
        """Hosts in `only_counted` belong to other batches: their removals count, but they are not written to."""
        outcomes = {host.name: Outcome() for host, _settings in hosts}
        namespaces = grouped(hosts, lambda pair: pair[0].key.namespace).values()
        located = in_parallel(lambda part: self._locate(part, outcomes), namespaces, _PARALLEL_CLOUDS)
        by_cloud = grouped((found for part in located for found in part), lambda found: found[0])
        clouds = [(credential, [job for _credential, job in found]) for credential, found in by_cloud.items()]
        planned = in_parallel(lambda cloud: self._plan(*cloud), clouds, _PARALLEL_CLOUDS)

        jobs = [job for part in planned for job in part]
        budget = RemovalBudget(self.max_removals)
        pending = [
            *((job.outcome, job.plan.removals) for job in jobs if job.plan.changes),
            *(self.companion.pending(jobs) if self.companion else ()),
        ]
        with failing_only(*(outcome for outcome, _removals in pending)):
            budget.spend(removal for _outcome, removals in pending for removal in removals)
            own = [job for job in jobs if job.host.name not in only_counted]
            if self.companion:
                self.companion.before_writes(own, budget)
            self._settle_clouds(planned, {job for job in own if job.unsettled}, budget)
            if self.companion:
                self._settle_clouds(planned, self.companion.after_writes(own, budget), budget)
        for job in jobs:
            job.outcome.findings += job.plan.findings
        return {name: outcome for name, outcome in outcomes.items() if name not in only_counted}

    def _locate(
        self, hosts: Sequence[tuple[Host, Settings]], outcomes: Mapping[str, Outcome]
    ) -> list[tuple[Credential | None, MachineJob]]:
        located: list[tuple[Credential | None, MachineJob]] = []
        for host, settings in hosts:
            outcome = outcomes[host.name]
            with failing_only(outcome):
                management = self.connections.management(host)
                machine = management.machine(host)
                outcome.skipped = reason_to_skip(machine, settings) if machine else GONE
                if machine and not outcome.skipped:
                    credential = None if settings.release == "forget" else management.credential(host, machine)
                    outcome.findings += credential.warnings if credential else ()
                    located.append((credential, MachineJob(self.kind, host, settings, management, machine, outcome)))
                elif machine and machine.writable and machine.lacks_network and not settings.release:
                    outcome.findings.append(
                        error(
                            "no_network",
                            machine.key,
                            "Its spec names no network and its cluster has none, so CAPO will never give it a port; "
                            "waiting does not help.",
                            "Add ports, each with a network, to a new OpenStackMachineTemplate, "
                            "or have the OpenStackCluster's manager set status.network.",
                        )
                    )
        return located

    def _plan(self, credential: Credential | None, jobs: list[MachineJob]) -> list[MachineJob]:
        planned = []
        with failing_only(*(job.outcome for job in jobs)):
            if credential:
                self._read_cloud(credential, jobs)
            for job in jobs:
                with failing_only(job.outcome):
                    job.make_plan()
                    planned.append(job)
        return planned

    def _read_cloud(self, credential: Credential, jobs: list[MachineJob]) -> None:
        field = self.kind(self.connections.surroundings(credential))
        live: dict[str, Port] = {}
        for job in jobs:
            known = self.companion.known_ports(job.host, field.surroundings) if self.companion else {}
            live |= {port.id: known[port.id] for port in job.machine.ports if port.id in known}
        live |= field.surroundings.neutron.ports({port.id for job in jobs for port in job.machine.ports} - live.keys())
        work = []
        for job in jobs:
            job.field = field
            job.live = {port.id: live[port.id] for port in job.machine.ports if port.id in live}
            said = declarations.collect(self.kind, job.machine, job.settings)
            stored, _problem = stored_record(self.kind, job.machine)
            recorded = {key for entry in stored.values() for keys in entry.wanted.values() for key in keys}
            work.append((list(job.live.values()), [item for each in said for item in each.items or ()], recorded))
        field.prefetch(work)

    def _settle_clouds(
        self, clouds: list[list[MachineJob]], chosen: Collection[MachineJob], budget: RemovalBudget
    ) -> None:
        todo = [[job for job in part if job in chosen] for part in clouds]
        in_parallel(lambda part: self._settle(part, budget, len(chosen)), todo, _PARALLEL_CLOUDS)

    def _settle(self, jobs: list[MachineJob], budget: RemovalBudget, total: int) -> None:
        def settle(job: MachineJob) -> None:
            with failing_only(job.outcome):
                job.settle(budget, check_mode=self.check_mode)
            self.progress(total)

        in_parallel(settle, jobs, self.concurrency)

"""Keeping the reservations in step with the writes of pairs.

The order keeps traffic flowing and addresses safe: reserve what no port passes by a CIDR, write the pairs, reserve
the rest, and release what no port holds any more.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from .._clients.openstack.surroundings import Surroundings
from .._clients.threads import grouped, in_parallel
from .._model.findings import has_error
from .._model.resources import Port
from .._pairs.field import AddressPairs
from .._run.budget import Removal, RemovalBudget
from .._run.hosts import Host
from .._run.machine import MachineJob
from .._run.outcome import Outcome, failing_only
from .part import Part
from .reservations import our_reservations, removals_of

PARALLEL_CLUSTERS = 8


@dataclass(frozen=True)
class ReservationSteps:
    """A FleetRun's companion."""

    parts: list[Part]
    #: Clusters whose hosts are all in other batches. Their removals count, but nothing is written for them.
    only_counted: list[Part]
    #: By host name, jobs of the role address_pairs whose plans are taken as carried out.
    earlier: Mapping[str, MachineJob]

    @cached_property
    def _part_of(self) -> dict[str, Part]:
        return {host.name: part for part in self.parts for host, _settings in part.to_plan}

    def known_ports(self, host: Host, cloud: Surroundings) -> Mapping[str, Port]:
        part = self._part_of.get(host.name)
        return part.job.networks.ports if part and list(part.job.cloud.urls) == [cloud] else {}

    def pending(self, jobs: Sequence[MachineJob]) -> Sequence[tuple[Outcome, Collection[Removal]]]:
        found = []
        for part in (*self.parts, *self.only_counted):
            with failing_only(part.trouble):
                if steps := part.keeper.steps_after(_as_planned(_jobs_of(part, jobs))):
                    found.append((part.trouble, removals_of(steps, part.job.networks)))
        return found

    def before_writes(self, jobs: Sequence[MachineJob], budget: RemovalBudget) -> None:
        def in_turn(neighbours: list[Part]) -> None:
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
                    part.keeper.settle(_as_planned(own), budget)
                    if part.job.networks is not seen:
                        _plan_again(own)
                    claimed += [*our_reservations(part.job.cluster, part.job.networks), *_as_planned(own).values()]

        def network_of(part: Part) -> tuple[frozenset[str], str]:
            # An id alone proves nothing: a tenant's own cloud can answer with any.
            ids = (port.network_id for each in part.job.cluster.machines for port in each.ports)
            return frozenset(part.job.cloud.urls.values()), next(ids, "")

        in_parallel(in_turn, grouped(self.parts, network_of).values(), PARALLEL_CLUSTERS)

    def after_writes(self, jobs: Sequence[MachineJob], budget: RemovalBudget) -> Collection[MachineJob]:
        def finish(part: Part) -> list[MachineJob]:
            own = _jobs_of(part, jobs)
            with failing_only(part.trouble):
                if part.check_mode:
                    part.job.cloud.assume(_as_planned(own).values())
                # Read again, not assumed: other runs write the cluster's other ports.
                if any(job.outcome.changed for job in own):
                    part.keeper.settle({}, budget, stale=not part.check_mode)
            if not part.job.holds_records or part.keeper.failures or part.trouble.findings or part.keeps_reservation:
                return []
            part.job.holds_records = False
            healthy = [job for job in own if not has_error(job.outcome.findings) and not job.outcome.skipped]
            _plan_again(healthy)
            return [job for job in healthy if job.plan.changes]

        return {job for again in in_parallel(finish, self.parts, PARALLEL_CLUSTERS) for job in again}


def _jobs_of(part: Part, jobs: Sequence[MachineJob]) -> list[MachineJob]:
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

"""Getting at the plans of a FleetRun, for whoever builds on them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from .._clients.openstack.surroundings import Surroundings
from .._model.resources import Port
from .budget import Removal, RemovalBudget
from .hosts import Host
from .machine import MachineJob
from .outcome import Outcome


@dataclass
class Witness:
    """A companion that only keeps the jobs."""

    #: The same hosts' jobs for another field, whose ports need not be read again.
    earlier: Mapping[str, MachineJob] = field(default_factory=dict)
    jobs: dict[str, MachineJob] = field(default_factory=dict)

    def known_ports(self, host: Host, cloud: Surroundings) -> Mapping[str, Port]:
        job = self.earlier.get(host.name)
        return job.live if job and job.field and job.field.surroundings is cloud else {}

    def pending(self, jobs: Sequence[MachineJob]) -> Sequence[tuple[Outcome, Collection[Removal]]]:
        return ()

    def before_writes(self, jobs: Sequence[MachineJob], budget: RemovalBudget) -> None:
        self.jobs = {job.host.name: job for job in jobs}

    def after_writes(self, jobs: Sequence[MachineJob], budget: RemovalBudget) -> Collection[MachineJob]:
        return ()

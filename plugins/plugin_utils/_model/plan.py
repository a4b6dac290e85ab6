"""The plan: the steps that would bring the fleet to what its sources want, and what was found on the way."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from .concerns import Concern
from .entries import Entry, PortList
from .findings import Finding
from .machine import MachineKey
from .resources import Port
from .sites import CloudId
from .steps import Removal, ReservationStep, Step
from .vips import Vip

#: By key, the sources that want an entry.
Owners = Mapping[str, tuple[str, ...]]
Removals = Mapping[Concern, frozenset[Removal]]


@dataclass(frozen=True)
class PortState:
    """One list of one port, as the steps leave it."""

    port_list: PortList
    port: Port
    entries: tuple[Entry, ...]
    owners_before: Owners = field(default_factory=dict)
    owners: Owners = field(default_factory=dict)


@dataclass(frozen=True)
class PortWrite:
    """One request that replaces a port's list."""

    port: Port
    before: tuple[Entry, ...]
    add: tuple[Entry, ...] = ()
    remove: tuple[Entry, ...] = ()

    @property
    def after(self) -> tuple[Entry, ...]:
        return (*(entry for entry in self.before if entry not in self.remove), *self.add)


@dataclass(frozen=True)
class MachinePlan:
    """The plan for one concern of one machine. Pairs and VIPs share one, because they write the same list."""

    steps: tuple[Step, ...] = ()
    findings: tuple[Finding, ...] = ()
    #: Why the machine is passed over, or what it is waiting for.
    skipped: str = ""
    ports: tuple[PortState, ...] = ()
    #: The cloud in which its steps are carried out.
    cloud: CloudId | None = None

    # How the steps for a list are carried out: store `record_ahead`, write the ports, then store `record_after`.
    #: In the order in which they must be sent.
    writes: tuple[PortWrite, ...] = ()
    record_stored: str | None = None
    record_ahead: str | None = None
    record_after: str | None = None


@dataclass(frozen=True)
class ClusterPlan:
    """The plan for what belongs to a cluster and to none of its machines."""

    namespace: str
    name: str
    #: The targets on which its changes can be shown: the one for the whole cluster, or else its machines.
    targets: tuple[str, ...] = ()
    #: False if the cluster has no VIPs, or if they were not read.
    has_vips: bool = False
    #: As they were found.
    vips: tuple[Vip, ...] = ()
    steps: tuple[ReservationStep, ...] = ()
    #: By the name of each target that stands for the cluster, the findings about VIPs that concern that target.
    findings: Mapping[str, tuple[Finding, ...]] = field(default_factory=dict)
    #: By network id, the cloud to which that network's steps go.
    clouds: Mapping[str, CloudId] = field(default_factory=dict)
    #: The URL of Neutron and the id of each of its networks. An id alone proves nothing: any cloud can answer with it.
    networks: frozenset[tuple[str, str]] = frozenset()
    #: Its machines that were created after the inventory was read.
    newer_machines: tuple[MachineKey, ...] = ()

    def with_findings(self, more: Iterable[Finding]) -> ClusterPlan:
        more = tuple(more)
        told = self.findings or dict.fromkeys(self.targets, ())
        return replace(self, findings={name: (*own, *more) for name, own in told.items()}) if more else self


@dataclass(frozen=True)
class Plan:
    #: By target name and concern. The plan that pairs and VIPs share stands under `address_pairs`.
    machines: Mapping[str, Mapping[Concern, MachinePlan]]
    #: One for each of the request's clusters, in the same order.
    clusters: tuple[ClusterPlan, ...] = ()
    #: What counts for capo_max_removals, the removals of the play's other batches included.
    removals: Removals = field(default_factory=dict)
    #: The concerns that have no steps because they are over that bound.
    stopped: frozenset[Concern] = frozenset()
    #: By target name, what is to be told about that.
    findings_of_stop: Mapping[str, tuple[Finding, ...]] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        own = (step for parts in self.machines.values() for part in parts.values() for step in part.steps)
        return [*(step for cluster in self.clusters for step in cluster.steps), *own]

"""Running every role in check mode, and keeping what their plans saw."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from .._floating_ips import plan as floating_ip_plan
from .._floating_ips.run import reconcile_floating_ips
from .._groups.field import SecurityGroups
from .._pairs.field import AddressPairs
from .._plan.field import Settings
from .._provider_id import plan as provider_id_plan
from .._provider_id.run import reconcile_provider_ids
from .._run.connections import Connections
from .._run.fleet import FleetRun
from .._run.hosts import Host
from .._run.machine import MachineJob
from .._run.outcome import Outcome
from .._run.witness import Witness
from .._vips.part import Target
from .._vips.run import VipResult, VipRun, sparing_vips


@dataclass
class Work:
    """What each role would be given. A host whose variables are wrong for one role is missing from that one."""

    pairs: list[Target] = field(default_factory=list)
    vips: list[Target] = field(default_factory=list)
    groups: list[tuple[Host, Settings]] = field(default_factory=list)
    provider_ids: list[tuple[Host, provider_id_plan.Settings]] = field(default_factory=list)
    floating_ips: list[tuple[Host, floating_ip_plan.Settings]] = field(default_factory=list)
    #: Deleting Clusters that have no machine left.
    hostless: list[Target] = field(default_factory=list)


@dataclass(frozen=True)
class Plans:
    #: Each role's noun and its outcomes by host, in the order in which the roles run.
    outcomes: list[tuple[str, dict[str, Outcome]]]
    #: By host, where a plan could be made.
    pair_jobs: dict[str, MachineJob]
    group_jobs: dict[str, MachineJob]
    vips: VipResult
    hostless: VipResult


def make_plans(work: Work, connections: Connections, concurrency: int, progress: Callable[[int], None]) -> Plans:
    # No bound on removals: it would hide the very changes that are to be shown.
    pairs = Witness()
    pair_outcomes = FleetRun(AddressPairs, connections, True, concurrency, None, progress, pairs).reconcile(
        sparing_vips(connections, work.pairs)
    )
    vips = VipRun(connections, True, concurrency, earlier=lambda _names: pairs.jobs).reconcile(work.vips)
    groups = Witness(earlier=pairs.jobs)
    group_outcomes = FleetRun(SecurityGroups, connections, True, concurrency, None, progress, groups).reconcile(
        work.groups
    )
    outcomes = [
        (AddressPairs.noun, pair_outcomes),
        (AddressPairs.noun, vips.outcomes),
        (SecurityGroups.noun, group_outcomes),
        (
            "providerID",
            reconcile_provider_ids(work.provider_ids, connections, check_mode=True, concurrency=concurrency),
        ),
        (
            "floating IP",
            reconcile_floating_ips(work.floating_ips, connections, check_mode=True, concurrency=concurrency),
        ),
    ]
    return Plans(outcomes, pairs.jobs, groups.jobs, vips, VipRun(connections, True).reconcile([], work.hostless))

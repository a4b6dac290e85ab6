"""Planning a cluster's pairs and its reservations together, since each depends on the other."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..._model import sources
from ..._model.concerns import PAIRS, VIPS
from ..._model.data import grouped
from ..._model.entries import PAIR_LIST
from ..._model.findings import CapoError, Finding, finding_for, info, quoted, warning
from ..._model.machine import MachineKey
from ..._model.plan import ClusterPlan, MachinePlan
from ..._model.request import ClusterTargets, Target
from ..._model.resources import Port
from ..._model.snapshot import NotReadError, Snapshot, plan_each
from ..._model.steps import Release, ReservationStep, Reserve
from ..lists.case import reason_to_skip
from ..lookup import namespace_of, plan_or_finding
from ..pairs.plan import plan_pairs
from .cluster import ClusterVips
from .networks import PlannedPorts
from .pairs import recorded_vips
from .reservations import ReservationPlanner, unwanted


@dataclass(frozen=True)
class PairsAndVips:
    cluster: ClusterPlan
    #: By target name.
    machines: Mapping[str, MachinePlan]
    #: What this plan claims on networks that other clusters may share.
    claims: PlannedPorts = field(default_factory=dict)


def plan_pairs_and_vips(
    targets: ClusterTargets, snapshot: Snapshot, others: PlannedPorts | None = None
) -> PairsAndVips:
    vips = ClusterVips(targets, snapshot, others or {})
    shown_on = [each for each in targets.for_vips if each.whole_cluster] or targets.for_vips or targets.targets
    cluster = ClusterPlan(targets.first.key.namespace, targets.first.cluster, tuple(each.name for each in shown_on))
    try:
        cluster = replace(cluster, newer_machines=_newer_machines(vips))
        if vips.in_use:
            return _with_reservations(vips, cluster)
    except NotReadError:
        raise
    except Exception as failure:  # noqa: BLE001 - a fault of ours becomes the finding internal_error
        cluster = replace(cluster, findings=_unread(vips, finding_for(failure)))
    return PairsAndVips(cluster, _plan_machines(vips, ()))


def _with_reservations(vips: ClusterVips, cluster: ClusterPlan) -> PairsAndVips:
    networks, targets = vips.networks, vips.targets.for_vips
    active = any(VIPS in target.active for target in targets)
    add_only = any(target.options.address_pairs_policy == "add_only" for target in targets)

    # The pairs are first planned as if every unwanted reservation went, and again if that turns out to be wrong.
    releasing = {port.id for port in unwanted(networks.our_reservations(vips.cluster), vips.resolutions) if active}
    while True:
        machines = _plan_machines(vips, releasing)
        written = {port.id: port for plan in machines.values() for port in _as_written(plan)}
        planned = ReservationPlanner(
            vips.cluster, vips.resolutions, networks, written, vips.reserved_floating_ips, add_only
        ).plan()
        steps = tuple(each for each in planned if isinstance(each, ReservationStep) and active)
        released = {step.reservation.id for step in steps if isinstance(step, Release)}
        if releasing <= released:
            break
        releasing &= released

    shared = [each for each in planned if isinstance(each, Finding)]
    places = {network_id: (home.service.url, network_id) for network_id, home in networks.homes.items()}
    claimed = [*written.values(), *(step.reservation for step in steps if isinstance(step, Reserve))]
    cluster = replace(
        cluster,
        has_vips=True,
        vips=tuple(vip for resolution in vips.resolutions for vip in resolution.vips),
        steps=steps,
        findings={each.name: (*_findings_for(vips, each), *shared) for each in _standing_for_cluster(vips)},
        clouds={network_id: home.cloud for network_id, home in networks.homes.items()},
        networks=frozenset(places.values()),
    )
    claims = grouped((port for port in claimed if port.network_id in places), lambda port: places[port.network_id])
    return PairsAndVips(cluster, machines, claims)


def _plan_machines(vips: ClusterVips, releasing: Collection[str]) -> dict[str, MachinePlan]:
    snapshot = vips.snapshot

    def plan(target: Target) -> MachinePlan:
        if target.whole_cluster:
            return plan_or_finding(lambda: _plan_whole(vips, target), target, snapshot)
        return plan_or_finding(lambda: plan_pairs(target, snapshot, vips, releasing=releasing), target, snapshot)

    targets = [target for target in vips.targets.targets if target.concerns & {PAIRS, VIPS}]
    return dict(zip((target.name for target in targets), plan_each(plan, targets), strict=True))


def _plan_whole(vips: ClusterVips, target: Target) -> MachinePlan:
    """A target that stands for a cluster has no pairs, but can be skipped."""
    cluster = vips.cluster
    if cluster.frozen and target.vips_absent:
        message = f"Its VIPs are left as they are: {cluster.frozen}."
        return MachinePlan(
            skipped=cluster.frozen, findings=(warning("vip_cluster_skipped", cluster, message, "Lift that first."),)
        )
    return MachinePlan(skipped=cluster.frozen)


def _as_written(plan: MachinePlan) -> Iterator[Port]:
    written = {write.port.id for write in plan.writes}
    for state in (state for state in plan.ports if state.port.id in written):
        yield replace(state.port, lists={PAIR_LIST.attribute: tuple(entry.wire for entry in state.entries)})


def _standing_for_cluster(vips: ClusterVips) -> list[Target]:
    """The targets on which the cluster's findings and changes are shown."""
    targets, machines = vips.targets.for_vips, vips.snapshot[vips.targets.first.namespace].machines
    if whole := [target for target in targets if target.whole_cluster]:
        return whole
    return [each for each in targets if vips.cluster.deleting or not reason_to_skip(machines.get(each.key), each)]


def _findings_for(vips: ClusterVips, target: Target) -> Iterator[Finding]:
    if target.key.bastion:
        return
    resolution, owner, whole = vips.resolution(target), target.options.capo_owner, target.whole_cluster
    yield from (*resolution.requests.failures.values(), *resolution.requests.notes)
    for vip in resolution.vips:
        if whole or not vip.ports or target.key in vip.ports:
            yield from filter(None, (vip.refusal, *vip.remarks))
    if not resolution.requests.declared:
        own = (machine for machine in vips.cluster.machines if whole or machine.key == target.key)
        if any(sources.vip_parts(source)[1] == owner for machine in own for source in recorded_vips(machine)):
            message = f"It is no longer set, so the VIPs that it gave (capo_owner {quoted(owner)}) stay."
            yield info("variable_unset", "variable vips_config", message, "Set it to [] to withdraw them.")


def _unread(vips: ClusterVips, failure: Finding) -> dict[str, tuple[Finding, ...]]:
    try:
        # A cluster that shows no sign of VIPs must not fail for having lost its credential on the way out.
        told = failure if vips.absent or vips.shows_vips else replace(failure, severity="info")
        return {each.name: (told,) for each in _standing_for_cluster(vips) if not each.key.bastion}
    except CapoError:
        return {each.name: (failure,) for each in vips.targets.for_vips}  # Not even the namespace was read.


def _newer_machines(vips: ClusterVips) -> tuple[MachineKey, ...]:
    first = vips.targets.first
    if first.origin is None or not vips.targets.machines:
        return ()
    own = (each for each in namespace_of(first, vips.snapshot).machines.values() if each.cluster == first.cluster)
    return tuple(each.key for each in own if each.writable and each.created > first.origin.newest_machine)

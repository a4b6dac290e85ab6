"""The plan for a machine's address pairs. Its cluster's VIPs are sources like any other."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ..._model.concerns import PAIRS, VIPS
from ..._model.data import grouped
from ..._model.findings import Finding
from ..._model.plan import MachinePlan
from ..._model.request import Target
from ..._model.snapshot import Snapshot
from ..._model.steps import EntryStep
from ..lists.case import NO_WRITES, EarlierWrites, ListCase, case_for, reason_to_skip
from ..lists.machine import plan_list
from ..lookup import machine_of
from ..vips.cluster import ClusterVips
from ..vips.pairs import UNKNOWN_VIPS, reason_to_keep, vip_declarations
from .rules import PairRules


def plan_pairs(
    target: Target,
    snapshot: Snapshot,
    vips: ClusterVips,
    earlier: EarlierWrites = NO_WRITES,
    releasing: Collection[str] = (),
) -> MachinePlan:
    """`releasing` holds the ids of the reservations that the same plan releases."""
    with_vips = VIPS in target.concerns and not target.key.bastion and vips.in_use
    if not (with_vips or PAIRS in target.concerns or target.release):
        return MachinePlan(skipped=reason_to_skip(machine_of(target, snapshot), target))
    # The cluster's networks come first, because their ports include the machine's own.
    unread = vips.failure if with_vips else None
    case = case_for(PairRules, target, snapshot, earlier)
    if isinstance(case, MachinePlan):
        return case
    if target.release:
        return plan_list(case)

    if unread:
        case = replace(case, declarations=[*case.declarations, UNKNOWN_VIPS])
    elif with_vips:
        said = vip_declarations(case.machine, vips.resolution(target))
        trace = VIPS not in target.active or vips.needs_trace(releasing)
        case = replace(case, declarations=[*case.declarations, *said], keep_vip_trace=trace)

    # A CIDR that no source wants may be all that lets a VIP pass. Keeping one entry can take another's slot.
    reasons: dict[tuple[str, str], Finding] = {}
    while more := _needed_by_vips(plan := plan_list(case), case, vips, releasing):
        reasons |= more
        keep = grouped(reasons, lambda place: place[0])
        case = replace(case, keep={port_id: frozenset(key for _id, key in own) for port_id, own in keep.items()})
    return replace(plan, findings=(*plan.findings, *reasons.values())) if reasons else plan


def _needed_by_vips(
    plan: MachinePlan, case: ListCase, vips: ClusterVips, releasing: Collection[str]
) -> dict[tuple[str, str], Finding]:
    """By port id and key, why an entry that the plan removes must stay. Only a removal has the VIPs read for this."""
    removals = [step for step in plan.steps if isinstance(step, EntryStep) and step.action == "remove"]
    if not removals or case.machine.key.bastion or not vips.is_declared(case.target):
        return {}
    resolution = vips.failure or vips.resolution(case.target)
    remaining = {state.port.id: [entry.key for entry in state.entries] for state in plan.ports}
    return {
        (step.port.id, step.entry.key): reason
        for step in removals
        if (reason := reason_to_keep(case.machine, step, remaining[step.port.id], resolution, releasing))
    }

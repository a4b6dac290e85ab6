"""Planning one list on all of a machine's ports."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._model import record, sources
from ..._model.findings import Finding, error, info, warning
from ..._model.plan import MachinePlan, Owners, PortState
from ..._model.record import Record
from ..._parsing.syntax import is_unset
from ..attachment import attached_elsewhere, detached
from . import declarations
from .case import ListCase
from .copies import stale_copies
from .order import in_write_order
from .port import PortCase, PortPlan, plan_port
from .records import record_steps, without_concerns
from .steps import entry_steps
from .wanted import Wanted, place_declarations


def plan_list(case: ListCase) -> MachinePlan:
    wanted = place_declarations(case)
    if case.target.release:
        return _plan_removal(case, wanted)

    machine, stored = case.machine, wanted.stored
    plans = _plan_ports(wanted.cases, case)
    findings = [*_about_sources(case, wanted), *_about_machine(case, wanted, plans)]
    findings += (finding for plan in plans for finding in plan.findings)
    if wanted.record_problem or not case.active:
        return _assembled(case, [replace(plan, adopt=()) for plan in plans], findings, stored, stored, stored)

    # A port that the machine no longer has leaves the record; one that was only not seen does not.
    own = {port.id for port in machine.ports}
    kept = {key: entry for key, entry in stored.items() if key in own or len(own) < machine.port_count}
    vips = record.part(stored, sources.is_vip) if case.keep_vip_trace else {}
    traces = {port_id: (*entry.wanted, *entry.withdrawn) for port_id, entry in vips.items()}
    ahead = {plan.port.id: plan.record_ahead.naming(traces.get(plan.port.id, ())) for plan in plans}
    after = {plan.port.id: plan.record_after.naming(traces.get(plan.port.id, ())) for plan in plans}
    return _assembled(case, plans, findings, stored, kept | ahead, kept | after)


def _plan_ports(cases: Sequence[PortCase], whole: ListCase) -> list[PortPlan]:
    plans = [_plan_if_attached_here(case, whole) for case in cases]
    # An entry that moves to another port stays where it is until that port takes it.
    unplaced = frozenset[str]().union(*(plan.unplaced for plan in plans))
    if any(entry.key in unplaced for plan in plans for entry in plan.remove):
        return _plan_ports([replace(case, keep=case.keep | unplaced) for case in cases], whole)
    if not any(plan.refused for plan in plans):
        return plans
    # A refused entry may be the mistyped successor of one that looks withdrawn.
    return [
        _plan_if_attached_here(replace(case, may_remove=False), whole) if plan.remove else plan
        for case, plan in zip(cases, plans, strict=True)
    ]


def _plan_if_attached_here(case: PortCase, whole: ListCase) -> PortPlan:
    plan = plan_port(case, whole.rules)
    finding = attached_elsewhere(whole.machine, case.port, blocks_write=plan.writes)
    if finding is None:
        return plan
    untouched = PortPlan(case.port, plan.before, record_ahead=case.record, record_after=case.record)
    return replace(untouched, findings=(finding,), refused=True)


def _plan_removal(case: ListCase, wanted: Wanted) -> MachinePlan:
    """For `release_mode: remove`. The record goes last, and stays while anything in it could not be taken off."""
    port_list, stored = case.rules.port_list, wanted.stored
    plans = _plan_ports([_withdrawing(each) for each in wanted.cases], case)
    finished = wanted.certain and not case.earlier.failed_ports and not any(plan.refused for plan in plans)
    findings = [*_about_sources(case, wanted), *(each for plan in plans if plan.refused for each in plan.findings)]

    def remaining(owners: Owners) -> Owners:
        return {
            key: tuple(name for name in names if port_list.concern_of(name) not in case.active)
            for key, names in owners.items()
        }

    plans = [replace(plan, adopt=(), owners=remaining(plan.owners_before)) for plan in plans]
    left = without_concerns(port_list, stored, case.active) if finished else stored
    return _assembled(case, plans, findings, stored, stored, left)


def _withdrawing(case: PortCase) -> PortCase:
    """Every source but CAPO's specs withdraws. The specs keep all that they want or ever gave."""
    parts = ({sources.SPEC: case.implied}, case.record.wanted, case.record.withdrawn, case.declared)
    kept = frozenset(key for part in parts for source, keys in part.items() if sources.is_spec(source) for key in keys)
    declared = {**dict.fromkeys(case.record.wanted, frozenset[str]()), sources.SPEC: kept}
    return replace(case, declared=declared, policy="sync", may_add=False)


def _assembled(
    case: ListCase, plans: list[PortPlan], findings: list[Finding], stored: Record, ahead: Record, after: Record
) -> MachinePlan:
    port_list = case.rules.port_list
    recording = record_steps(port_list, case.machine, stored, after, case.active)
    return MachinePlan(
        steps=(
            *(step for plan in plans for step in entry_steps(plan, port_list, str(case.machine.key), case.active)),
            *recording,
        ),
        findings=tuple(findings),
        ports=tuple(
            PortState(
                port_list, plan.port, plan.after, plan.owners_before, plan.owners if recording else plan.owners_before
            )
            for plan in plans
        ),
        cloud=case.rules.neutron.cloud,
        writes=tuple(in_write_order(plans, case.rules)),
        record_stored=record.encode(stored),
        record_ahead=record.encode(ahead),
        record_after=record.encode(after),
    )


def _about_sources(case: ListCase, wanted: Wanted) -> Iterator[Finding]:
    machine, port_list = case.machine, case.rules.port_list
    if wanted.record_problem:
        yield wanted.record_problem
    for each in wanted.declarations:
        if each.finding and port_list.concern_of(each.source) in case.target.concerns:
            yield each.finding
    for port in machine.ports:
        if port.index not in case.ports:
            yield (error if machine.state == "ready" else warning)(
                "port_missing",
                machine.key,
                f"Neutron does not show its port {port.id}, so nothing is removed from its other ports.",
                "Check that the credential is for the machine's project and region. "
                "If the port is gone, replace the machine.",
            )


def _about_machine(case: ListCase, wanted: Wanted, plans: list[PortPlan]) -> Iterator[Finding]:
    machine, rules, owner = case.machine, case.rules, case.target.options.capo_owner
    yield from filter(None, (detached(machine, port) for port in case.ports.values()))
    yield from declarations.unknown_annotations(machine)
    yield from stale_copies(rules.port_list, machine)
    yield from rules.remarks(machine, [owners for plan in plans for owners in plan.owners.values()])
    if rules.port_list.concern not in case.target.concerns:
        yield from _kept_for_declarations(wanted, plans)
    elif is_unset(rules.extra) and any(sources.variable(owner) in each.wanted for each in wanted.stored.values()):
        yield declarations.variable_unset(rules.port_list, owner)


def _kept_for_declarations(wanted: Wanted, plans: list[PortPlan]) -> Iterator[Finding]:
    """In a run on VIPs alone: a VIP may just have moved to a declaration of pairs, possibly with a typo."""
    failed = any(each.failed and not sources.is_vip(each.source) for each in wanted.declarations)
    for case, plan in zip(wanted.cases, plans, strict=True):
        declared = {key for keys in case.declared.values() for key in keys}
        staying = {
            key for source, keys in plan.record_after.withdrawn.items() if sources.is_vip(source) for key in keys
        }
        for key in sorted(staying if failed else staying & declared):
            cause = "it is now declared as a pair" if key in declared else "a declaration of pairs cannot be read"
            yield info(
                "pair_kept", plan.port, f"{key} is no longer a VIP, but stays: {cause}.", "Run the role address_pairs."
            )

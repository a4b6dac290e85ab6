"""Plans for uninstalling: dropping a machine's record, with or without what it holds.

VIPs have a role of their own, and each role gives up only its own part of the record.
"""

from __future__ import annotations

from dataclasses import replace

from .._model import record, sources
from .._model.machine import Machine
from .field import AnyField
from .machine import MachinePlan, Situation, plan_ports, read, stored_record
from .port import PortCase, PortPlan


def plan_forgetting(of: type[AnyField], machine: Machine, *, for_vips: bool = False) -> MachinePlan:
    stored, problem = stored_record(of, machine)
    left = record.encode(record.part(stored, lambda source: sources.is_vip(source) != for_vips))
    findings = (problem,) if problem else ()
    return MachinePlan(findings=findings, stored=record.encode(stored), record_ahead=left, record_after=left)


def plan_removal(of: AnyField, situation: Situation) -> MachinePlan:
    reading = read(of, situation)
    rules = of.rules(situation.settings, situation.neighbours)
    plans = plan_ports([_withdrawing(case) for case in reading.cases], rules, situation.machine)
    stored = record.encode(reading.stored)
    # The record goes last, and stays while anything that it holds could not be taken off.
    finished = reading.certain and not situation.failed_ports and not any(plan.refused for plan in plans)
    return MachinePlan(
        ports=tuple(
            replace(plan, adopt=(), owners=_vip_owners(plan) if finished else plan.owners_before) for plan in plans
        ),
        findings=(*reading.findings, *(finding for plan in plans if plan.refused for finding in plan.findings)),
        stored=stored,
        record_ahead=stored,
        record_after=record.encode(record.part(reading.stored, sources.is_vip)) if finished else stored,
    )


def _vip_owners(plan: PortPlan) -> dict[str, tuple[str, ...]]:
    return {key: vips for key, names in plan.owners_before.items() if (vips := tuple(filter(sources.is_vip, names)))}


def _withdrawing(case: PortCase) -> PortCase:
    """Every source but CAPO's specs and the VIPs withdraws. The specs keep all that they want or ever gave."""
    parts = ({sources.SPEC: case.implied}, case.record.wanted, case.record.withdrawn, case.declared)
    kept = frozenset(key for part in parts for source, keys in part.items() if sources.is_spec(source) for key in keys)
    withdrawing = [source for source in case.record.wanted if not sources.is_vip(source)]
    declared = {**dict.fromkeys(withdrawing, frozenset[str]()), sources.SPEC: kept}
    return replace(case, declared=declared, policy="sync", may_add=False)

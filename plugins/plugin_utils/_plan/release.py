"""Plans for uninstalling: dropping a machine's record, with or without what it holds."""

from __future__ import annotations

from dataclasses import replace

from .._fleet.records import Machine
from . import record, sources
from .field import AnyField
from .machine import MachinePlan, Situation, plan_ports, read, stored_record
from .port import PortCase


def plan_forgetting(of: type[AnyField], machine: Machine) -> MachinePlan:
    stored, problem = stored_record(of, machine)
    return MachinePlan(findings=(problem,) if problem else (), stored=record.encode(stored))


def plan_removal(of: AnyField, situation: Situation) -> MachinePlan:
    reading = read(of, situation)
    rules = of.rules(situation.settings, situation.neighbours)
    plans = plan_ports([_withdrawing(case) for case in reading.cases], rules, situation.machine)
    stored = record.encode(reading.stored)
    # The record goes last, and stays while anything that it holds could not be taken off.
    finished = reading.certain and not any(plan.refused for plan in plans)
    return MachinePlan(
        ports=tuple(replace(plan, adopt=(), owners={} if finished else plan.owners_before) for plan in plans),
        findings=(*reading.findings, *(finding for plan in plans if plan.refused for finding in plan.findings)),
        stored=stored,
        record_ahead=stored,
        record_after=None if finished else stored,
    )


def _withdrawing(case: PortCase) -> PortCase:
    """Every source but CAPO's specs withdraws. The specs keep all that they want or ever gave."""
    parts = ({sources.SPEC: case.implied}, case.record.wanted, case.record.withdrawn, case.declared)
    kept = frozenset(key for part in parts for source, keys in part.items() if sources.is_spec(source) for key in keys)
    declared = {**dict.fromkeys(case.record.wanted, frozenset[str]()), sources.SPEC: kept}
    return replace(case, declared=declared, policy="sync", may_add=False)

"""Planning one field on all of a machine's ports. Check mode, the diff and the writes all come from this plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._model import kinds, record, sources
from .._model.findings import Finding, error, info, warning
from .._model.machine import Machine
from .._model.record import BySource, PortRecord, Record, RecordEdit
from .._model.resources import Port
from .._parsing.syntax import DeclarationError, is_unset
from . import declarations
from .attachment import attached_elsewhere, detached
from .copies import stale_copies
from .field import AnyField, Declaration, Neighbours, Placement, Settings
from .placement import place
from .port import PortCase, PortPlan, plan_port
from .rules import Rules

_NONE: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Situation:
    """Everything that a machine's plan depends on."""

    machine: Machine
    #: Ports by id, as Neutron has them.
    live: Mapping[str, Port]
    settings: Settings
    neighbours: Neighbours
    #: By port id, what this run has added. It is ours even if a rival run has trimmed it from the record since.
    added: Mapping[str, BySource] = field(default_factory=dict)
    #: The ids of ports on which a write has failed in this run. They get no other.
    failed_ports: frozenset[str] = frozenset()
    #: By port id, what this run recorded for a write that Neutron then refused. Left in the record, an entry from a
    #: variable would be asked for in every later run, even with the variable no longer set.
    refused_edits: Mapping[str, RecordEdit] = field(default_factory=dict)

    @property
    def ports(self) -> dict[int, Port]:
        return {port.index: self.live[port.id] for port in self.machine.ports if port.id in self.live}


@dataclass(frozen=True)
class MachinePlan:
    ports: tuple[PortPlan, ...] = ()
    findings: tuple[Finding, ...] = ()
    #: The record's text as it is stored, as it must be before any port is written, and as it should end.
    stored: str | None = None
    record_ahead: str | None = None
    record_after: str | None = None

    @property
    def changes(self) -> bool:
        return self.stored != self.record_after or any(plan.writes for plan in self.ports)

    @property
    def removals(self) -> list[tuple[str, str]]:
        """The port's id and the label of each entry that is removed."""
        return [(plan.port.id, entry.label) for plan in self.ports for entry in plan.remove]


@dataclass(frozen=True)
class Reading:
    """What the sources and the record say, tied to the ports."""

    cases: list[PortCase]
    stored: Record
    findings: list[Finding]
    recordable: bool
    #: Nothing failed to be read. What could not be read is unknown, and the unknown may want any entry.
    certain: bool


def plan_machine(of: AnyField, situation: Situation) -> MachinePlan:
    machine, settings = situation.machine, situation.settings
    reading = read(of, situation)
    plans, reasons = _plan_sparing(of, situation, reading.cases)
    findings = (
        *reading.findings,
        *reasons,
        *filter(None, (detached(machine, port) for port in situation.ports.values())),
        *declarations.unknown_annotations(machine),
        *stale_copies(type(of), machine),
        *_unset_variable(of, reading.stored, settings),
        *of.remarks(machine, [owners for plan in plans for owners in plan.owners.values()]),
        *(finding for plan in plans for finding in plan.findings),
    )
    if not reading.recordable:
        return MachinePlan(tuple(replace(plan, adopt=(), owners=plan.owners_before) for plan in plans), findings)

    # A port that the machine no longer has leaves the record; one that was only not seen does not.
    own = {port.id for port in machine.ports}
    kept = {key: entry for key, entry in reading.stored.items() if key in own or len(own) < machine.port_count}
    # With VIPs off, only the record leads to their reservations, and only their own role knows when those are gone.
    traced = not settings.for_vips or (settings.vips is not None and settings.vips.holds_record)
    vips = record.part(reading.stored, sources.is_vip) if traced else {}
    traces = {port_id: (*entry.wanted, *entry.withdrawn) for port_id, entry in vips.items()}
    ahead = {plan.port.id: plan.record_ahead.naming(traces.get(plan.port.id, ())) for plan in plans}
    after = {plan.port.id: plan.record_after.naming(traces.get(plan.port.id, ())) for plan in plans}
    return MachinePlan(
        ports=plans,
        findings=findings,
        stored=record.encode(reading.stored),
        record_ahead=record.encode(kept | ahead),
        record_after=record.encode(kept | after),
    )


def read(of: AnyField, situation: Situation) -> Reading:
    machine, ports = situation.machine, situation.ports
    stored, record_problem = stored_record(type(of), machine)
    placements, said = _placed(of, declarations.collect(type(of), machine, situation.settings), situation)
    certain = not record_problem and len(ports) == machine.port_count and not any(each.failed for each in said)

    for_vips = situation.settings.for_vips

    cases = []
    for index, port in ports.items():
        kept = _port_record(stored, port.id, situation)
        declared = dict.fromkeys(() if for_vips else _deleted_annotations(machine, kept, said), _NONE)
        declared |= {source: placement.get(port.id, _NONE) for source, placement in placements.items()}
        implied = of.implied(machine, index, port, declared.get(sources.SPEC))
        if record_problem:
            implied &= declared.get(sources.SPEC, _NONE)  # The record may say that one of them was dropped.
        writable = port.id not in situation.failed_ports
        case = PortCase(port, declared, situation.settings.policy, kept, implied, may_remove=certain, writable=writable)
        if for_vips:
            cases.append(replace(case, for_vips=True, queue=_queue(of, said, port)))
        else:
            cases.append(replace(case, spec_entries=of.spec_entries(machine, index, port)))

    findings = [record_problem, *(each.finding for each in said), *_missing_ports(situation)]
    return Reading(cases, stored, [finding for finding in findings if finding], not record_problem, certain)


def plan_ports(cases: Sequence[PortCase], rules: Rules, machine: Machine) -> tuple[PortPlan, ...]:
    plans = tuple(_plan_if_attached_here(case, rules, machine) for case in cases)
    # An entry that moves to another port stays where it is until that port takes it.
    unplaced = _NONE.union(*(plan.unplaced for plan in plans))
    if any(entry.key in unplaced for plan in plans for entry in plan.remove):
        return plan_ports([replace(case, keep=case.keep | unplaced) for case in cases], rules, machine)
    if not any(plan.refused for plan in plans):
        return plans
    # A refused entry may be the mistyped successor of one that looks withdrawn.
    return tuple(
        _plan_if_attached_here(replace(case, may_remove=False), rules, machine) if plan.remove else plan
        for case, plan in zip(cases, plans, strict=True)
    )


def stored_record(of: type[AnyField], machine: Machine) -> tuple[Record, Finding | None]:
    """The record, or an empty one and the reason why the stored text must be left alone."""
    holder = next((holder for holder in machine.holders if of.record_annotation in holder.annotations), None)
    if holder is None:
        return {}, None
    subject = f"{holder.ref}, annotation {of.record_annotation}"
    effect = "It is left as it is, and nothing is removed from this machine."
    try:
        return record.decode(holder.annotations[of.record_annotation], of.is_key), None
    except record.NewerRecordError as cause:
        message = f"A later release wrote this record: {cause}. {effect}"
        return {}, error("record_newer", subject, message, "Upgrade the collection.")
    except record.UnreadableRecordError as cause:
        remedy = "Restore the annotation, or delete it: what is declared is then adopted again."
        return {}, error("record_unreadable", subject, f"This record cannot be read: {cause}. {effect}", remedy)


def _port_record(stored: Record, port_id: str, situation: Situation) -> PortRecord:
    current = stored.get(port_id, PortRecord())
    edit = situation.refused_edits.get(port_id)
    return (edit.undone(current) if edit else current).also_owning(situation.added.get(port_id, {}))


def _plan_sparing(
    of: AnyField, situation: Situation, cases: Sequence[PortCase]
) -> tuple[tuple[PortPlan, ...], list[Finding]]:
    """Plans that spare what the other role is yet to record, and what a VIP still passes by; and why they do."""
    rules = of.rules(situation.settings, situation.neighbours)
    reasons: list[Finding] = []
    while True:
        plans = plan_ports(cases, rules, situation.machine)
        needed = [_needed(of, situation, plan) if plan.remove else {} for plan in plans]
        if not any(needed):
            return plans, reasons
        reasons += [reason for by_key in needed for reason in by_key.values()]
        cases = [replace(case, keep=case.keep.union(keys)) for case, keys in zip(cases, needed, strict=True)]


def _needed(of: AnyField, situation: Situation, plan: PortPlan) -> dict[str, Finding]:
    settings = situation.settings
    if settings.vips is None or settings.release:
        return {}
    remaining = frozenset(entry.key for entry in plan.after)
    declared = _declared_reason(of, situation, plan.port) if settings.for_vips else lambda _key: None
    return {
        key: reason
        for key in (entry.key for entry in plan.remove)
        if (reason := declared(key) or settings.vips.reason_to_keep(situation.machine, plan.port, key, remaining))
    }


def _declared_reason(of: AnyField, situation: Situation, port: Port) -> Callable[[str], Finding | None]:
    """A VIP may just have moved to a declaration, possibly with a typo."""
    reading = read(of, replace(situation, settings=replace(situation.settings, for_vips=False)))
    declared = {
        key for case in reading.cases if case.port.id == port.id for keys in case.declared.values() for key in keys
    }

    def reason(key: str) -> Finding | None:
        if key not in declared and reading.certain:
            return None
        cause = "it is now declared as a pair" if key in declared else "a declaration of pairs cannot be read"
        return info("pair_kept", port, f"{key} is no longer a VIP, but stays: {cause}.", "Run the role address_pairs.")

    return reason


def _queue(of: AnyField, said: list[Declaration], port: Port) -> dict[str, int]:
    keys = dict.fromkeys(key for each in said for item in each.items or () for key in of.keys(item, port))
    return {key: place for place, key in enumerate(keys)}


def _placed(
    of: AnyField, said: list[Declaration], situation: Situation
) -> tuple[dict[str, Placement], list[Declaration]]:
    """The placement of each source that has one, and the declarations, with those that have none marked as failed."""
    placements, judged = {}, []
    for declaration in said:
        try:
            if declaration.items is not None:
                placements[declaration.source] = place(
                    of, declaration.items, situation.ports, situation.machine.port_count
                )
            judged.append(declaration)
        except DeclarationError as problem:
            judged.append(declarations.invalid(declaration.source, declaration.subject, problem))
    return placements, judged


def _deleted_annotations(machine: Machine, kept: PortRecord, said: list[Declaration]) -> Iterator[str]:
    """Recorded annotations that are gone from an object that was read. They withdraw."""
    unread = {ref.kind.name for ref in (*machine.missing_parents, *machine.unread_parents)}
    if machine.template and machine.template.spec is None:
        unread.add(kinds.TEMPLATE.name)
    for source in kept.wanted.keys() - {declaration.source for declaration in said}:
        if sources.annotated_kind(source) not in (None, *unread):
            yield source


def _plan_if_attached_here(case: PortCase, rules: Rules, machine: Machine) -> PortPlan:
    plan = plan_port(case, rules)
    port = case.port
    finding = attached_elsewhere(machine, port, blocks_write=plan.writes)
    if finding is None:
        return plan
    untouched = PortPlan(port, plan.before, record_ahead=case.record, record_after=case.record)
    return replace(untouched, findings=(finding,), refused=True)


def _missing_ports(situation: Situation) -> Iterator[Finding]:
    machine = situation.machine
    for port in machine.ports:
        if port.id not in situation.live:
            yield (error if machine.state == "ready" else warning)(
                "port_missing",
                machine.key,
                f"Neutron does not show its port {port.id}, so nothing is removed from its other ports.",
                "Check that the credential is for the machine's project and region. "
                "If the port is gone, replace the machine.",
            )


def _unset_variable(of: AnyField, stored: Record, settings: Settings) -> Iterator[Finding]:
    if settings.for_vips or not is_unset(settings.extra):
        return
    if any(sources.variable(settings.owner) in entry.wanted for entry in stored.values()):
        yield declarations.variable_unset(type(of), settings)

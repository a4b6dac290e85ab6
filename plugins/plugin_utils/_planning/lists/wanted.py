"""Tying what the sources and the record say to a machine's ports."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..._model import facts, kinds, sources
from ..._model.findings import Finding
from ..._model.machine import Machine
from ..._model.record import PortRecord, Record
from ..._model.resources import Port
from ..._parsing.syntax import DeclarationError
from . import declarations
from .case import EarlierWrites, ListCase
from .declarations import Declaration
from .placement import Placement, place
from .port import PortCase
from .records import stored_record
from .rules import ListRules

_NONE: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Wanted:
    cases: list[PortCase]
    #: The declarations, with those that fit no port marked as failed.
    declarations: list[Declaration]
    stored: Record
    #: Why the record must be left alone.
    record_problem: Finding | None
    #: Nothing failed to be read. What could not be read is unknown, and the unknown may want any entry.
    certain: bool


def place_declarations(case: ListCase) -> Wanted:
    machine, rules = case.machine, case.rules
    stored, record_problem = stored_record(rules.port_list, machine)
    items = [item for each in case.declarations for item in each.items or ()]
    recorded = {key for entry in stored.values() for keys in entry.wanted.values() for key in keys}
    needed = rules.facts_for(list(case.ports.values()), items, recorded)
    rules.neutron.snapshot.require([facts.NeutronItself(rules.neutron.cloud), *needed])

    placements, said = _placed(case)
    certain = not record_problem and len(case.ports) == machine.port_count and not any(each.failed for each in said)
    cases = []
    for index, port in case.ports.items():
        kept = _port_record(stored, port.id, case.earlier)
        declared = dict.fromkeys(_deleted_annotations(machine, kept, said), _NONE)
        declared |= {source: placement.get(port.id, _NONE) for source, placement in placements.items()}
        implied = rules.implied(machine, index, port, declared.get(sources.SPEC))
        if record_problem:
            implied &= declared.get(sources.SPEC, _NONE)  # The record may say that one of them was dropped.
        port_case = PortCase(
            port=port,
            declared=declared,
            policy=rules.policy,
            record=kept,
            implied=implied,
            spec_entries=rules.spec_entries(machine, index, port),
            may_remove=certain,
            active=case.active,
            queue=_queue(rules, said, port),
            keep=case.keep.get(port.id, _NONE),
            writable=bool(case.active) and port.id not in case.earlier.failed_ports,
        )
        cases.append(port_case)
    return Wanted(cases, said, stored, record_problem, certain)


def _placed(case: ListCase) -> tuple[dict[str, Placement], list[Declaration]]:
    placements, said = {}, []
    for each in case.declarations:
        try:
            if each.items is not None:
                placements[each.source] = place(case.rules, each.items, case.ports, case.machine.port_count)
            said.append(each)
        except DeclarationError as problem:
            said.append(declarations.invalid(each.source, each.subject, problem))
    return placements, said


def _port_record(stored: Record, port_id: str, earlier: EarlierWrites) -> PortRecord:
    current = stored.get(port_id, PortRecord())
    edit = earlier.refused_edits.get(port_id)
    return (edit.undone(current) if edit else current).also_owning(earlier.added.get(port_id, {}))


def _deleted_annotations(machine: Machine, kept: PortRecord, said: list[Declaration]) -> Iterator[str]:
    """Recorded annotations that are gone from an object that was read. They withdraw."""
    unread = {ref.kind.name for ref in (*machine.missing_parents, *machine.unread_parents)}
    if machine.template and machine.template.spec is None:
        unread.add(kinds.TEMPLATE.name)
    for source in kept.wanted.keys() - {declaration.source for declaration in said}:
        if sources.annotated_kind(source) not in (None, *unread):
            yield source


def _queue(rules: ListRules, said: list[Declaration], port: Port) -> dict[str, int]:
    """A VIP source lists its items in the order in which they get slots. The order of other sources means nothing."""
    items = (item for each in said if sources.is_vip(each.source) for item in each.items or ())
    keys = dict.fromkeys(key for item in items for key in rules.keys(item, port))
    return {key: place for place, key in enumerate(keys)}

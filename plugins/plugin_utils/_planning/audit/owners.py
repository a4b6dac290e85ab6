"""Who wants each entry on a machine's ports, and how to take over those that nobody does."""

from __future__ import annotations

import itertools
import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._model import sources
from ..._model.audit import EntryState, PortListing
from ..._model.data import Json
from ..._model.entries import GROUP_LIST, PAIR_LIST, PortList
from ..._model.findings import Finding, info, some_of
from ..._model.machine import Machine
from ..._model.resources import Port
from ..._parsing.pairs import parse_pairs
from ..._parsing.syntax import DeclarationError
from ..lists.case import ListCase
from ..lists.port import PortCase
from ..lists.rules import Ownership
from ..lists.wanted import place_declarations

_SUFFIX = "adopted"


def with_owners(
    case: ListCase, listings: Sequence[PortListing], *, vips_known: bool
) -> tuple[list[PortListing], list[Finding]]:
    """The listings, completed with what the plan did not ask; and the findings about entries without a source."""
    rules, machine, reading = case.rules, case.machine, place_declarations(case)
    port_cases = {each.port.id: each for each in reading.cases}
    completed: list[PortListing] = []
    findings: list[Finding] = []
    unowned: list[tuple[Port, EntryState]] = []
    for listing in listings:
        port, wanted, entries = listing.port, _wanted(port_cases[listing.port.id]), list(listing.entries)
        # The plan for another server's port names no source.
        certain = reading.certain and vips_known and port.device_id in ("", machine.server_id)
        for index, entry in enumerate(entries):
            if entry.sources or entry.state == "removed":
                continue
            ownership = rules.ownership(port, entry.key)
            if ownership is Ownership.CONTROLLER:
                entries[index] = replace(entry, undeclared_owner="controller")
            elif entry.key in wanted:
                entries[index] = replace(entry, sources=wanted[entry.key])
            elif ownership is Ownership.NONE:
                refusal = rules.refusal(port, entry.key)
                findings += _harm(refusal, port, entry.key)
                entries[index] = replace(entry, undeclared_owner="nobody" if certain else "unknown")
                if certain and refusal is None and _worth_taking_over(case, port, entry.key):
                    unowned.append((port, entry))
        lacking = sorted(wanted.keys() - {entry.key for entry in entries}, key=rules.order)
        entries += [EntryState(key, rules.new_entry(key).label, "missing", wanted[key]) for key in lacking]
        completed.append(replace(listing, entries=tuple(entries)))
    if unowned and machine.holders:
        findings.append(_take_over(rules.port_list, machine, unowned))
    return completed, findings


def _wanted(case: PortCase) -> dict[str, tuple[str, ...]]:
    """A source that was not read still wants what it gave. A VIP without a pair is reported with the VIPs."""
    by_source = {**case.record.wanted, **case.declared}
    wanted: dict[str, tuple[str, ...]] = {}
    for source in sorted(by_source, key=sources.rank):
        for key in () if sources.is_vip(source) else by_source[source]:
            wanted[key] = (*wanted.get(key, ()), source)
    return wanted


def _harm(refusal: Finding | None, port: Port, key: str) -> Iterator[Finding]:
    """A pair harms the address's holder whoever wants it, unless that holder is the port itself."""
    if refusal and refusal.code == "address_in_use" and key not in port.addresses:
        yield replace(refusal.as_warning(), remedy="Take the pair off the port.")


def _worth_taking_over(case: ListCase, port: Port, key: str) -> bool:
    rules = case.rules
    if rules.port_list == GROUP_LIST:
        # A port that CAPO makes without groups gets `default`, and so will its successor.
        made_with_groups = any(made.created_groups for made in case.machine.ports if made.id == port.id)
        return made_with_groups or rules.new_entry(key).name != "default"
    try:
        parse_pairs([_item(PAIR_LIST, key, None)])
    except DeclarationError:
        return False  # Neutron holds forms that an annotation may not, such as 10.6.0.50/24.
    return True


def _take_over(port_list: PortList, machine: Machine, unowned: Sequence[tuple[Port, EntryState]]) -> Finding:
    holder = machine.holders[-1]
    index_of = {port.id: port.index for port in machine.ports}
    items = [
        _item(port_list, entry.key, index_of[port.id] if machine.port_count > 1 else None) for port, entry in unowned
    ]
    # A key of its own, since setting one that is in use would withdraw what that declares.
    keys = (f"{port_list.annotation}.{_SUFFIX}{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
    key = next(key for key in keys if key not in holder.annotations)
    value = json.dumps(list({json.dumps(item): item for item in items}.values()))
    ref = holder.ref
    command = shlex.join(
        ["kubectl", "annotate", "-n", ref.namespace, ref.kind.name.lower(), ref.name, f"{key}={value}"]
    )
    return info(
        "entry_unowned",
        machine.key,
        f"Nobody known wants these {port_list.noun}: {some_of((entry.label for _port, entry in unowned), 10)}. "
        "A machine that replaces this one will not get them.",
        f"Take them off, or take them over with: {command}",
    )


def _item(port_list: PortList, key: str, index: int | None) -> str | Json:
    address, _at, mac = key.partition("@")
    item: Json = {"ip_address": address} if port_list == PAIR_LIST else {"id": key}
    item |= {name: value for name, value in (("mac_address", mac or None), ("port", index)) if value is not None}
    return key if len(item) == 1 else item

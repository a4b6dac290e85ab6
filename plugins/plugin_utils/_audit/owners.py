"""Who wants each entry on a machine's ports, and how to take over those that nobody does."""

from __future__ import annotations

import itertools
import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._model import sources
from .._model.data import Json
from .._model.findings import Finding, info, some_of
from .._model.machine import Machine
from .._model.resources import Port
from .._pairs.field import AddressPairs
from .._parsing.syntax import DeclarationError
from .._plan.field import AnyField, Neighbours
from .._plan.machine import Situation, read
from .._plan.port import PortCase
from .._plan.rules import Claim
from .._reporting import detail
from .._run.machine import MachineJob

_SUFFIX = "adopted"


def settle_owners(job: MachineJob, of: AnyField, ports: Sequence[Json], *, vips_known: bool) -> Iterator[Finding]:
    """Completes the entries of `ports`, which are the report's, with what the plan had no need to ask."""
    machine, management = job.machine, job.management
    neighbours = Neighbours(
        management.namespace(machine.key.namespace).machine_ports, lambda: management.pod_ranges(job.host)
    )
    rules = of.rules(job.settings, neighbours)
    reading = read(of, Situation(machine, job.live, job.settings, neighbours))
    listed = {port["id"]: port[of.name] for port in ports}
    unowned: list[tuple[Port, Json]] = []
    for case in reading.cases:
        entries, wanted = listed[case.port.id], _wanted(case)
        # The plan for another server's port names no source.
        certain = reading.certain and vips_known and case.port.device_id in ("", machine.server_id)
        for entry in entries:
            if entry["sources"] or entry["state"] == "removed":
                continue
            claim = rules.claim(case.port, entry["id"])
            if claim is Claim.CONTROLLER:
                entry["owner"] = "controller"
            elif entry["id"] in wanted:
                entry.update(owner="declared", sources=wanted[entry["id"]])
            elif claim is Claim.NONE:
                refusal = rules.refusal(case.port, entry["id"])
                yield from _harm(refusal, case.port, entry["id"])
                if certain:
                    entry["owner"] = "nobody"
                declarable = refusal is None and _parses(of, entry["id"])
                if certain and declarable and not _given_by_neutron(of, machine, case.port, entry["id"]):
                    unowned.append((case.port, entry))
        lacking = sorted(wanted.keys() - {entry["id"] for entry in entries}, key=rules.order)
        entries += [detail.entry(key, rules.new_entry(key).label, "missing", wanted[key]) for key in lacking]
    if unowned and machine.holders:
        yield _take_over(of, machine, unowned)


def _wanted(case: PortCase) -> dict[str, list[str]]:
    """A source that was not read still wants what it gave. VIP sources are their own role's to judge."""
    by_source = {**case.record.wanted, **case.declared}
    wanted: dict[str, list[str]] = {}
    for source in sorted(by_source, key=sources.rank):
        for key in () if sources.is_vip(source) else by_source[source]:
            wanted.setdefault(key, []).append(source)
    return wanted


def _harm(refusal: Finding | None, port: Port, key: str) -> Iterator[Finding]:
    """A pair harms the address's holder whoever wants it, unless that holder is the port itself."""
    if refusal and refusal.code == "address_in_use" and key not in port.addresses:
        yield replace(refusal.as_warning(), remedy="Take the pair off the port.")


def _parses(of: AnyField, key: str) -> bool:
    """Neutron holds forms that an annotation may not, such as 10.6.0.50/24."""
    try:
        of.parse([_item(of, key, None)])
    except DeclarationError:
        return False
    return True


def _given_by_neutron(of: AnyField, machine: Machine, port: Port, key: str) -> bool:
    """A port that CAPO makes without groups gets `default`, and so will its successor."""
    if isinstance(of, AddressPairs) or any(made.created_groups for made in machine.ports if made.id == port.id):
        return False
    return any(group.name == "default" for group in of.surroundings.groups_by_id[key])


def _take_over(of: AnyField, machine: Machine, unowned: Sequence[tuple[Port, Json]]) -> Finding:
    holder = machine.holders[-1]
    index_of = {port.id: port.index for port in machine.ports}
    items = [_item(of, entry["id"], index_of[port.id] if machine.port_count > 1 else None) for port, entry in unowned]
    # A key of its own, since setting one that is in use would withdraw what that declares.
    keys = (f"{of.annotation}.{_SUFFIX}{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
    key = next(key for key in keys if key not in holder.annotations)
    value = json.dumps(list({json.dumps(item): item for item in items}.values()))
    ref = holder.ref
    command = shlex.join(
        ["kubectl", "annotate", "-n", ref.namespace, ref.kind.name.lower(), ref.name, f"{key}={value}"]
    )
    return info(
        "entry_unowned",
        machine.key,
        f"Nobody known wants these {of.noun}: {some_of((entry['label'] for _port, entry in unowned), 10)}. "
        "A machine that replaces this one will not get them.",
        f"Take them off, or take them over with: {command}",
    )


def _item(of: AnyField, key: str, index: int | None) -> str | Json:
    address, _at, mac = key.partition("@")
    item: Json = {"ip_address": address} if isinstance(of, AddressPairs) else {"id": key}
    item |= {name: value for name, value in (("mac_address", mac or None), ("port", index)) if value is not None}
    return key if len(item) == 1 else item

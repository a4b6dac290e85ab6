"""What a cluster's VIPs mean for the pairs of one of its machines."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from ipaddress import ip_interface

from ..._model import ranges, record, sources
from ..._model.entries import PAIR_LIST
from ..._model.findings import Finding, info, warning
from ..._model.machine import Machine
from ..._model.resources import Port
from ..._model.steps import EntryStep
from ..._parsing.pairs import Pair
from ..._parsing.syntax import PortChoice
from ..lists.declarations import Declaration
from ..lists.records import stored_record
from .resolve import Resolution

#: Stands for VIPs that could not be read. Like any failed source, it blocks the machine's removals.
UNKNOWN_VIPS = Declaration(sources.vip("extra"), "VIPs", None, failed=True)


def recorded_vips(machine: Machine) -> dict[str, set[str]]:
    """What each VIP source has given the machine, wanted still or not."""
    given: dict[str, set[str]] = {}
    for entry in record.part(stored_record(PAIR_LIST, machine)[0], sources.is_vip).values():
        for source, keys in (*entry.wanted.items(), *entry.withdrawn.items()):
            given.setdefault(source, set()).update(keys)
    return given


def vip_declarations(machine: Machine, resolution: Resolution) -> list[Declaration]:
    requests = resolution.requests
    index_of = {port.id: port.index for port in machine.ports}
    said: dict[str, Declaration] = {}
    for kind in sources.VIP_KINDS if requests.declared else ():
        source = sources.vip(kind, requests.owner)
        pairs = tuple(
            Pair(ip_interface(vip.key), choice=PortChoice(index_of[vip.ports[machine.key]]))
            for vip in resolution.accepted
            if vip.request.source == kind and vip.needs_pair and vip.ports.get(machine.key) in index_of
        )
        # What a source that is in doubt gave before, it still wants.
        undecided = any(each.source == kind and machine.key in each.undecided for each in requests.items)
        in_doubt = undecided or not resolution.certain
        said[source] = Declaration(source, sources.describe(source), None if in_doubt and not pairs else pairs)
    if not resolution.certain:
        return [*said.values(), UNKNOWN_VIPS]
    for source in sorted(recorded_vips(machine).keys() - said.keys()):
        # A deleted annotation withdraws, and one that is there overrules every variable. An unset variable does not.
        if sources.vip_parts(source)[1] is None or requests.owner is None:
            said[source] = Declaration(source, sources.describe(source), ())
    return list(said.values())


def reason_to_keep(
    machine: Machine,
    removal: EntryStep,
    remaining: Iterable[str],
    resolution: Resolution | Finding,
    releasing: Collection[str] = (),
) -> Finding | None:
    """Why an entry must stay on a port that would be left with `remaining`. A finding stands for unread VIPs."""
    port, key = removal.port, removal.entry.key
    if isinstance(resolution, Finding):
        return _in_doubt(port, key, resolution.message)
    if not resolution.certain:
        causes = (failure.message for failure in resolution.requests.failures.values())
        return _in_doubt(port, key, next(causes, "An extra VIP was refused."))
    entry = ranges.of_key(key)
    if entry is None:
        return None

    still_passed = [network for other in remaining if (network := ranges.of_key(other))]
    for vip in resolution.accepted:
        if vip.ports.get(machine.key) != port.id or not ranges.within(vip.request.address, entry):
            continue
        # A pool's CIDR does not pass an address while a reservation still holds it.
        needs_bare = vip.needs_pair or (vip.reservation and vip.reservation.id not in releasing)
        if (vip.key == key and needs_bare) or not ranges.inside(vip.request.address, still_passed):
            message = f"{key} stays: {vip.key} ({vip.request.origin}) passes by it."
            return info("pair_kept", port, message, "Run the role vips, so that the VIP gets a pair of its own.")
    if any(machine.key in each.undecided and entry.overlaps(each.address) for each in resolution.requests.items):
        return _in_doubt(port, key, "The machine has no Node, so it is not known whether it is selected.")
    return None


def _in_doubt(port: Port, key: str, cause: str) -> Finding:
    return warning("pair_kept", port, f"{key} may serve a VIP, and stays. {cause}", "Correct that, then run again.")

"""Why a machine's ports do or do not pass an address, by OVN's rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._model import addresses, ranges, sources
from ..._model.audit import Answer, EntryState
from ..._model.findings import some_of
from ..._model.machine import MachineKey
from ..._model.ranges import Network
from ..._model.resources import Port
from ..._model.vips import Vip
from ..vips import passing
from .networks import NetworkView


def on_machine(
    address: Network, ports: Sequence[Port], views: Mapping[str, NetworkView], server_id: str = ""
) -> Answer:
    """Only a port on the address's own subnet can answer for it. An address from elsewhere may come by any."""
    at_home = [port for port in ports if ranges.inside(address, (s.cidr for s in views[port.network_id].subnets))]
    answers = [on_port(address, port, views[port.network_id], server_id) for port in at_home or ports]
    return next((answer for answer in answers if answer.passes), answers[0])


def on_port(address: Network, port: Port, view: NetworkView, server_id: str = "") -> Answer:
    """`server_id` is the machine's, once it has one."""
    if server_id and port.device_id != server_id:
        place = f"server {port.device_id}" if port.device_id else "no server"
        return Answer(False, f"Its {port} is attached to {place}, so nothing reaches the machine by it.")
    holder = view.holders.get(address)
    if holder and holder.id == port.id:
        return Answer(True, "It is the port's own address.")
    if holder and (user := view.user_of(holder)):
        return Answer(False, f"It is the address of {user} {holder}.")
    if not port.security_enabled:
        return Answer(True, "Port security is off, so every address passes.")
    covering = some_of(_covering(address, port, own_mac=True))
    if not covering:
        if foreign := some_of(_covering(address, port, own_mac=False)):
            return Answer(False, f"Only {foreign} covers it, which is for another MAC address than the port's.")
        return Answer(False, "No pair on the port covers it.")
    if port.lists.get("security_groups") == ():
        return Answer(False, f"The pair {covering} covers it, but the port has no security group to admit traffic.")
    if passing.has_bare_pair(port, address):
        return Answer(True, f"The port has its pair, and {f'{holder} reserves it' if holder else 'no port holds it'}.")
    if holder:
        return Answer(False, f"Only {covering} covers it, and since {holder} reserves it, OVN wants the bare address.")
    return Answer(True, f"The pair {covering} covers it, for as long as no port reserves it.")


def intent(
    address: Network, key: MachineKey, entries: Sequence[EntryState] | None, vips: Sequence[Vip], *, known: bool
) -> str:
    """Who wants the address on this machine, and what reconciling would do about it. None is for no plan."""
    covering = [each for each in entries or () if (pair := ranges.of_key(each.key)) and ranges.within(address, pair)]
    said = [_about(each) for each in covering if each.sources or each.state == "removed"]
    for vip in (vip for vip in vips if vip.request.address == address):
        request = vip.request
        if vip.refusal:
            said.append(f"It is refused as a VIP ({request.origin}): {vip.refusal.message}")
        elif key in request.undecided:
            said.append(f"It is a VIP ({request.origin}); without a Node, it is not known if this machine is selected.")
        elif key in request.machines and entries is not None and not any(each.stays for each in covering):
            said.append(f"It is a VIP ({request.origin}) of this machine, but cannot be added: see the findings.")
        else:
            said.append(
                f"It is a VIP ({request.origin}), and this machine is "
                f"{'' if key in request.machines else 'not '}selected."
            )
    silence = "No source asks for it on this machine." if known else "Not every source of this machine was read."
    return " ".join(dict.fromkeys(said)) or silence


def _about(entry: EntryState) -> str:
    who = some_of(map(sources.describe, entry.sources))
    return {
        "added": f"Reconciling adds {entry.label} for {who}.",
        "removed": f"Reconciling removes {entry.label}, which no source wants.",
        "missing": f"{entry.label} is wanted by {who}, but cannot be added: see the findings.",
    }.get(entry.state, f"{entry.label} is wanted by {who}.")


def _covering(address: Network, port: Port, *, own_mac: bool) -> list[str]:
    found = []
    for pair in port.lists.get("allowed_address_pairs", ()):
        parsed, mac = addresses.split_key(addresses.key_of(pair["ip_address"], pair.get("mac_address"), port.mac))
        if parsed and ranges.within(address, parsed.network) and own_mac != bool(mac):
            found.append(pair["ip_address"] + (f"@{mac}" if mac else ""))
    return found

"""Reading address pairs as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_interface
from typing import Any

from .._model import addresses
from .._model.addresses import Interface
from .._model.findings import quoted
from .syntax import DeclarationError, PortChoice, check_count, fields_of, items_of

_SPELLINGS = {
    "ip_address": "ip_address",
    "ipAddress": "ip_address",
    "mac_address": "mac_address",
    "macAddress": "mac_address",
}
_FORMS = "Write an address (10.6.0.50), a CIDR (10.6.0.48/28) or a range (10.6.0.50-10.6.0.59)."


@dataclass(frozen=True)
class Pair:
    address: Interface
    mac: str | None = None
    choice: PortChoice = field(default_factory=PortChoice)


def parse_pairs(value: Any, *, host_bits: bool = False) -> tuple[Pair, ...]:
    """With `host_bits`, a form such as 10.6.0.50/24 is read as Neutron stores it, and not refused here."""
    pairs: dict[Pair, None] = {}
    for item in items_of(value, _words):
        fields, choice = (
            fields_of(item, _SPELLINGS) if isinstance(item, Mapping) else ({"ip_address": item}, PortChoice())
        )
        if "ip_address" not in fields:
            raise DeclarationError(f"The entry {quoted(item)} has no ip_address.", "Add one.")
        mac = _mac(fields["mac_address"]) if "mac_address" in fields else None
        for word in _words(str(fields["ip_address"])):
            pairs.update((Pair(address, mac, choice), None) for address in _expand(word, host_bits=host_bits))
            check_count(len(pairs))
    return tuple(pairs)


def _words(text: str) -> list[str]:
    # A range may have spaces around its dash, which must not split it.
    lines = (re.sub(" ?- ?", "-", " ".join(line.split())) for line in text.split("\n"))
    return [word for line in lines for word in re.split("[,; ]", line) if word]


def _expand(word: str, *, host_bits: bool) -> Iterator[Interface]:
    if "-" not in word:
        address = _address(word, word)
        if addresses.has_host_bits(address) and not host_bits:
            raise DeclarationError(
                f"The entry '{address}' can mean the one address {address.ip} or the whole network {address.network}.",
                f"Write {address.ip} or {address.network}.",
            )
        yield address
        return
    first, last = (_address(end, word) for end in word.split("-", 1))
    if first.version != last.version or "/" in word or int(first) > int(last):
        raise DeclarationError(
            f"The range {quoted(word)} does not run from a lower to a higher address of one family.", _FORMS
        )
    check_count(int(last) - int(first) + 1)
    for step in range(int(last) - int(first) + 1):
        yield ip_interface(str(first.ip + step))


def _address(text: str, entry: str) -> Interface:
    address = addresses.interface(text)
    if address is None:
        raise DeclarationError(f"The entry {quoted(entry)} is not an address, a CIDR or a range.", _FORMS)
    if address.network.is_multicast:
        raise DeclarationError(f"The entry {quoted(entry)} is multicast, which Neutron refuses.", "Remove it.")
    return address


def _mac(value: Any) -> str:
    mac = addresses.mac(value.strip()) if isinstance(value, str) else None
    if mac is None or mac in ("00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff"):
        raise DeclarationError(
            f"The MAC address {quoted(value)} is not valid.",
            'Write it in quotes, like "fa:16:3e:00:00:01", or leave it out to use the port\'s own.',
        )
    return mac

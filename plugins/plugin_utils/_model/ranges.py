"""Sets of addresses, as load balancers and operators write them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, summarize_address_range
from typing import Any

from .._parsing.syntax import DeclarationError, items_of
from . import addresses
from .findings import quoted

#: A single address is a network of one.
Network = IPv4Network | IPv6Network


def single(text: object) -> Network | None:
    address = addresses.interface(text.strip()) if isinstance(text, str) else None
    return address.network if address and addresses.is_single(address) else None


def spelled(network: Network) -> str:
    return str(network.network_address) if network.num_addresses == 1 else str(network)


def within(inner: Network, outer: Network) -> bool:
    return inner.network_address in outer and inner.broadcast_address in outer


def inside(inner: Network, outers: Iterable[Network]) -> bool:
    return any(within(inner, outer) for outer in outers)


def of_key(key: str) -> Network | None:
    """What a pair lets the port answer for under its own MAC."""
    address, mac = addresses.split_key(key)
    return address.network if address and not mac else None


def parse_range(text: object) -> list[Network]:
    """A CIDR, whose host bits are dropped as the load balancers drop them, or `first-last` as the fewest CIDRs."""
    ends = [addresses.interface(end.strip()) for end in str(text).split("-")]
    first, last = ends[0], ends[-1]
    if first and len(ends) == 1:
        return [first.network]
    if first and last and len(ends) == 2 and first.version == last.version and int(first) <= int(last):
        return list(summarize_address_range(first.ip, last.ip))
    raise DeclarationError(
        f"The entry {quoted(text)} is not a CIDR or a range.", "Write it like 10.6.0.32/27 or 10.6.0.50-10.6.0.59."
    )


def parse_ranges(value: Any) -> tuple[Network, ...]:
    return tuple(network for item in items_of(value, words) for network in parse_range(item))


def words(text: str) -> list[str]:
    return re.split(r"[,;\s]+", re.sub(" - ", "-", text))

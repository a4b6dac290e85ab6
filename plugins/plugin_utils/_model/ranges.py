"""Comparing addresses and networks."""

from __future__ import annotations

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network

from . import addresses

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

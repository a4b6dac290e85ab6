"""How a reservation port says whose it is. This is a stored format, which docs/vips.md describes."""

from __future__ import annotations

import re

from .resources import Port

_FLOATING_IP_TAG = "capo-vip-floating-ip="
# Every version begins like this, so that any release can tell whose a port is.
_ANY_VERSION = re.compile(r"capo\.networking/vip v[0-9]+ (\S+/\S+)")


def description(cluster: str) -> str:
    """`cluster` is `<namespace>/<name>`: a uid would not survive a move."""
    return f"capo.networking/vip v1 {cluster}"


def is_ours(port: Port, cluster: str) -> bool:
    """A later release's port is not: it is used, and never changed."""
    return port.description == description(cluster)


def owner_of(port: Port) -> str | None:
    marked = _ANY_VERSION.match(port.description)
    return marked[1] if marked else None


def floating_ip_tag(address: str) -> str:
    """The port's tag for a floating IP that we attached."""
    return _FLOATING_IP_TAG + address


def tagged_floating_ips(port: Port) -> frozenset[str]:
    """The addresses of the floating IPs that we attached to the port."""
    return frozenset(tag.removeprefix(_FLOATING_IP_TAG) for tag in port.tags if tag.startswith(_FLOATING_IP_TAG))

"""The two load balancers' settings in one shape: pools, and who announces their addresses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from .._model import ranges
from .._model.data import Json, dig
from .._model.findings import CapoError
from .._model.ranges import Network
from .._model.selectors import selects
from .._parsing.syntax import DeclarationError


@dataclass(frozen=True)
class Advertisement:
    """Any one selector of a list suffices, and an empty list selects all."""

    node_selectors: list[Json] = field(default_factory=list)
    service_selectors: list[Json] = field(default_factory=list)

    def covers(self, labels: Mapping[str, str]) -> bool:
        return not self.service_selectors or any(selects(selector, labels) for selector in self.service_selectors)


@dataclass(frozen=True)
class Pool:
    origin: str
    networks: tuple[Network, ...]
    #: Those on layer 2. An address that only BGP announces is routed to the node, and gets no pair.
    advertisements: tuple[Advertisement, ...]
    #: Set if only the Services of one namespace may use it.
    namespace: str | None = None


def metallb_pools(pools: Iterable[Json], advertisements: list[Json]) -> Iterator[Pool]:
    for pool in pools:
        metadata = pool["metadata"]
        origin = f"IPAddressPool {metadata['namespace']}/{metadata['name']}"
        # MetalLB reads both kinds from its own namespace only.
        specs = [
            raw.get("spec") or {} for raw in advertisements if raw["metadata"]["namespace"] == metadata["namespace"]
        ]
        announcing = tuple(
            Advertisement(spec.get("nodeSelectors") or [], spec.get("serviceSelectors") or [])
            for spec in specs
            if _advertises(spec, metadata)
        )
        yield Pool(origin, _networks(origin, dig(pool, "spec", "addresses") or ()), announcing)


def kube_vip_pools(path: str, data: Mapping[str, str], node_selector: Json | None) -> Iterator[Pool]:
    """The keys are `cidr-` or `range-`, then `global` or a namespace."""
    everywhere = (Advertisement([node_selector] if node_selector else []),)
    for key, value in sorted(data.items()):
        form, _dash, scope = key.partition("-")
        if form in ("cidr", "range") and scope:
            origin = f"ConfigMap {path}, key {key}"
            networks = _networks(origin, (entry for entry in value.split(",") if entry.strip()))
            # 0.0.0.0/32 stands for DHCP.
            fixed = tuple(network for network in networks if not network.is_unspecified)
            yield Pool(origin, fixed, everywhere, None if scope == "global" else scope)


def _advertises(spec: Json, pool: Json) -> bool:
    names, selectors = spec.get("ipAddressPools") or (), spec.get("ipAddressPoolSelectors") or ()
    by_label = any(selects(selector, pool.get("labels") or {}) for selector in selectors)
    return not (names or selectors) or pool["name"] in names or by_label


def _networks(origin: str, entries: Iterable[str]) -> tuple[Network, ...]:
    try:
        return tuple(network for entry in entries for network in ranges.parse_range(entry))
    except DeclarationError as problem:
        raise CapoError("vip_pool_invalid", origin, problem.message, problem.remedy) from None

"""What the sources that follow Services share: pools of addresses, and the Nodes that announce them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...._model import facts, ranges
from ...._model.cluster import Cluster
from ...._model.data import Json
from ...._model.findings import CapoError, Finding, info, warning
from ...._model.machine import MachineKey
from ...._model.ranges import Network
from ...._model.selectors import selects
from ...._model.sites import Workload
from ...._model.snapshot import Snapshot
from ...._model.vips import VipRequest
from ...._model.workload import Service
from ...._parsing.ranges import parse_range
from ...._parsing.syntax import DeclarationError
from ...._parsing.vips import VipConfig


@dataclass(frozen=True)
class SourceInput:
    """All that a source of VIPs may look at. A source raises CapoError for what cannot be read."""

    cluster: Cluster
    config: VipConfig
    snapshot: Snapshot
    workload: Workload

    def missing(self, lack: str, remedy: str) -> CapoError:
        message = f"Its workload cluster {lack}."
        return CapoError("vip_source_missing", self.cluster, message, f"{remedy}, or take that source off the list.")

    def machines_for(self, selectors: list[Json]) -> tuple[frozenset[MachineKey], frozenset[MachineKey]]:
        """The machines whose Node any of the selectors chooses, and those of which that cannot be told."""
        everyone = frozenset(machine.key for machine in self.cluster.machines)
        if not selectors or not all(any(selector.values()) for selector in selectors):
            return everyone, frozenset()
        known = self._node_labels
        chosen = (key for key, labels in known.items() if any(selects(selector, labels) for selector in selectors))
        return frozenset(chosen), everyone.difference(known)

    @cached_property
    def _node_labels(self) -> dict[MachineKey, Mapping[str, str]]:
        nodes = self.snapshot[facts.Nodes(self.workload)]
        by_name = {node.name: node for node in nodes}
        # After a move a Machine has no nodeRef for a while.
        by_provider = {node.provider_id: node for node in nodes if node.provider_id}
        return {
            machine.key: node.labels
            for machine in self.cluster.machines
            if (node := by_name.get(machine.registration.node) or by_provider.get(machine.provider_id))
        }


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


def pool_networks(origin: str, entries: Iterable[str]) -> tuple[Network, ...]:
    try:
        return tuple(network for entry in entries for network in parse_range(entry))
    except DeclarationError as problem:
        raise CapoError("vip_pool_invalid", origin, problem.message, problem.remedy) from None


def of_services(
    kind: str, given: SourceInput, pools: Sequence[Pool], services: Iterable[Service]
) -> Iterator[VipRequest]:
    """In pool mode the pools come first. Then follows each address of each Service."""

    def announced(request: VipRequest, advertisements: Iterable[Advertisement]) -> VipRequest:
        selectors = [selector for each in advertisements for selector in each.node_selectors or [{}]]
        machines, undecided = given.machines_for(selectors)
        return replace(request, machines=machines, undecided=undecided)

    for pool in pools if given.config.pool_mode else ():
        for network in pool.networks if pool.advertisements else ():
            yield announced(VipRequest(network, kind, pool.origin, is_pool=True), pool.advertisements)
    for service in services:
        usable = [pool for pool in pools if pool.namespace in (None, service.namespace)]
        for address in service.addresses:
            request = VipRequest(address, kind, str(service))
            holding = [pool for pool in usable if ranges.inside(address, pool.networks)]
            announcing = [each for pool in holding for each in pool.advertisements if each.covers(service.labels)]
            if announcing:
                yield announced(request, announcing)
            else:
                yield replace(request, refusal=_unannounced(request, holding))


def _unannounced(request: VipRequest, holding: Sequence[Pool]) -> Finding:
    address = ranges.spelled(request.address)
    if holding:
        message = f"No L2Advertisement announces {address} of {holding[0].origin} for it, so it gets no pair."
        return info("vip_not_advertised", request.origin, message, "Add one, unless BGP is meant to announce it.")
    return warning(
        "vip_outside_pools",
        request.origin,
        f"Its address {address} lies in no pool of {request.source} that it may use, so it gets no pair.",
        "Give it an address from a pool. If another load balancer serves it, nothing is wrong.",
    )

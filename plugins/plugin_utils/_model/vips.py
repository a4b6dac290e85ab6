"""A cluster's VIPs, from what its sources ask for to what each VIP gets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from . import ranges
from .findings import Finding
from .machine import MachineKey
from .ranges import Network
from .resources import Port


@dataclass(frozen=True)
class VipRequest:
    """An address, or in pool mode a pool, that a source asks for."""

    address: Network
    #: One of `sources.VIP_KINDS`.
    source: str
    #: The object that asks.
    origin: str
    machines: frozenset[MachineKey] = frozenset()
    #: Machines without a Node, of which a selector cannot tell.
    undecided: frozenset[MachineKey] = frozenset()
    is_pool: bool = False
    floating_ip: str | None = None
    #: Why the source itself gives it no pair.
    refusal: Finding | None = None


@dataclass(frozen=True)
class Vip:
    """A request, placed on one network and checked against it."""

    request: VipRequest
    network_id: str = ""
    #: Empty outside the machines' subnets, where nothing can be reserved.
    subnet_id: str = ""
    #: The port of each selected machine.
    ports: Mapping[MachineKey, str] = field(default_factory=dict)
    #: False for a Service that its pool's CIDR passes.
    needs_pair: bool = True
    needs_reservation: bool = False
    #: The port that holds the address, ours or not.
    reservation: Port | None = None
    refusal: Finding | None = None
    remarks: tuple[Finding, ...] = ()

    @cached_property
    def key(self) -> str:
        return ranges.spelled(self.request.address)

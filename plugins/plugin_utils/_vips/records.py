"""What is known of a cluster's VIPs, from what its sources ask for to what each one gets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .._model import ranges
from .._model.data import Json
from .._model.findings import Finding
from .._model.machine import Identity, Machine, MachineKey
from .._model.ranges import Network
from .._model.resources import Port, Subnet


@dataclass(frozen=True)
class Cluster:
    namespace: str
    name: str
    exists: bool = True
    deleting: bool = False
    #: Why nothing of it may be written: it is paused or ignored.
    frozen: str = ""
    annotations: Mapping[str, str] = field(default_factory=dict)
    endpoint: str = ""
    infra_name: str = ""
    identity: Identity | None = None
    #: All of them but the bastion, whatever their state and whatever the play's hosts.
    machines: tuple[Machine, ...] = ()
    node_names: Mapping[MachineKey, str] = field(default_factory=dict)
    #: The ports of every machine in the namespace.
    machine_ports: frozenset[str] = frozenset()
    #: Floating IPs of the namespace's API servers, bastions and, if a VIP names one, pools; each with what it is.
    capo_addresses: Mapping[str, str] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}"

    @cached_property
    def own_ports(self) -> frozenset[str]:
        return frozenset(port.id for machine in self.machines for port in machine.ports)

    @cached_property
    def all_ports_known(self) -> bool:
        return all(len(machine.ports) == machine.port_count for machine in self.machines)

    def __str__(self) -> str:
        return f"Cluster {self.path}"


@dataclass(frozen=True)
class FloatingIp:
    id: str
    address: str
    port_id: str = ""
    revision: int | None = None
    project_id: str = ""


@dataclass(frozen=True)
class Networks:
    """What Neutron has on the cluster's networks."""

    #: Every port that can be seen there, by id.
    ports: Mapping[str, Port] = field(default_factory=dict)
    subnets: Mapping[str, Subnet] = field(default_factory=dict)
    #: By subnet id; read in pool mode only.
    allocation_pools: Mapping[str, tuple[Network, ...]] = field(default_factory=dict)
    #: By port id, the floating IPs that we attached.
    attached: Mapping[str, frozenset[str]] = field(default_factory=dict)
    #: Those that are declared, and those on our reservations. None until they are read.
    floating_ips: tuple[FloatingIp, ...] | None = None
    #: Network id and address of what Neutron would not reserve because a port that we cannot see has it.
    hidden: frozenset[tuple[str, str]] = frozenset()
    #: Reservations that could not be deleted.
    stuck: frozenset[str] = frozenset()

    @cached_property
    def holders(self) -> dict[tuple[str, str], Port]:
        return {(port.network_id, address): port for port in self.ports.values() for address in port.addresses}

    def floating_on(self, port: Port) -> list[FloatingIp]:
        return [floating for floating in self.floating_ips or () if floating.port_id == port.id]

    def foreign_floating_on(self, port: Port) -> list[FloatingIp]:
        return [each for each in self.floating_on(port) if each.address not in self.attached.get(port.id, ())]


@dataclass(frozen=True)
class Wish:
    """An address or a pool that a source asks for."""

    address: Network
    #: One of the VIP kinds.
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
class Wishes:
    """What one configuration's sources ask for, in the order in which slots are given."""

    items: tuple[Wish, ...] = ()
    pool_mode: bool = False
    allowed: tuple[Network, ...] | None = None
    #: The capo_owner, if the variable declares them.
    owner: str | None = None
    #: False when there is neither an annotation nor a variable.
    declared: bool = True
    #: By kind, the sources that could not be read.
    failures: Mapping[str, Finding] = field(default_factory=dict)
    notes: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Vip:
    """A wish on one network, judged."""

    wish: Wish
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
        return ranges.spelled(self.wish.address)

    def as_result(self) -> Json:
        return {
            "address": self.key,
            "source": self.wish.source,
            "origin": self.wish.origin,
            "network_id": self.network_id,
            "machines": sorted(key.name for key in self.ports),
            "reservation": self.reservation.id if self.reservation else "",
            "floating_ip": self.wish.floating_ip or "",
            "refused": self.refusal.code if self.refusal else "",
        }


@dataclass(frozen=True)
class Resolution:
    wishes: Wishes
    vips: tuple[Vip, ...] = ()

    @cached_property
    def accepted(self) -> list[Vip]:
        return [vip for vip in self.vips if vip.refusal is None]

    @cached_property
    def certain(self) -> bool:
        """Whether anything may be taken away. A refused extra VIP may be the mistyped successor of another."""
        return not self.wishes.failures and not any(vip.refusal and vip.wish.source == "extra" for vip in self.vips)

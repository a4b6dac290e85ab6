"""Steps: the single changes of which a plan consists."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Literal

from . import annotation_keys
from .concerns import FLOATING_IPS, PROVIDER_ID, VIPS, Concern
from .entries import Entry, PortList
from .machine import Annotated, Ref
from .resources import FloatingIP, Port
from .workload import Node

#: The id of a port, and the label of the pair, group or floating IP that is taken off it.
Removal = tuple[str, str]


@dataclass(frozen=True)
class Change:
    """A step in the words of a diff or a report."""

    kind: str
    action: str
    object: str
    value: str
    #: What a `set` replaces.
    before: str = ""


@dataclass(frozen=True, kw_only=True)
class Step(ABC):
    concern: Concern
    #: The machine or cluster whose step it is.
    owner: str
    reason: str

    @property
    @abstractmethod
    def change(self) -> Change: ...

    @property
    def removals(self) -> list[Removal]:
        """What counts for capo_max_removals."""
        return []

    def as_json(self) -> dict[str, str]:
        return {"concern": self.concern, "owner": self.owner, **asdict(self.change), "reason": self.reason}


# A machine's lists.


@dataclass(frozen=True, kw_only=True)
class EntryStep(Step):
    """All such steps for one list of one port are carried out by one write. Adopting changes only the record."""

    action: Literal["add", "remove", "adopt"]
    port_list: PortList
    port: Port
    entry: Entry

    @property
    def change(self) -> Change:
        return Change(self.port_list.change_kind, self.action, str(self.port), self.entry.label)

    @property
    def removals(self) -> list[Removal]:
        return [(self.port.id, self.entry.label)] if self.action == "remove" else []


@dataclass(frozen=True, kw_only=True)
class SetRecord(Step):
    """The net change of a record, whichever texts it passes through around the writes to the ports."""

    port_list: PortList
    holder: Ref
    before: str | None
    after: str | None

    @property
    def change(self) -> Change:
        subject = f"{self.port_list.record_annotation} of {self.holder}"
        return Change("record", "set", subject, self.after or "", self.before or "")


# A cluster's reservations.


@dataclass(frozen=True, kw_only=True)
class ReservationStep(Step):
    concern: Concern = VIPS
    #: For a reservation that does not exist yet, the port as it will be, with an id that begins with `new-`.
    reservation: Port
    #: What else in the plan must be carried out first. Empty for a step that is due now.
    waits_for: str = ""

    @property
    def address(self) -> str:
        return ", ".join(self.reservation.addresses) or self.reservation.id

    def _change(self, action: str, floating_ip: str = "") -> Change:
        value = f"{self.address}: floating IP {floating_ip}" if floating_ip else self.address
        return Change("reservation", action, f"VIP reservations of {self.owner}", value)


@dataclass(frozen=True, kw_only=True)
class Reserve(ReservationStep):
    @property
    def change(self) -> Change:
        return self._change("add")


@dataclass(frozen=True, kw_only=True)
class Release(ReservationStep):
    #: Deleting a port detaches the floating IPs that are on it.
    floating_ips: tuple[FloatingIP, ...] = ()

    @property
    def change(self) -> Change:
        return self._change("remove")

    @property
    def removals(self) -> list[Removal]:
        return [(self.reservation.id, str(each)) for each in self.floating_ips]


@dataclass(frozen=True, kw_only=True)
class AttachToVip(ReservationStep):
    """Also for a floating IP that is there already, and is only to be tagged as ours."""

    floating_ip: FloatingIP
    vip: str
    #: Someone else's reservation is used, but gets no tag.
    tag: bool

    @property
    def change(self) -> Change:
        return self._change("add", self.floating_ip.address)


@dataclass(frozen=True, kw_only=True)
class DetachFromVip(ReservationStep):
    floating_address: str
    #: None if only our tag is left.
    floating_ip: FloatingIP | None

    @property
    def change(self) -> Change:
        return self._change("remove", self.floating_address)

    @property
    def removals(self) -> list[Removal]:
        return [(self.reservation.id, str(self.floating_ip))] if self.floating_ip else []


# A machine's providerID and floating IP.


@dataclass(frozen=True, kw_only=True)
class SetProviderID(Step):
    concern: Concern = PROVIDER_ID
    #: The OpenStackMachine or the Node, at the version at which its providerID was seen to be empty.
    on: Annotated | Node
    value: str

    @property
    def change(self) -> Change:
        subject = self.on if isinstance(self.on, Node) else self.on.ref
        return Change("provider_id", "set", f"providerID of {subject}", self.value)


@dataclass(frozen=True, kw_only=True)
class WakeServer(Step):
    concern: Concern = FLOATING_IPS
    server: Annotated
    value: str

    @property
    def change(self) -> Change:
        key = annotation_keys.WOKEN_FOR
        subject = f"{key} of {self.server.ref}"
        return Change("floating_ip", "set", subject, self.value, self.server.annotations.get(key, ""))


@dataclass(frozen=True, kw_only=True)
class AttachToMachine(Step):
    concern: Concern = FLOATING_IPS
    floating_ip: FloatingIP
    port: Port
    fixed_address: str
    #: The port that loses the address.
    taken_from: Port | None = None

    @property
    def change(self) -> Change:
        before = f"{self.floating_ip.fixed_address} on {self.taken_from}" if self.taken_from else ""
        return Change("floating_ip", "set", str(self.floating_ip), f"{self.fixed_address} on {self.port}", before)

    @property
    def removals(self) -> list[Removal]:
        return [(self.floating_ip.port_id, str(self.floating_ip))] if self.floating_ip.port_id else []

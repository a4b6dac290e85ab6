"""A field: one list attribute of a port, with everything that is particular to it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar

from .._clients.openstack.neutron import NeutronError
from .._clients.openstack.surroundings import Surroundings
from .._model.findings import Finding, error
from .._model.machine import Machine
from .._model.resources import Port
from .._parsing.syntax import PortChoice
from .port import Policy
from .rules import Entry, Rules

#: Keys by port id.
Placement = Mapping[str, frozenset[str]]


class Item(Protocol):
    """One parsed entry of a declaration, not yet tied to a port."""

    @property
    def choice(self) -> PortChoice: ...


ItemT = TypeVar("ItemT", bound=Item)


@dataclass(frozen=True)
class Unrenderable:
    """A variable whose template failed. That is a failed source, not an unset one."""

    cause: str


class VipSource(Protocol):
    """A cluster's VIPs, as the plans of its machines see them."""

    @property
    def holds_record(self) -> bool:
        """Withdrawn sources stay in the record for now, being the only trace of reservations still to be released."""

    def declarations(self, machine: Machine) -> list[Declaration]:
        """Items stand in the order in which they get slots."""

    def reason_to_keep(self, machine: Machine, port: Port, key: str, remaining: frozenset[str]) -> Finding | None:
        """Why an entry must stay on a port that would be left with `remaining`. The answer may cost requests."""


@dataclass(frozen=True)
class Settings:
    """What the operator has set for one host, or for a module used alone."""

    policy: Policy = "sync"
    #: The declaring variable's value; None when it is not set.
    extra: Any = None
    owner: str = "default"
    limit: int | None = None
    allow_any: bool = False
    allow_empty: bool = False
    release: Literal["forget", "remove"] | None = None
    vips: VipSource | None = None
    #: Act for the VIP sources alone. Either side only consults the other's sources, and only before a removal.
    for_vips: bool = False


@dataclass(frozen=True)
class Declaration:
    """What one source says. With `items` None it was not read, or it failed, and `finding` may say why."""

    source: str
    subject: str
    items: tuple[Item, ...] | None
    finding: Finding | None = None
    failed: bool = False


@dataclass(frozen=True)
class Neighbours:
    """What Kubernetes adds to the picture of a port. A module used alone knows none of it."""

    #: Port ids, since an unattached port does not show that it is a machine's.
    machine_ports: frozenset[str]
    #: The Nodes' pod ranges, or None if they cannot be read.
    pod_ranges: Callable[[], frozenset[str] | None]


class Field(ABC, Generic[ItemT]):
    """One instance serves one cloud for one task."""

    #: The role's name, and the prefix of its variables.
    name: ClassVar[str]
    noun: ClassVar[str]
    attribute: ClassVar[str]
    extension: ClassVar[str]
    annotation: ClassVar[str]
    record_annotation: ClassVar[str]

    def __init__(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings

    @staticmethod
    @abstractmethod
    def parse(value: Any, *, for_removal: bool = False) -> tuple[ItemT, ...]:
        """Raises DeclarationError. For removal, forms pass that may be on a port but are never added."""

    @staticmethod
    @abstractmethod
    def is_key(text: str) -> bool:
        """Whether a record may hold this."""

    @staticmethod
    @abstractmethod
    def spec_declarations(machine: Machine) -> list[Declaration]:
        """What CAPO's own specs want."""

    @abstractmethod
    def implied(self, machine: Machine, index: int, port: Port, declared: frozenset[str] | None) -> frozenset[str]:
        """What the specs gave the port with no need for a record. `declared` is what they want now, if read."""

    @abstractmethod
    def prefetch(self, work: Iterable[tuple[Sequence[Port], Sequence[ItemT], Iterable[str]]]) -> None:
        """Read in bulk what plans will ask for, given each machine's ports, items and recorded keys."""

    @abstractmethod
    def default_ports(self, item: ItemT, ports: Sequence[Port], *, complete: bool) -> Sequence[Port]:
        """Where an item goes that chooses no port. Unless `complete`, the machine has other ports too."""

    @abstractmethod
    def keys(self, item: ItemT, port: Port) -> Iterable[str]:
        """What an item means on a port. Raises DeclarationError."""

    @abstractmethod
    def rules(self, settings: Settings, neighbours: Neighbours) -> Rules: ...

    def spec_entries(self, machine: Machine, index: int, port: Port) -> Mapping[str, Entry]:
        """By key, the entries of CAPO's specs in the spelling in which CAPO writes them."""
        return {}

    def learn_from(self, refusal: NeutronError) -> bool:
        """Whether a refused write taught something that makes a new plan worth trying."""
        return False

    def remarks(self, machine: Machine, owners: Iterable[tuple[str, ...]]) -> list[Finding]:
        """Findings about the machine as a whole, given the sources behind each wanted entry."""
        return []

    def unwritable(self, port: Port) -> Finding | None:
        """Why the port takes no entry of this field at all."""
        neutron = self.surroundings.neutron
        if self.attribute not in port.lists or not neutron.has_extension(self.extension):
            return error(
                "extension_missing",
                neutron.name,
                f"It does not offer the extension {self.extension} to this credential, so no {self.noun} can be set.",
                "Ask the cloud's operator for it, or withdraw the declaration.",
            )
        if not port.security_enabled:
            return error(
                "port_security_off",
                port,
                f"Its port security is off, so it takes no {self.noun} and passes all traffic already.",
                "Withdraw the declaration here, or choose another port with `port` or `network`. "
                "Port security is never switched.",
            )
        return None


AnyField = Field[Any]

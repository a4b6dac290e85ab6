"""What the planner must know about one kind of entry. Pairs and groups each supply their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

from .._model.findings import Finding
from .._model.resources import Port


@dataclass(frozen=True)
class Entry:
    """One element of a port's list."""

    #: The same for every spelling of the entry. Records hold keys.
    key: str
    #: How it is shown.
    label: str
    #: How Neutron gave it, and gets it back.
    wire: Any


class Claim(Enum):
    """Whether an entry belongs to one of the cluster's own controllers."""

    NONE = auto()
    CONTROLLER = auto()
    UNKNOWN = auto()


class Rules(Protocol):
    @property
    def limit(self) -> int | None:
        """The most entries that a port may hold."""

    def entries(self, port: Port) -> tuple[Entry, ...]:
        """What is on the port."""

    def new_entry(self, key: str) -> Entry:
        """How an entry is written when we add it."""

    def order(self, key: str) -> Any:
        """A sort key, so that the spelling and order of declarations never matter."""

    def claim(self, port: Port, key: str) -> Claim:
        """Asked only about entries that would be adopted or removed, since the answer may cost requests."""

    def refusal(self, port: Port, key: str) -> Finding | None:
        """Why this entry must not be added to this port."""

    def veto(self, port: Port, result: Sequence[str]) -> Finding | None:
        """Why the port must not end up with this list."""

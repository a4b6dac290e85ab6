"""What an audit asks, and what it finds beyond the plan."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from .entries import Entry, PortList
from .findings import Finding
from .plan import PortState
from .ranges import Network
from .resources import Port
from .steps import EntryStep, Step


@dataclass(frozen=True)
class Questions:
    explain: Network | None = None
    #: Judge as if CAPO's template controller were running.
    assume_erasing: bool = False


@dataclass(frozen=True)
class EntryState:
    """One entry of a port's list, with what becomes of it and who wants it."""

    key: str
    label: str
    #: `missing` is wanted, but cannot be added.
    state: Literal["present", "added", "adopted", "removed", "missing"]
    sources: tuple[str, ...] = ()
    #: Whose an entry without a source is. Only the audit looks into that.
    undeclared_owner: Literal["unknown", "nobody", "controller"] = "unknown"

    @property
    def owner(self) -> str:
        return "declared" if self.sources else "nobody" if self.state == "removed" else self.undeclared_owner

    @property
    def stays(self) -> bool:
        """Whether it is on the port once that is reconciled."""
        return self.state not in ("removed", "missing")


@dataclass(frozen=True)
class PortListing:
    """One list of one port, entry by entry."""

    port_list: PortList
    port: Port
    entries: tuple[EntryState, ...]

    @classmethod
    def of(cls, state: PortState, steps: Iterable[Step]) -> PortListing:
        own = [step for step in steps if isinstance(step, EntryStep) and step.port_list == state.port_list]
        actions = {(step.action, step.entry.spelling): step.entry for step in own if step.port.id == state.port.id}

        def staying(entry: Entry) -> EntryState:
            added, adopted = (("add", entry.spelling) in actions), (("adopt", entry.spelling) in actions)
            wanting = state.owners.get(entry.key, ())
            return EntryState(
                entry.key, entry.label, "added" if added else "adopted" if adopted else "present", wanting
            )

        gone = [EntryState(each.key, each.label, "removed") for (do, _text), each in actions.items() if do == "remove"]
        return cls(state.port_list, state.port, (*map(staying, state.entries), *gone))


@dataclass(frozen=True)
class Answer:
    """Whether an address passes a machine's ports, and why."""

    #: None if it cannot be told.
    passes: bool | None
    reason: str


@dataclass(frozen=True)
class HostAudit:
    findings: tuple[Finding, ...] = ()
    listings: tuple[PortListing, ...] = ()
    #: For each VIP that the machine is selected for, whether its port passes it. None is not known.
    vips: Mapping[str, bool | None] = field(default_factory=dict)
    #: The answer about `Questions.explain`.
    answer: Answer | None = None

"""What became of a port and of a host, in the form that tasks return."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from .._model import sources
from .._model.data import Json
from .._model.findings import CapoError, Finding, error, has_error, printable, warning
from .._model.resources import Port
from .._plan.field import AnyField
from .._plan.port import PortPlan
from .._plan.rules import Entry

Status = Literal["in_sync", "updated", "skipped", "failed"]


@dataclass
class PortChange:
    """This run's own changes to a port, gathered over its attempts. Other writers' changes are never shown as ours."""

    port: Port
    entries: tuple[Entry, ...]
    owners_before: Mapping[str, tuple[str, ...]]
    owners: Mapping[str, tuple[str, ...]]
    added: list[Entry] = field(default_factory=list)
    removed: list[Entry] = field(default_factory=list)
    adopted: list[str] = field(default_factory=list)

    @classmethod
    def starting_from(cls, plan: PortPlan) -> PortChange:
        return cls(plan.port, plan.before, plan.owners_before, plan.owners_before)

    @property
    def before(self) -> list[Entry]:
        added = {entry.label for entry in self.added}
        return [*(entry for entry in self.entries if entry.label not in added), *self.removed]

    def as_result(self) -> Json:
        return {
            "id": self.port.id,
            "name": self.port.name,
            "before": sorted(entry.key for entry in self.before),
            "after": sorted(entry.key for entry in self.entries),
            "added": [entry.key for entry in self.added],
            "removed": [entry.key for entry in self.removed],
            "adopted": self.adopted,
        }

    def diff(self, noun: str) -> Json | None:
        before = _lines(self.before, self.owners_before, ())
        after = _lines(self.entries, self.owners, self.adopted)
        header = printable(f"{noun} of {self.port}")
        return (
            None
            if before == after
            else {"before_header": header, "after_header": header, "before": before, "after": after}
        )


@dataclass
class Outcome:
    changed: bool = False
    #: Why the machine was passed over.
    skipped: str = ""
    ports: dict[str, PortChange] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    #: For changes that no port's diff shows.
    other_diffs: list[Json] = field(default_factory=list)
    #: For changes to what the machine shares with its cluster. They are shown beside its own.
    shared_diffs: list[Json] = field(default_factory=list)

    @property
    def status(self) -> Status:
        if has_error(self.findings):
            return "failed"
        if self.changed:
            return "updated"
        return "skipped" if self.skipped else "in_sync"

    def change_of(self, plan: PortPlan) -> PortChange:
        if plan.port.id not in self.ports:
            self.ports[plan.port.id] = PortChange.starting_from(plan)
        return self.ports[plan.port.id]

    def note_recorded(self, plans: Iterable[PortPlan], record_diff: Json) -> None:
        self.changed = True
        self.other_diffs = [record_diff]
        for plan in plans:
            change = self.change_of(plan)
            change.owners = plan.owners
            change.adopted += [key for key in plan.adopt if key not in change.adopted]

    def note_written(self, of: AnyField, plan: PortPlan) -> None:
        self.changed = True
        change = self.change_of(plan)
        change.entries = plan.after
        change.added += plan.add
        change.removed += plan.remove
        neutron = of.surroundings.neutron
        if not neutron.guards_writes(plan.port):
            message = "It lacks the extension revision-if-match, so a write can undo another's of the same moment."
            self.findings.append(warning("write_unguarded", neutron.name, message, "Ask the cloud's operator for it."))

    def diffs(self, noun: str) -> list[Json]:
        own = [diff for change in self.ports.values() if (diff := change.diff(noun))] or self.other_diffs
        return [*own, *self.shared_diffs]

    def as_result(self, noun: str) -> Json:
        return {
            "status": self.status,
            "changed": self.changed,
            "reason": printable(self.skipped),
            "ports": [change.as_result() for change in self.ports.values()],
            "findings": [finding.as_dict() for finding in dict.fromkeys(self.findings)],
            "diff": self.diffs(noun),
        }


@contextmanager
def failing_only(*outcomes: Outcome) -> Iterator[None]:
    """Confine a failure to some hosts: one bad machine, cluster or cloud must not stop the others."""
    try:
        yield
    except Exception as failure:  # noqa: BLE001 - not even a fault of ours may end a run that is half written
        finding = failure.finding if isinstance(failure, CapoError) else _internal(failure)
        for outcome in outcomes:
            outcome.findings.append(finding)


def _internal(failure: Exception) -> Finding:
    place = failure.__traceback__
    while place and place.tb_next:
        place = place.tb_next
    where = f"{place.tb_frame.f_code.co_name}, line {place.tb_lineno}" if place else "an unknown place"
    # The exception's own text is left out: it may quote a credential.
    message = f"An unexpected {type(failure).__name__} was raised in {where}."
    return error(
        "internal_error", "capo.networking", message, "Please report this, with the versions of CAPO and Neutron."
    )


def _lines(entries: Iterable[Entry], owners: Mapping[str, tuple[str, ...]], adopted: Iterable[str]) -> str:
    lines = []
    for entry in sorted(entries, key=lambda entry: entry.label):
        names = ", ".join(sources.describe(owner) for owner in owners.get(entry.key, ()) if owner != sources.TASK)
        comment = f"adopted for {names}" if entry.key in adopted else names
        lines.append(printable(f"{entry.label}  # {comment}" if comment else entry.label) + "\n")
    return "".join(lines)

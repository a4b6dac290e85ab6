"""Going through a task's machines so that each one's failure stays its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from .._clients.openstack.credentials import Credential
from .._clients.threads import grouped, in_parallel
from .._model.findings import printable
from .._model.machine import Machine
from .connections import Connections
from .hosts import Host
from .machine import GONE
from .management import Management
from .outcome import Outcome, failing_only

Settings = TypeVar("Settings")

#: How many clusters or clouds are talked to at once. It is high because each may be waiting for a time-out.
PARALLEL_SITES = 16


@dataclass(eq=False)
class Visit(Generic[Settings]):
    host: Host
    settings: Settings
    management: Management
    machine: Machine
    outcome: Outcome

    def refresh(self) -> bool:
        """Read the machine again. False if it may no longer be written to."""
        fresh = self.management.reread(self.machine)
        self.machine = fresh or self.machine
        self.outcome.skipped = _off_limits(fresh)
        return not self.outcome.skipped

    def note_idle(self, waiting_for: str = "") -> None:
        """With nothing to do, a machine that is not ready counts as skipped, not as in sync."""
        if waiting_for:
            self.outcome.skipped = f"waiting for {waiting_for}"
        else:
            self.outcome.skipped = "" if self.machine.state == "ready" else _state(self.machine)

    def note_change(self, header: str, before: str, after: str) -> None:
        self.outcome.changed = True
        headers = dict.fromkeys(("before_header", "after_header"), printable(header))
        before, after = (f"{printable(text)}\n" if text else "" for text in (before, after))
        self.outcome.other_diffs.append({**headers, "before": before, "after": after})


def locate(
    hosts: Sequence[tuple[Host, Settings]], connections: Connections
) -> tuple[dict[str, Outcome], list[Visit[Settings]]]:
    """An outcome for every host, and a visit to each whose machine may be written to."""
    outcomes = {host.name: Outcome() for host, _settings in hosts}

    def locate_all(part: list[tuple[Host, Settings]]) -> list[Visit[Settings]]:
        visits = []
        for host, settings in part:
            outcome = outcomes[host.name]
            with failing_only(outcome):
                management = connections.management(host)
                machine = management.machine(host)
                outcome.skipped = _off_limits(machine)
                if machine and machine.writable:
                    visits.append(Visit(host, settings, management, machine, outcome))
        return visits

    namespaces = grouped(hosts, lambda pair: pair[0].key.namespace).values()
    return outcomes, [visit for part in in_parallel(locate_all, namespaces, PARALLEL_SITES) for visit in part]


def for_each(visits: Iterable[Visit[Settings]], work: Callable[[Visit[Settings]], None], workers: int = 1) -> None:
    def confined(visit: Visit[Settings]) -> None:
        with failing_only(visit.outcome):
            work(visit)

    in_parallel(confined, visits, workers)


def for_each_cloud(
    visits: Iterable[Visit[Settings]], work: Callable[[Credential, list[Visit[Settings]]], None]
) -> None:
    clouds: dict[Credential, list[Visit[Settings]]] = {}

    def assign(visit: Visit[Settings]) -> None:
        credential = visit.management.credential(visit.host, visit.machine)
        visit.outcome.findings += credential.warnings
        clouds.setdefault(credential, []).append(visit)

    for_each(visits, assign)

    def confined(credential: Credential) -> None:
        with failing_only(*(visit.outcome for visit in clouds[credential])):
            work(credential, clouds[credential])

    in_parallel(confined, clouds, PARALLEL_SITES)


def _off_limits(machine: Machine | None) -> str:
    if machine is None:
        return GONE
    return "" if machine.writable else _state(machine)


def _state(machine: Machine) -> str:
    return f"{machine.state}: {machine.reason}"

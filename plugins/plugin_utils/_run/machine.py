"""Bringing one field of one machine to its plan, safely beside other writers and against being killed.

The order is what makes that safe: record, then write the ports, then trim the record.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from .._fleet.records import Machine
from .._http import ConflictError
from .._openstack.neutron import NeutronError
from .._openstack.resources import Port
from .._plan.field import AnyField, Neighbours, Settings
from .._plan.machine import MachinePlan, Situation, plan_machine
from .._plan.port import PortPlan
from .._plan.record import BySource
from .._plan.release import plan_forgetting, plan_removal
from .budget import RemovalBudget
from .hosts import Host
from .management import Management
from .outcome import Outcome
from .record_store import RecordStore
from .writing import until_no_conflict, write_port

GONE = "the machine no longer exists"


def reason_to_skip(machine: Machine, settings: Settings) -> str:
    needs_ports = settings.release != "forget"
    # A server can outlive its OpenStackMachine, which held the spec and the record: nothing is known to be unwanted.
    if machine.writable and machine.holders and (machine.ports or not needs_ports):
        return ""
    return f"{machine.state}: {machine.reason}"


class MachineJob:
    def __init__(
        self,
        kind: type[AnyField],
        host: Host,
        settings: Settings,
        management: Management,
        machine: Machine,
        outcome: Outcome,
    ) -> None:
        self.host = host
        self.settings = settings
        self.management = management
        self.machine = machine
        self.outcome = outcome
        self.plan = MachinePlan()
        #: Both stay unset when only a record is dropped, which needs no cloud.
        self.field: AnyField | None = None
        self.live: dict[str, Port] = {}

        self._kind = kind
        self._records = RecordStore(management.api, kind.record_annotation)
        self._added: dict[str, BySource] = {}
        machine_ports = management.namespace(host.key.namespace).machine_ports
        self._neighbours = Neighbours(machine_ports, lambda: management.pod_ranges(host))

    def make_plan(self) -> None:
        if self.field is None:
            self.plan = plan_forgetting(self._kind, self.machine, for_vips=self.settings.for_vips)
        else:
            planner = plan_removal if self.settings.release and not self.settings.for_vips else plan_machine
            self.plan = planner(
                self.field, Situation(self.machine, self.live, self.settings, self._neighbours, self._added)
            )
        for port in self.plan.ports:
            self.outcome.change_of(port).entries = port.before

    def assume(self, ports: Mapping[str, Port], record: str | None) -> None:
        """For check mode: start from what another plan would leave."""
        self.live = {port_id: ports.get(port_id, port) for port_id, port in self.live.items()}
        self.machine = self._records.assume(self.machine, record)
        self.outcome.ports.clear()

    @property
    def unsettled(self) -> bool:
        """Whether there is something to write, or a missing port that a deletion under way would explain."""
        return self.plan.changes or (self.field is not None and any(p.id not in self.live for p in self.machine.ports))

    def settle(self, budget: RemovalBudget, *, check_mode: bool) -> None:
        def attempt(stale: bool) -> None:
            # A removal, and a second attempt, rest on reads of their own.
            sharing = self.plan.changes and not self.plan.removes and not stale
            if not self._refresh(ports_too=stale, sharing=sharing):
                return
            self.make_plan()
            if sharing and self.plan.removes:
                raise ConflictError("its declarations have changed")
            budget.spend([self.plan])
            (self._pretend if check_mode else self._apply)()

        if check_mode and self.plan.changes:
            self._pretend()
        else:
            until_no_conflict(self.machine.key, attempt)

    def _refresh(self, *, ports_too: bool, sharing: bool) -> bool:
        """Read the machine again: it may have been paused, deleted or declared anew since the lists were read."""
        if ports_too and self.field:
            self.live = self.field.surroundings.neutron.ports(port.id for port in self.machine.ports)
        fresh = self.management.reread(self.machine, sharing=sharing)
        self.outcome.skipped = reason_to_skip(fresh, self.settings) if fresh else GONE
        if fresh is None or self.outcome.skipped:
            self.plan = MachinePlan()
            return False
        # Ports and record only fit together if the record was the same before and after the ports were read.
        moved = self._records.texts(fresh) != self._records.texts(self.machine) or fresh.ports != self.machine.ports
        self.machine = fresh
        if moved:
            raise ConflictError("its record has changed")
        return True

    def _pretend(self) -> None:
        self._note_recorded(self.plan.record_after)
        for port in self.plan.ports:
            if port.writes and self.field:
                self.outcome.note_written(self.field, port)

    def _apply(self) -> None:
        plan = self.plan
        self._store(plan.stored, plan.record_ahead)
        recorded = plan.record_ahead
        # Additions first: an entry that moves between ports is never on neither.
        writes = sorted((port for port in plan.ports if port.writes), key=lambda port: not port.add)
        try:
            for port in writes:
                self._write(port)
            self._store(recorded, plan.record_after)
            recorded = plan.record_after
        except NeutronError as refusal:
            if not refusal.uncertain and port is writes[0]:
                # Otherwise the record would go on asking for the entry once its variable is no longer set.
                with suppress(ConflictError):
                    self._store(recorded, plan.stored)
                    recorded = plan.stored
            if self.field and self.field.learn_from(refusal):
                raise ConflictError(refusal.finding.message) from None
            raise
        finally:
            self._note_recorded(recorded)
        # A rival run may have trimmed an entry from the record while it was not yet on the port.
        if recorded and any(port.add for port in writes) and not self._records.unchanged(self.machine):
            raise ConflictError("its record has changed")

    def _write(self, port: PortPlan) -> None:
        if self.field is None:
            return
        self.live[port.port.id] = write_port(self.field, self.field.rules(self.settings, self._neighbours), port)
        self.outcome.note_written(self.field, port)
        added = {entry.key for entry in self.outcome.change_of(port).added}
        self._added[port.port.id] = {source: keys & added for source, keys in port.record_ahead.wanted.items()}

    def _store(self, old: str | None, new: str | None) -> None:
        if old != new:
            self.machine = self._records.store(self.machine, new)

    def _note_recorded(self, text: str | None) -> None:
        if text != self.plan.stored:
            self.outcome.note_recorded(self.plan.ports, self._records.diff(self.machine, self.plan.stored, text))

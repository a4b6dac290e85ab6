"""Bringing one field of one machine to its plan, safely beside other writers and against being killed.

The order is what makes that safe: record, then write the ports, then trim the record.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from .._clients.http import ApiError, ConflictError
from .._clients.openstack.neutron import NeutronError
from .._model import record
from .._model.findings import CapoError
from .._model.machine import Machine
from .._model.resources import Port
from .._plan.field import AnyField, Neighbours, Settings
from .._plan.machine import MachinePlan, Situation, plan_machine
from .._plan.order import in_write_order
from .._plan.port import PortPlan
from .._plan.release import plan_forgetting, plan_removal
from .._plan.rules import Rules
from .budget import RemovalBudget
from .hosts import Host
from .management import Management
from .outcome import Outcome
from .record_store import RecordStore
from .write_log import WriteLog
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
        self._log = WriteLog()
        #: The id of the port that is being written, or at which the last attempt ended.
        self._writing = ""
        #: Each text that was stored as the record and is not yet reported, with the plan that called for it.
        self._stored: list[tuple[MachinePlan, str | None]] = []
        machine_ports = management.namespace(host.key.namespace).machine_ports
        self._neighbours = Neighbours(machine_ports, lambda: management.pod_ranges(host))

    def make_plan(self) -> None:
        if self.field is None:
            self.plan = plan_forgetting(self._kind, self.machine, for_vips=self.settings.for_vips)
        else:
            planner = plan_removal if self.settings.release and not self.settings.for_vips else plan_machine
            situation = Situation(
                self.machine,
                self.live,
                self.settings,
                self._neighbours,
                self._log.added,
                frozenset(self._log.failed_ports),
                self._log.refused_edits,
            )
            self.plan = planner(self.field, situation)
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
            self._writing = ""
            # A removal, and a second attempt, rest on reads of their own.
            sharing = self.plan.changes and not self.plan.removals and not stale
            if not self._refresh(ports_too=stale, sharing=sharing):
                return
            self.make_plan()
            if sharing and self.plan.removals:
                raise ConflictError("its declarations have changed")
            budget.spend(self.plan.removals)
            (self._pretend if check_mode else self._apply)()

        try:
            if check_mode and self.plan.changes:
                self._pretend()
            else:
                self._until_settled(attempt)
        finally:
            self._report_record()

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

    def _until_settled(self, attempt: Callable[[bool], None]) -> None:
        """A port that cannot be written fails the host, and the other ports are then planned and written without it."""
        while True:
            try:
                return until_no_conflict(self.machine.key, attempt)
            except CapoError as failure:
                if not self._writing:
                    raise
                self.outcome.findings.append(failure.finding)
                self._log.failed_ports.add(self._writing)
                if failure.finding.code == "write_conflict":
                    self._log.note_refused(self._writing)

    def _pretend(self) -> None:
        self._stored.append((self.plan, self.plan.record_after))
        for port in self.plan.ports:
            if port.writes and self.field:
                self.outcome.note_written(self.field, port)

    def _apply(self) -> None:
        plan = self.plan
        self._store(plan.stored, plan.record_ahead)
        if self.field:
            self._write_ports(self.field)
        self._store(plan.record_ahead, plan.record_after)
        # A rival run may have trimmed an entry from the record while it was not yet on the port.
        if plan.record_after and any(port.add for port in plan.ports) and not self._records.unchanged(self.machine):
            raise ConflictError("its record has changed")

    def _write_ports(self, field: AnyField) -> None:
        rules = field.rules(self.settings, self._neighbours)
        writes = list(in_write_order(self.plan.ports, rules))
        old, new = (record.decode(text, field.is_key) for text in (self.plan.stored, self.plan.record_ahead))
        for port_id in {write.port.id for write in writes}:
            self._log.note_recorded(port_id, old, new)
        for write in writes:
            self._writing = write.port.id
            self._write(field, rules, replace(write, port=self.live[write.port.id]))
            self._writing = ""

    def _write(self, field: AnyField, rules: Rules, plan: PortPlan) -> None:
        try:
            self.live[plan.port.id] = write_port(field, rules, plan)
        except ApiError as refusal:
            if not refusal.uncertain:
                self._log.note_refused(plan.port.id)
            if isinstance(refusal, NeutronError) and field.learn_from(refusal):
                raise ConflictError(refusal.finding.message) from None
            raise
        self.outcome.note_written(field, plan)
        added = {entry.key for entry in self.outcome.change_of(plan).added}
        self._log.note_written(
            plan.port.id, {source: keys & added for source, keys in plan.record_ahead.wanted.items()}
        )

    def _store(self, old: str | None, new: str | None) -> None:
        if old != new:
            self.machine = self._records.store(self.machine, new)
            self._stored.append((self.plan, new))

    def _report_record(self) -> None:
        """Only the net change is reported, so what was recorded for a refused write and taken back again is none."""
        stored, self._stored = self._stored, []
        if not stored:
            return
        (first, _text), (last, text) = stored[0], stored[-1]
        if first.stored != text:
            undone = self._log.refused_edits
            earlier = [port for plan, _text in stored for port in plan.ports if port.port.id not in undone]
            self.outcome.note_recorded([*earlier, *last.ports], self._records.diff(self.machine, first.stored, text))

"""Writing one list of one machine, safely beside other writers and against being killed.

The order is what makes that safe: store the record, write the ports under a precondition, then trim the record.
"""

from __future__ import annotations

import time
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, cast

from .._clients.http import ConflictError
from .._model import facts
from .._model.concerns import GROUPS, PAIRS
from .._model.entries import GROUP_LIST, PAIR_LIST, PortList
from .._model.findings import CapoError
from .._model.plan import MachinePlan, PortWrite
from .._model.request import ClusterTargets, Target
from .._model.resources import Port
from .._model.sites import CloudId
from .._model.snapshot import Snapshot
from .._planning.groups.plan import plan_groups
from .._planning.lists.case import EarlierWrites
from .._planning.pairs.plan import plan_pairs
from .._planning.vips.cluster import ClusterVips
from .._reading.reader import Since
from .execution import VIP_SOURCE_FACTS, Execution
from .machine import MachineExecutor
from .ports import warn_if_unguarded, write_port
from .record_store import RecordStore
from .write_log import WriteLog


class ListExecutor(MachineExecutor):
    port_list: ClassVar[PortList]

    def __init__(self, run: Execution, cluster: ClusterTargets, target: Target, plan: MachinePlan) -> None:
        super().__init__(run, cluster, target, plan)
        self._log = WriteLog(self.port_list, plan)
        #: The id of the port that is being written, or at which the last attempt ended.
        self._writing = ""
        #: Facts that are too old for any attempt.
        self.since: Since = {}

    @abstractmethod
    def planner(self, snapshot: Snapshot, earlier: EarlierWrites) -> MachinePlan: ...

    def apply_or_raise(self, *, stale: bool) -> None:
        """A port that cannot be written fails the host, and the other ports are then planned and written without it."""
        while True:
            try:
                return super().apply_or_raise(stale=stale)
            except CapoError as failure:
                if not self._writing:
                    raise
                self.findings.append(failure.finding)
                self._log.note_failed(self._writing, refused=failure.finding.code == "write_conflict")

    def attempt(self, *, stale: bool) -> None:
        self._writing = ""
        self._read_and_plan(stale=stale)
        plan = self.plan
        self.run.count_removals(plan.steps)
        self._log.note_planned(plan)

        self._store_record(plan.record_stored, plan.record_ahead)
        self._log.note_recorded_ahead(plan)
        ports = {write.port.id: write.port for write in plan.writes}
        for write in plan.writes:
            ports[write.port.id] = self._write_port(replace(write, port=ports[write.port.id]))
        self._store_record(plan.record_ahead, plan.record_after)

        # A rival run may have trimmed an entry from the record while it was not yet on the port.
        if plan.record_after and any(write.add for write in plan.writes) and not self._records.unchanged(self.machine):
            raise ConflictError("its record has changed")

    def result(self) -> MachinePlan:
        return replace(super().result(), steps=self._log.steps(), ports=self._log.port_states())

    @cached_property
    def _records(self) -> RecordStore:
        api = self.run.connections.management(self.target.access.management)
        return RecordStore(api, self.port_list.record_annotation)

    def _read_and_plan(self, *, stale: bool) -> None:
        """Reads the machine with its record, then the sources. In the other order, a newer run's entry looks withdrawn.

        The ports are read again only if they are known to be `stale`. Otherwise If-Match tells whether they were.
        """
        removing, before = _removes(self.plan), self.machine
        given = self.reread(sharing=not (stale or removing))
        # The ports that were read before fit the record only if no other run has written since.
        stale = (
            stale
            or self._records.texts(self.machine) != self._records.texts(before)
            or self.machine.ports != before.ports
        )

        since: Since = {}
        if stale:
            since = dict.fromkeys((facts.PortWithId, *VIP_SOURCE_FACTS), time.monotonic())
        elif removing:
            # The Nodes are the longest list, and are not read again for each machine.
            since = {**dict.fromkeys(VIP_SOURCE_FACTS, time.monotonic()), facts.Nodes: self.run.began}
        self.replan(lambda snapshot: self.planner(snapshot, self._log.earlier_writes()), given, {**self.since, **since})
        if _removes(self.plan) and not (stale or removing):
            # This plan removes something without having read its sources again. The next attempt does read them.
            raise ConflictError("its declarations have changed")

    def _store_record(self, old: str | None, new: str | None) -> None:
        if old != new:
            self.machine = self._records.store(self.machine, new)
            self._log.note_stored(self.plan, new)

    def _write_port(self, write: PortWrite) -> Port:
        self._writing = write.port.id
        cloud = cast("CloudId", self.plan.cloud)
        port = write_port(self.run.reader, self.neutron(), cloud, self.port_list, write, self._log.note_refused)
        self._writing = ""
        self._log.note_written(self.plan, write)
        self.findings += warn_if_unguarded(self.neutron(), write.port)
        return port


class PairsExecutor(ListExecutor):
    concern = PAIRS
    port_list = PAIR_LIST

    def planner(self, snapshot: Snapshot, earlier: EarlierWrites) -> MachinePlan:
        return plan_pairs(self.target, snapshot, ClusterVips(self.cluster, snapshot), earlier)


class GroupsExecutor(ListExecutor):
    concern = GROUPS
    port_list = GROUP_LIST

    def planner(self, snapshot: Snapshot, earlier: EarlierWrites) -> MachinePlan:
        return plan_groups(self.target, snapshot, earlier)


def _removes(plan: MachinePlan) -> bool:
    return any(write.remove for write in plan.writes)

"""The engine. Every task that reads or writes the fleet is one call of one of its methods.

request -> read -> Snapshot -> plan -> Plan -> apply -> Outcome
            ^                    |               |
            +-- facts it lacks --+               +-- before each write: read again, plan again
"""

from __future__ import annotations

from functools import partial

from ._applying.execution import OnProgress
from ._applying.executor import apply_plan
from ._applying.named_ports import apply_to_named_ports
from ._clients.connections import Connections
from ._model import facts
from ._model.audit import HostAudit, Questions
from ._model.cluster import Namespace
from ._model.outcome import HostOutcome, Outcome
from ._model.request import PortsRequest, Request
from ._model.sites import Management
from ._planning.audit.checks import audit_fleet
from ._planning.planner import plan_fleet, plan_named_ports
from ._reading.reader import Reader


class Engine:
    """Serves one task. Each credential logs in once. Each fact is read once, and again only ahead of a write."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._reader = Reader(connections)

    def reconcile(self, request: Request, progress: OnProgress, *, check_mode: bool) -> Outcome:
        self._connections.limit_concurrency(request.concurrency)
        plan = self._reader.plan(partial(plan_fleet, request))
        if not check_mode:
            plan = apply_plan(request, plan, self._reader, self._connections, progress)
        return Outcome.of(plan)

    def audit(self, request: Request, questions: Questions) -> tuple[Outcome, dict[str, HostAudit]]:
        """What `reconcile` would do, and by target name what the audit's own checks find. It writes nothing."""
        self._connections.limit_concurrency(request.concurrency)
        plan = self._reader.plan(partial(plan_fleet, request))
        return Outcome.of(plan), self._reader.plan(partial(audit_fleet, request, plan, questions))

    def reconcile_named_ports(self, request: PortsRequest, *, check_mode: bool) -> HostOutcome:
        self._connections.limit_concurrency(request.options.capo_concurrency)
        plans = self._reader.plan(partial(plan_named_ports, request))
        if not check_mode:
            plans = apply_to_named_ports(request, plans, self._reader, self._connections)
        return HostOutcome.of(plans.values())

    def namespace(self, management: Management, name: str) -> Namespace:
        """For a task that has no inventory, and so must find its machines before it can ask for anything."""
        return self._reader.plan(lambda snapshot: snapshot[facts.NamespaceContents(management, name)])

"""What all the parts of one plan share while they are carried out."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from .._clients.connections import Connections
from .._clients.threads import Memo
from .._model import facts
from .._model.cluster import Namespace
from .._model.concerns import Concern
from .._model.facts import Fact
from .._model.findings import CapoError
from .._model.machine import Machine
from .._model.plan import Plan
from .._model.request import Request, Target
from .._model.sites import Management
from .._model.steps import Step
from .._planning.bounds import over_bounds, removals_of
from .._reading.objects.listing import FreshObjects, RecentObjects
from .._reading.objects.namespaces import reread_machine
from .._reading.reader import Reader

#: Told a concern, and how many machines have steps for it, each time one of those machines is done.
OnProgress = Callable[[Concern, int], None]

#: All that a workload cluster tells, and so all that a source of VIPs can know beyond the Cluster.
VIP_SOURCE_FACTS: tuple[type[Fact[Any]], ...] = tuple(facts.WorkloadFact.__subclasses__())


class Execution:
    def __init__(self, request: Request, plan: Plan, reader: Reader, connections: Connections) -> None:
        self.request = request
        self.reader = reader
        self.connections = connections
        #: What the plan was made from.
        self.snapshot = reader.snapshot()
        self.began = time.monotonic()
        self._removals = plan.removals
        self._lock = threading.Lock()
        self._recent: Memo[Management, RecentObjects] = Memo(lambda site: RecentObjects(connections.management(site)))

    def count_removals(self, steps: Iterable[Step]) -> None:
        """A new plan may remove more than the first. Raises CapoError if that would pass capo_max_removals."""
        with self._lock:
            removals = removals_of(steps, self._removals)
            for refusal in over_bounds(removals, self.request.max_removals).values():
                raise CapoError.of(refusal)
            self._removals = removals

    def reread(self, target: Target, machine: Machine, *, sharing: bool = False) -> Namespace:
        """The target's namespace with that machine as it is now: it may have been paused, deleted or declared anew.

        With `sharing`, its template, deployment and the like may be as another machine has read them within a second.
        """
        site, holders = target.access.management, [holder.ref for holder in machine.holders]
        objects = FreshObjects(self.connections.management(site), holders, self._recent(site) if sharing else None)
        return reread_machine(objects, self.reader.snapshot()[target.namespace], machine)

"""The reader: it fetches the facts that a planner lacks, and keeps them for the rest of the task."""

from __future__ import annotations

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from .._clients.connections import Connections
from .._clients.threads import in_parallel
from .._model import facts
from .._model.data import grouped
from .._model.facts import Fact
from .._model.findings import Finding, finding_for
from .._model.resources import Refusals
from .._model.sites import CloudId, Site
from .._model.snapshot import NotReadError, Snapshot
from . import cloud, management, workload

Value = TypeVar("Value")

#: By type of fact, the time on the monotonic clock before which a reading counts as too old.
Since = Mapping[type[Fact[Any]], float]

#: How many clusters and clouds are talked to at once. It is high because each may be waiting for a time-out.
PARALLEL_SITES = 16


class Reader:
    """It is shared by all threads of a task. What it knows of a fact only ever gets newer."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        #: Each site's types are read in this order.
        self._readers = {**management.READERS, **cloud.READERS, **workload.readers()}
        self._values: dict[Fact[Any], Any] = {}
        self._read_at: defaultdict[type, dict[Fact[Any], float]] = defaultdict(dict)
        self._lock = threading.RLock()
        self._requests_under_way: dict[tuple[Site, type], threading.Lock] = {}

    def plan(
        self,
        planner: Callable[[Snapshot], Value],
        given: Mapping[Fact[Any], Any] | None = None,
        since: Since | None = None,
    ) -> Value:
        """Calls the planner until it lacks nothing.

        `given` holds facts that the caller has read for itself. Facts older than `since` are read again if the planner
        asks for them. Should that fail, this planner sees the failure, and other callers keep the earlier value.
        """
        own = dict(given or {})
        while True:
            try:
                return planner(self.snapshot(own, since))
            except NotReadError as unread:
                by_site = grouped(unread.lacking, lambda fact: fact.site).values()
            in_parallel(lambda wanted: self._read_site(wanted, since or {}, own), by_site, PARALLEL_SITES)

    def snapshot(self, given: Mapping[Fact[Any], Any] | None = None, since: Since | None = None) -> Snapshot:
        with self._lock:
            values = self._values.copy()
            for kind, oldest in (since or {}).items():
                for fact, read_at in self._read_at[kind].items():
                    if read_at < oldest and not isinstance(values[fact], Finding):
                        del values[fact]
        values.update(given or {})
        return Snapshot(values, time.time())

    def learn(self, fact: Fact[Value], value: Value | Finding, requested_at: float) -> None:
        """Keeps what a reply has shown, unless a later request has already answered the same fact."""
        with self._lock:
            read_at = self._read_at[type(fact)]
            if read_at.get(fact, requested_at) <= requested_at:
                self._values[fact], read_at[fact] = value, requested_at

    def learn_refusal(self, cloud_id: CloudId, change: Callable[[Refusals], Refusals]) -> None:
        fact = facts.RefusalsSoFar(cloud_id)
        with self._lock:
            self.learn(fact, change(self._values.get(fact, Refusals())), time.monotonic())

    def _read_site(self, wanted: Sequence[Fact[Any]], since: Since, own: dict[Fact[Any], Any]) -> None:
        site, by_type = wanted[0].site, grouped(wanted, type)
        for kind in (kind for kind in self._readers if kind in by_type):
            # Threads that lack the same facts wait for one request.
            with self._requests_under_way.setdefault((site, kind), threading.Lock()):
                read_at, oldest = self._read_at[kind], since.get(kind, -math.inf)
                if lacking := [fact for fact in by_type[kind] if fact not in read_at or read_at[fact] < oldest]:
                    self._read(lacking, own)

    def _read(self, lacking: Sequence[Fact[Any]], own: dict[Fact[Any], Any]) -> None:
        """All of the facts have the same site and type. The failure to read one again goes to `own`."""
        requested_at = time.monotonic()
        try:
            answers = dict(self._readers[type(lacking[0])](self._connections, lacking))
        except Exception as failure:  # noqa: BLE001 - a fault of ours becomes the finding internal_error
            answers = dict.fromkeys(lacking, finding_for(failure))
        for fact, value in answers.items():
            if isinstance(value, Finding) and fact in self._values:
                own[fact] = value
            else:
                self.learn(fact, value, requested_at)

"""Remembering enough of one kind's objects to tell a change that matters from one that does not."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._model.data import Json
from .._model.findings import CapoError
from .aspects import Interest

#: A namespace and a cluster's name. An empty name stands for every cluster in the namespace.
ClusterKey = tuple[str, str]

# A workload cluster's server is a tenant's, and could otherwise fill our memory with objects that never go.
_MOST_OBJECTS = 100_000


@dataclass(frozen=True)
class Seen:
    clusters: tuple[ClusterKey, ...]
    digests: Mapping[str, bytes]
    lead: Any = None


class Tracker:
    """Written by one thread. Others may read `seen()` and `version`."""

    def __init__(
        self,
        interest: Interest,
        clusters_of: Callable[[Json], Iterable[ClusterKey]],
        report: Callable[[ClusterKey, set[str]], None],
    ) -> None:
        self._interest = interest
        self._clusters_of = clusters_of
        self._report = report
        self._seen: dict[bytes, Seen] = {}
        self.version = 0

    def seen(self) -> list[Seen]:
        return list(self._seen.values())

    def replace(self, items: list[Json]) -> None:
        """Take a whole list, and report what happened while nobody was watching."""
        for key in self._seen.keys() - set(map(_key, items)):
            self._forget(key)
        for item in items:
            self.update(item)

    def update(self, item: Json) -> None:
        digests = {reason: _digest(value) for reason, value in self._interest.aspects(item).items() if value}
        now = Seen(tuple(self._clusters_of(item)), digests, self._interest.lead(item))
        key = _key(item)
        before = self._seen.get(key)
        if now == before:
            return
        if before is None and len(self._seen) >= _MOST_OBJECTS:
            message = f"There are more than {_MOST_OBJECTS} objects of this kind."
            raise CapoError("watch_failed", "its API server", message, "Look for what keeps making them.")
        self._seen[key] = now
        self.version += 1
        if before is None:
            counted = self._interest.on_arrival
            self._tell(now, {reason for reason in digests if counted is None or reason in counted})
        else:
            self._tell(now, {reason for reason, _value in digests.items() ^ before.digests.items()})

    def remove(self, item: Json) -> None:
        self._forget(_key(item))

    def _forget(self, key: bytes) -> None:
        before = self._seen.pop(key, None)
        self.version += 1
        if before and self._interest.on_departure:
            self._tell(before, set(before.digests))

    def _tell(self, seen: Seen, reasons: set[str]) -> None:
        for cluster in seen.clusters if reasons else ():
            self._report(cluster, reasons)


def _key(item: Json) -> bytes:
    return _digest([item["metadata"].get("namespace", ""), item["metadata"]["name"]])


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=16).digest()

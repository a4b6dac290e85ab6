"""The changes that still wait for a run, and when that run is due. Times are the caller's, in seconds."""

from __future__ import annotations

import threading
from collections.abc import Iterable

from .tracker import ClusterKey

FLEET: ClusterKey = ("", "")
Changes = dict[ClusterKey, set[str]]

# Changes that never pause get their run after this many windows.
_MOST_WINDOWS = 10
# A run may fail on a server that is going down before any watch notices.
_OUTAGE_MARGIN = 2.0
# After an outage the watches come back one by one, and one run should serve them all.
_RECOVERY = 10.0


class Pending:
    def __init__(self, window: float) -> None:
        self._window = window
        self._lock = threading.Lock()
        self._changes: Changes = {}
        self._first = self._last = 0.0
        self._running: list[ClusterKey] = []
        self._ran_until: dict[ClusterKey, float] = {}
        self._away_since: float | None = None

    def add(self, cluster: ClusterKey, reasons: Iterable[str], now: float) -> None:
        with self._lock:
            if not self._changes:
                self._first = now
            self._last = now
            self._changes.setdefault(cluster, set()).update(reasons)

    def take(self, now: float) -> Changes:
        """All that waits, once it is due. A change that comes later waits for a run of its own."""
        with self._lock:
            if now < min(self._last + self._window, self._first + self._window * _MOST_WINDOWS):
                return {}
            if self._away_since is not None and now < self._first + _RECOVERY:
                return {}
            changes, self._changes = self._changes, {}
            return changes

    def started(self, clusters: Iterable[ClusterKey], now: float) -> None:
        horizon = (now if self._away_since is None else self._away_since) - _OUTAGE_MARGIN
        self._ran_until = {cluster: until for cluster, until in self._ran_until.items() if until >= horizon}
        self._running = list(clusters)
        self.still_running(now)

    def still_running(self, now: float) -> None:
        self._ran_until.update(dict.fromkeys(self._running, now))

    def note_server(self, now: float, *, away: bool) -> None:
        """Runs that met an outage of the management cluster have failed, so they are repeated after it."""
        if away and self._away_since is None:
            self._away_since = now
        elif not away and self._away_since is not None:
            for cluster, until in self._ran_until.items():
                if until >= self._away_since - _OUTAGE_MARGIN:
                    self.add(cluster, ["retry"], now)
            self._away_since = None

"""The changes that still wait for a run, and when that run is due. Times are the caller's, in seconds."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

from .tracker import ClusterKey

FLEET: ClusterKey = ("", "")
Changes = dict[ClusterKey, set[str]]

# Changes that never pause get their run after this many windows.
_MOST_WINDOWS = 10
# After an outage the watches come back one by one, and one run should serve them all.
_RECOVERY = 10.0
# Two controllers that fight over a label would otherwise keep runs going, and every other cluster waiting for them.
_ALLOWANCE, _SECONDS_TO_EARN_ONE = 20, 30.0
_NEVER_HELD_BACK = frozenset({"ports", "capo_rewrite", "claim", "deleting", "timer", "retry"})


@dataclass
class _Burst:
    first: float
    last: float
    reasons: set[str] = field(default_factory=set)

    @property
    def rationed(self) -> bool:
        return self.reasons.isdisjoint(_NEVER_HELD_BACK)


class Pending:
    def __init__(self, window: float) -> None:
        self._window = window
        self._lock = threading.Lock()
        self._bursts: dict[ClusterKey, _Burst] = {}
        #: When each cluster will have its whole allowance of runs again.
        self._rested_at: dict[ClusterKey, float] = {}

    def add(self, cluster: ClusterKey, reasons: Iterable[str], now: float) -> None:
        with self._lock:
            burst = self._bursts.setdefault(cluster, _Burst(now, now))
            burst.last = now
            burst.reasons.update(reasons)

    def clear(self) -> None:
        with self._lock:
            self._bursts.clear()

    def take(self, now: float, *, in_outage: bool = False) -> Changes:
        """What waits, once any cluster's burst is over. A change that comes later waits for a run of its own."""
        with self._lock:
            ready = {cluster: burst for cluster, burst in self._bursts.items() if self._may_run(cluster, burst, now)}
            if not any(now >= self._due_at(burst, in_outage=in_outage) for burst in ready.values()):
                return {}
            self._rested_at = {cluster: at for cluster, at in self._rested_at.items() if at > now}
            for cluster, burst in ready.items():
                if burst.rationed:
                    self._rested_at[cluster] = self._rested_at.get(cluster, now) + _SECONDS_TO_EARN_ONE
            taken = list(self._bursts if FLEET in ready else ready)
            return {cluster: self._bursts.pop(cluster).reasons for cluster in taken}

    def _may_run(self, cluster: ClusterKey, burst: _Burst, now: float) -> bool:
        owed = self._rested_at.get(cluster, now) - now
        return not burst.rationed or owed <= (_ALLOWANCE - 1) * _SECONDS_TO_EARN_ONE

    def _due_at(self, burst: _Burst, *, in_outage: bool) -> float:
        over = min(burst.last + self._window, burst.first + self._window * _MOST_WINDOWS)
        return max(over, burst.first + _RECOVERY) if in_outage else over

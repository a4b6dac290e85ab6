"""Which runs to repeat because they met an outage. ansible-rulebook does not tell a source how a run has ended."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Set

from .pending import FLEET
from .tracker import ClusterKey

# A server that is shutting down refuses a run while it still serves its watches, and one that has gone silent is
# noticed only when a watch and the next connection have timed out.
_NOTICED_WITHIN = 120.0
# A server that keeps coming and going, perhaps under the load of our runs, must not keep them going.
_MOST_IN_A_ROW = 3


class Retries:
    """A server is named by its workload cluster, and the management cluster's by FLEET. Times are the caller's."""

    def __init__(self) -> None:
        self._ran_until: dict[ClusterKey, float] = {}
        self._met: dict[ClusterKey, set[ClusterKey]] = {}
        self._in_a_row: Counter[ClusterKey] = Counter()

    def running(self, clusters: Iterable[ClusterKey], now: float) -> None:
        self._ran_until.update(dict.fromkeys(clusters, now))

    def reset_limit(self) -> None:
        self._in_a_row.clear()

    def due(self, away: Set[ClusterKey], now: float) -> set[ClusterKey]:
        """Take note of the servers that are away. Returns the clusters to run again for those that are back."""
        recent = {cluster: until for cluster, until in self._ran_until.items() if until >= now - _NOTICED_WITHIN}
        self._ran_until = recent
        for server in away:
            if server == FLEET:
                self._met.setdefault(server, set()).update(recent)
            elif server in recent or FLEET in recent:
                self._met[server] = {server}
        due: set[ClusterKey] = set()
        for server in self._met.keys() - away:
            clusters = self._met.pop(server)
            if clusters and self._in_a_row[server] < _MOST_IN_A_ROW:
                self._in_a_row[server] += 1
                due |= clusters
        return due

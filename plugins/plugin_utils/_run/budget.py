"""capo_max_removals: a bound on how much one role may take off the ports."""

from __future__ import annotations

import threading
from collections.abc import Iterable

from .._findings import CapoError, some_of
from .._plan.machine import MachinePlan


class RemovalBudget:
    """Counted over all plans before the first write, and again whenever a plan is redone."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._removals: set[tuple[str, str]] = set()
        self._lock = threading.Lock()

    def spend(self, plans: Iterable[MachinePlan]) -> None:
        if self._limit is None:
            return
        wanted = {(port.port.id, entry.label) for plan in plans for port in plan.ports for entry in port.remove}
        with self._lock:
            total = self._removals | wanted
            if len(total) > self._limit:
                raise CapoError(
                    "too_many_removals",
                    "variable capo_max_removals",
                    f"The role would remove {len(total)} entries ({some_of(sorted({label for _on, label in total}))}), "
                    f"and {self._limit} may be, so it stopped.",
                    "See them with --check --diff and without the limit; if they should go, raise it for this run.",
                )
            self._removals = total

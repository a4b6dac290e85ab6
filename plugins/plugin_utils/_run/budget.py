"""capo_max_removals: a bound on how much one role may take off the ports."""

from __future__ import annotations

import threading
from collections.abc import Iterable

from .._model.findings import CapoError, some_of

#: The id of a port, and the label of the pair, group or floating IP that is taken off it.
Removal = tuple[str, str]


class RemovalBudget:
    """Counted over all plans before the first write, and again whenever a plan is redone."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._removals: set[Removal] = set()
        self._lock = threading.Lock()

    def spend(self, removals: Iterable[Removal]) -> None:
        """Raises if the bound would be passed. A removal that was counted before is not counted again."""
        if self._limit is None:
            return
        with self._lock:
            total = self._removals.union(removals)
            if len(total) > self._limit:
                raise CapoError(
                    "too_many_removals",
                    "variable capo_max_removals",
                    f"The role would remove {len(total)} entries ({some_of(sorted({label for _on, label in total}))}), "
                    f"and {self._limit} may be, so it stopped.",
                    "See them with --check --diff and without the limit; if they should go, raise it for this run.",
                )
            self._removals = total

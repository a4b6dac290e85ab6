"""The order of the writes to a machine's ports, such that an entry that moves between two is never on neither."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .port import PortPlan
from .rules import Entry, Rules


def in_write_order(plans: Iterable[PortPlan], rules: Rules) -> Iterator[PortPlan]:
    """One plan for each write. Where two ports exchange entries, one of the ports is written twice."""
    pending = sorted((plan for plan in plans if plan.writes), key=lambda plan: not plan.add)
    while pending:
        plan = next((each for each in pending if not _awaited(each, pending)), pending[0])
        pending.remove(plan)
        later = _awaited(plan, pending)
        first = replace(plan, remove=tuple(entry for entry in plan.remove if entry not in later))
        if later and _is_allowed(first, rules):
            pending.append(replace(plan, before=first.after, add=(), remove=later))
            yield first
        else:
            yield plan


def _awaited(plan: PortPlan, pending: Sequence[PortPlan]) -> tuple[Entry, ...]:
    """The entries that this port loses and another is yet to get."""
    coming = {entry.key for other in pending for entry in other.add}
    return tuple(entry for entry in plan.remove if entry.key in coming)


def _is_allowed(plan: PortPlan, rules: Rules) -> bool:
    keys = [entry.key for entry in plan.after]
    return (rules.limit is None or len(keys) <= rules.limit) and not rules.veto(plan.port, keys)

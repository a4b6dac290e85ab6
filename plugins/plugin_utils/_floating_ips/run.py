"""The entry point for floating IPs."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from functools import partial

from .._run.budget import RemovalBudget
from .._run.connections import DEFAULT_CONCURRENCY, Connections
from .._run.hosts import Host
from .._run.outcome import Outcome
from .._run.visits import locate
from .plan import Settings
from .round import Round
from .watch import watch


def reconcile_floating_ips(
    hosts: Sequence[tuple[Host, Settings]],
    connections: Connections,
    *,
    check_mode: bool,
    concurrency: int = DEFAULT_CONCURRENCY,
    progress: Callable[[int], None] = lambda _total: None,
    max_removals: int | None = None,
    only_counted: Collection[str] = (),
) -> dict[str, Outcome]:
    """By host name. In check mode nothing is written and nothing is waited for. `only_counted` is as in Round."""
    started = time.monotonic()
    outcomes, visits = locate(hosts, connections)
    for visit in visits:
        visit.note_idle()

    new_round = partial(Round, connections, check_mode, concurrency, RemovalBudget(max_removals))
    first = new_round(progress)
    first.run([visit for visit in visits if visit.machine.floating_ip], only_counted)
    plans = first.plans if check_mode else watch(first, lambda: new_round(lambda _total: None), started)
    for visit, plan in plans.items():
        if plan.finding:
            visit.outcome.findings.append(plan.finding)
    return {name: outcome for name, outcome in outcomes.items() if name not in only_counted}

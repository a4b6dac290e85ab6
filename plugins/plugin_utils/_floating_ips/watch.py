"""Following pending claims until their addresses are attached, or their time is up."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from .._clients.threads import Memo
from .._model.findings import has_error
from .._model.kinds import Kind
from .._run.management import Management
from .._run.visits import PARALLEL_SITES, Visit, for_each
from .claims import Claim
from .plan import Plan, Settings
from .round import Round

# Polling needs no right beyond `list`, and costs three requests for each namespace.
_INTERVAL = 1.0


def watch(first: Round, new_round: Callable[[], Round], started: float) -> dict[Visit[Settings], Plan]:
    """Each machine's last plan. `started` is on the monotonic clock."""
    plans = dict(first.plans)
    seen = {visit: _claim(first, visit) for visit, plan in plans.items() if visit.settings.wait and plan.waiting_for}
    seen = {visit: claim for visit, claim in seen.items() if not (claim and claim.address)}
    for visit in seen:
        visit.settings = replace(visit.settings, grace=0)  # Whoever waits wants the address now.

    while seen := {visit: claim for visit, claim in seen.items() if time.monotonic() < started + visit.settings.wait}:
        time.sleep(_INTERVAL)
        current = new_round()
        due = _moved_on(current, seen)
        for visit in due:
            seen[visit] = _claim(current, visit)
            earlier = plans.pop(visit)
            if earlier.wake and earlier.finding:
                visit.outcome.findings.append(earlier.finding)  # It explains a change that this run made.
        current.run(_refreshed(due))
        plans |= current.plans
        seen = {visit: claim for visit, claim in seen.items() if _goes_on(visit, plans.get(visit))}
    return plans


def _goes_on(visit: Visit[Settings], plan: Plan | None) -> bool:
    return bool(plan and plan.waiting_for) and not has_error(visit.outcome.findings)


def _moved_on(current: Round, seen: dict[Visit[Settings], Claim | None]) -> list[Visit[Settings]]:
    """The machines whose claim or server has changed."""
    versions: Memo[tuple[Management, Kind, str], dict[str, str]] = Memo(lambda key: _versions(*key))
    due = []

    def look(visit: Visit[Settings]) -> None:
        if request := visit.machine.floating_ip:
            ref = request.claimant.ref
            version = versions((visit.management, ref.kind, ref.namespace)).get(ref.name)
            if _claim(current, visit) != seen[visit] or version != request.claimant.version:
                due.append(visit)

    for_each(seen, look, PARALLEL_SITES)
    return due


def _refreshed(visits: Iterable[Visit[Settings]]) -> list[Visit[Settings]]:
    writable = []

    def refresh(visit: Visit[Settings]) -> None:
        if visit.refresh():
            writable.append(visit)

    for_each(visits, refresh, PARALLEL_SITES)
    return writable


def _claim(current: Round, visit: Visit[Settings]) -> Claim | None:
    request = visit.machine.floating_ip
    return current.ledger(visit).claims.get(request.claim) if request else None


def _versions(management: Management, kind: Kind, namespace: str) -> dict[str, str]:
    listed = management.api.list(kind, namespace)
    return {item["metadata"]["name"]: item["metadata"]["resourceVersion"] for item in listed}

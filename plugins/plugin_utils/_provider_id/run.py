"""The entry point for providerIDs."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing

from .._clients.openstack.credentials import Credential
from .._run.connections import DEFAULT_CONCURRENCY, Connections
from .._run.hosts import Host
from .._run.outcome import Outcome
from .._run.visits import Visit, for_each, for_each_cloud, locate
from .._run.writing import until_no_conflict
from .plan import Plan, Settings, plan_from_objects, plan_provider_id
from .reading import Reader
from .twins import Twins
from .writing import carry_out


def reconcile_provider_ids(
    hosts: Sequence[tuple[Host, Settings]],
    connections: Connections,
    *,
    check_mode: bool,
    concurrency: int = DEFAULT_CONCURRENCY,
    progress: Callable[[int], None] = lambda _total: None,
) -> dict[str, Outcome]:
    """By host name. In check mode every request is a read."""
    outcomes, visits = locate(hosts, connections)
    twins = Twins(visit.management for visit in visits)
    suspects: list[Visit[Settings]] = []

    def triage(visit: Visit[Settings]) -> None:
        if (plan := plan_from_objects(visit.machine, visit.settings, time.time(), twins.of(visit.machine))) is None:
            suspects.append(visit)
        else:
            _conclude(visit, plan)

    def settle(visit: Visit[Settings]) -> None:
        _settle(visit, reader, check_mode=check_mode)
        progress(len(suspects))

    def in_cloud(credential: Credential, part: list[Visit[Settings]]) -> None:
        reader.read_ports(credential, part)
        for_each(part, settle, concurrency)

    for_each(visits, triage)
    with closing(Reader(connections, suspects, twins)) as reader:
        reader.read_all_nodes()
        for_each_cloud(suspects, in_cloud)
    return outcomes


def _settle(visit: Visit[Settings], reader: Reader, *, check_mode: bool) -> None:
    first = plan_provider_id(reader.situation(visit))

    def attempt(_stale: bool) -> None:
        if visit.refresh():
            plan = plan_provider_id(reader.situation(visit, fresh_node=first.set_on_node))
            carry_out(plan, visit, reader, check_mode=False)
            _conclude(visit, plan)

    if first.writes and not check_mode:
        until_no_conflict(visit.machine.key, attempt)
    else:
        carry_out(first, visit, reader, check_mode=True)
        _conclude(visit, first)


def _conclude(visit: Visit[Settings], plan: Plan) -> None:
    visit.outcome.findings += plan.findings
    visit.note_idle(plan.waiting_for)

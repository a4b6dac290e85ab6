"""One pass over some machines: read in bulk, plan, and write where the plan says so."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from .._clients.openstack.credentials import Credential
from .._clients.openstack.neutron import Neutron
from .._clients.threads import Memo
from .._model.machine import Ref
from .._run.budget import RemovalBudget
from .._run.connections import Connections
from .._run.management import Management
from .._run.outcome import failing_only
from .._run.visits import PARALLEL_SITES, Visit, for_each, for_each_cloud
from .._run.writing import until_no_conflict
from . import writing
from .claims import Claim, Ledger, describe_pool, read_ledger, reread_claim
from .network import Network, read_network
from .plan import Plan, Settings, Situation, plan_floating_ip, plan_from_objects


@dataclass(frozen=True)
class _Draft:
    """A machine's first plan, with what it was made from."""

    plan: Plan
    situation: Situation | None
    network: Network


class Round:
    def __init__(
        self,
        connections: Connections,
        check_mode: bool,
        concurrency: int,
        budget: RemovalBudget,
        progress: Callable[[int], None],
    ) -> None:
        self._connections = connections
        self._check_mode = check_mode
        self._concurrency = concurrency
        self._budget = budget
        self._progress = progress
        self._ledgers: Memo[tuple[Management, str], Ledger] = Memo(lambda key: read_ledger(*key))
        self._pools: Memo[tuple[Management, Ref], str] = Memo(lambda key: describe_pool(key[0].api, key[1]))
        #: The last plan of each machine that got as far as one.
        self.plans: dict[Visit[Settings], Plan] = {}

    def ledger(self, visit: Visit[Settings]) -> Ledger:
        return self._ledgers((visit.management, visit.machine.key.namespace))

    def run(self, visits: Sequence[Visit[Settings]], only_counted: Collection[str] = ()) -> None:
        """Hosts in `only_counted` belong to other batches: their removals count, but they are not written to."""
        drafts = self._read_and_plan(visits)
        own = {visit: draft for visit, draft in drafts.items() if visit.host.name not in only_counted}
        writing = [visit for visit, draft in own.items() if draft.plan.writes]
        for_each(
            (visit for visit in own if visit not in writing), lambda visit: self._carry_out(visit, own[visit].plan)
        )

        def settle(visit: Visit[Settings]) -> None:
            self._settle(visit, own[visit])
            self._progress(len(writing))

        with failing_only(*(visit.outcome for visit in writing)):
            self._budget.spend(removal for draft in drafts.values() for removal in draft.plan.removals)
            for_each((visit for visit in writing if own[visit].plan.wake), settle, self._concurrency)
            attaching = (visit for visit in writing if own[visit].plan.attach)
            for_each_cloud(attaching, lambda _credential, part: for_each(part, settle, self._concurrency))

    def _read_and_plan(self, visits: Sequence[Visit[Settings]]) -> dict[Visit[Settings], _Draft]:
        claimed: dict[Visit[Settings], str] = {}
        drafts: dict[Visit[Settings], _Draft] = {}

        def draft(visit: Visit[Settings], ledger: Ledger, network: Network) -> None:
            situation = self._situation(visit, ledger)
            drafts[visit] = _Draft(plan_floating_ip(situation, network) if situation else Plan(), situation, network)

        def triage(visit: Visit[Settings]) -> None:
            situation = self._situation(visit, self.ledger(visit))
            found = plan_from_objects(situation) if situation else Plan()
            if isinstance(found, Claim):
                claimed[visit] = found.address
            else:
                drafts[visit] = _Draft(found, situation, Network())

        def in_cloud(credential: Credential, part: list[Visit[Settings]]) -> None:
            # Namespaces that share a credential share its addresses.
            ledger = Ledger.joined({id(each): each for each in map(self.ledger, part)}.values())
            neutron = self._connections.surroundings(credential).neutron
            network = read_network(neutron, [(visit.machine, claimed[visit]) for visit in part])
            for_each(part, lambda visit: draft(visit, ledger, network))

        for_each(visits, triage, min(self._concurrency, PARALLEL_SITES))
        for_each_cloud(claimed, in_cloud)
        return drafts

    def _settle(self, visit: Visit[Settings], draft: _Draft) -> None:
        if (first := draft.situation) and not self._check_mode:
            until_no_conflict(visit.machine.key, lambda stale: self._attempt(visit, first, draft.network, stale=stale))
        else:
            self._carry_out(visit, draft.plan)

    def _attempt(self, visit: Visit[Settings], first: Situation, network: Network, *, stale: bool) -> None:
        if not visit.refresh():
            return
        ledger = reread_claim(visit.management.api, visit.machine, first.request.claim, first.ledger)
        situation = self._situation(visit, ledger)
        if situation is None:
            self._carry_out(visit, Plan())
            return
        claim = plan_from_objects(situation)
        if isinstance(claim, Claim) and (stale or (claim, visit.machine) != (first.claim, first.machine)):
            network = read_network(self._neutron(visit), [(visit.machine, claim.address)])
        plan = plan_floating_ip(situation, network)
        self._budget.spend(plan.removals)
        self._carry_out(visit, plan)

    def _carry_out(self, visit: Visit[Settings], plan: Plan) -> None:
        if plan.wake and visit.machine.floating_ip:
            writing.wake(visit, visit.machine.floating_ip.claimant, plan.wake, check_mode=self._check_mode)
        if plan.attach:
            writing.attach(visit, self._neutron(visit), plan.attach, check_mode=self._check_mode)
        self.plans[visit] = plan
        visit.note_idle(plan.waiting_for)

    def _situation(self, visit: Visit[Settings], ledger: Ledger) -> Situation | None:
        """None if the machine asks for no address."""
        request = visit.machine.floating_ip
        if request is None:
            return None
        claim = ledger.claims.get(request.claim)
        pool_state = "" if claim and claim.address else self._pools((visit.management, request.pool))
        return Situation(visit.machine, request, visit.settings, time.time(), ledger, pool_state)

    def _neutron(self, visit: Visit[Settings]) -> Neutron:
        return self._connections.surroundings(visit.management.credential(visit.host, visit.machine)).neutron

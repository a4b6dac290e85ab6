"""One pass over some machines: read in bulk, plan, and write where the plan says so."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from .._fleet.records import Ref
from .._openstack.credentials import Credential
from .._openstack.neutron import Neutron
from .._run.connections import Connections
from .._run.management import Management
from .._run.visits import PARALLEL_SITES, Visit, for_each, for_each_cloud
from .._run.writing import until_no_conflict
from .._threads import Memo
from . import writing
from .claims import Claim, Ledger, describe_pool, read_ledger, reread_claim
from .network import Network, read_network
from .plan import Plan, Settings, Situation, plan_floating_ip, plan_from_objects


class Round:
    def __init__(
        self, connections: Connections, check_mode: bool, concurrency: int, progress: Callable[[int], None]
    ) -> None:
        self._connections = connections
        self._check_mode = check_mode
        self._concurrency = concurrency
        self._progress = progress
        self._total = 0
        self._ledgers: Memo[tuple[Management, str], Ledger] = Memo(lambda key: read_ledger(*key))
        self._pools: Memo[tuple[Management, Ref], str] = Memo(lambda key: describe_pool(key[0].api, key[1]))
        #: The last plan of each machine that got as far as one.
        self.plans: dict[Visit[Settings], Plan] = {}

    def ledger(self, visit: Visit[Settings]) -> Ledger:
        return self._ledgers((visit.management, visit.machine.key.namespace))

    def run(self, visits: Sequence[Visit[Settings]]) -> None:
        claimed: dict[Visit[Settings], str] = {}
        self._total = len(visits)

        def triage(visit: Visit[Settings]) -> None:
            situation = self._situation(visit, self.ledger(visit))
            found = plan_from_objects(situation) if situation else Plan()
            if isinstance(found, Claim):
                claimed[visit] = found.address
            else:
                self._settle(visit, self.ledger(visit), Network())

        def in_cloud(credential: Credential, part: list[Visit[Settings]]) -> None:
            # Namespaces that share a credential share its addresses.
            ledger = Ledger.joined({id(each): each for each in map(self.ledger, part)}.values())
            neutron = self._connections.surroundings(credential).neutron
            network = read_network(neutron, [(visit.machine, claimed[visit]) for visit in part])
            for_each(part, lambda visit: self._settle(visit, ledger, network), self._concurrency)

        for_each(visits, triage, min(self._concurrency, PARALLEL_SITES))
        for_each_cloud(claimed, in_cloud)

    def _settle(self, visit: Visit[Settings], ledger: Ledger, network: Network) -> None:
        first = self._situation(visit, ledger)
        plan = plan_floating_ip(first, network) if first else Plan()
        if first and plan.writes and not self._check_mode:
            until_no_conflict(visit.machine.key, lambda stale: self._attempt(visit, first, network, stale=stale))
        else:
            self._carry_out(visit, plan)
        self._progress(self._total)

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
        self._carry_out(visit, plan_floating_ip(situation, network))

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

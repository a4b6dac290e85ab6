"""The executor: it carries a plan out, and returns a plan of the same shape that holds what was done.

Each cluster goes through these phases, beside the other clusters:

1. Reservations that are due before the pairs.
2. Address pairs.
3. Reservations that waited for the pairs. Phases 2 and 3 repeat while a fresh plan finds more to do.
4. Security groups.
5. ProviderIDs.
6. Floating IPs.

No step is written as it was first planned. Each machine and cluster is read and planned again just before its write.
"""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from .._clients.connections import Connections
from .._clients.threads import in_parallel
from .._model import facts
from .._model.concerns import FLOATING_IPS, GROUPS, PAIRS, PROVIDER_ID, Concern
from .._model.plan import ClusterPlan, MachinePlan, Plan
from .._model.request import ClusterTargets, Request
from .._reading.reader import PARALLEL_SITES, Reader, Since
from .execution import Execution, OnProgress
from .floating_ips import FloatingIPExecutor
from .lists import GroupsExecutor, PairsExecutor
from .machine import MachineExecutor
from .provider_id import ProviderIDExecutor
from .reservations import ReservationExecutor
from .waiting import wait_for_addresses

# A withdrawal takes two rounds: one for the pairs, and one for the records once the reservation is gone.
_MOST_ROUNDS = 4


def apply_plan(request: Request, plan: Plan, reader: Reader, connections: Connections, progress: OnProgress) -> Plan:
    run = Execution(request.stopping(plan.stopped), plan, reader, connections)
    clusters = [
        _ClusterExecutor(run, targets, planned, plan.machines)
        for targets, planned in zip(run.request.clusters, plan.clusters, strict=True)
    ]
    machines = [executor for cluster in clusters for executor in cluster.machines]
    totals = Counter(executor.concern for executor in machines if executor.plan.steps)

    def apply_cluster(number: int) -> None:
        clusters[number].apply(clusters[:number], lambda concern: progress(concern, totals[concern]))

    in_parallel(apply_cluster, range(len(clusters)), PARALLEL_SITES)
    wait_for_addresses(run, [executor for executor in machines if isinstance(executor, FloatingIPExecutor)])

    done = {name: dict(parts) for name, parts in plan.machines.items()}
    for executor in machines:
        done[executor.target.name][executor.concern] = executor.result()
    for executor in (executor for executor in machines if executor.skip_reason):
        # The machine's other concerns may have had nothing to do, and so have not seen that.
        parts = done[executor.target.name]
        parts |= {concern: replace(part, skipped=executor.skip_reason) for concern, part in parts.items()}
    return replace(plan, machines=done, clusters=tuple(cluster.reservations.result() for cluster in clusters))


class _ClusterExecutor:
    def __init__(
        self,
        run: Execution,
        targets: ClusterTargets,
        planned: ClusterPlan,
        plans: Mapping[str, Mapping[Concern, MachinePlan]],
    ) -> None:
        self._run = run
        self.reservations = ReservationExecutor(run, targets, planned)
        self.machines: list[MachineExecutor] = [
            kind(run, targets, target, plans[target.name][kind.concern])
            for kind in (PairsExecutor, GroupsExecutor, ProviderIDExecutor, FloatingIPExecutor)
            for target in targets.machines
            if kind.concern in plans[target.name]
        ]
        self._pairs = [executor for executor in self.machines if isinstance(executor, PairsExecutor)]
        self._vips_done = threading.Event()
        #: The networks on which it changes VIPs. Empty if it changes none.
        self.networks = (
            planned.networks if planned.steps or any(each.plan.steps for each in self._pairs) else frozenset()
        )

    def apply(self, earlier: Iterable[_ClusterExecutor], machine_done: Callable[[Concern], None]) -> None:
        def apply_concern(concern: Concern) -> None:
            def apply_one(executor: MachineExecutor) -> None:
                executor.apply()
                machine_done(concern)

            due = [executor for executor in self.machines if executor.concern == concern and executor.plan.steps]
            in_parallel(apply_one, due, self._run.request.concurrency)

        try:
            self._await_turn(earlier)
            if any(not step.waits_for for step in self.reservations.plan.steps):
                self.reservations.apply()
            apply_concern(PAIRS)
            if self.networks:
                self._finish_vips()
        finally:
            self._vips_done.set()
        for concern in (GROUPS, PROVIDER_ID, FLOATING_IPS):
            apply_concern(concern)

    def _await_turn(self, earlier: Iterable[_ClusterExecutor]) -> None:
        """Clusters that change VIPs on one network go in the order of the plan, so that no two take one address."""
        for neighbour in (other for other in earlier if other.networks & self.networks):
            neighbour._vips_done.wait()
            after_neighbour: Since = {facts.PortsOnNetwork: time.monotonic()}
            for executor in self._pairs:
                executor.since = after_neighbour

    def _finish_vips(self) -> None:
        """Also checks the result: a Service that came back meanwhile gets its pairs and its reservation again."""
        for _round in range(_MOST_ROUNDS):
            plans = self.reservations.apply()
            due = [
                each for each in self._pairs if not each.failures and plans.get(each.target.name, MachinePlan()).steps
            ]
            if not due:
                return
            in_parallel(lambda executor: executor.apply(stale=True), due, self._run.request.concurrency)

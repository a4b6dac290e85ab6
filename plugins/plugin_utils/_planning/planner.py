"""The planner: a request and a snapshot in, a plan out. It sends no request, and reads no clock."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from .._model import facts
from .._model.concerns import FLOATING_IPS, GROUPS, PAIRS, PROVIDER_ID, Concern
from .._model.entries import PAIR_LIST
from .._model.plan import ClusterPlan, MachinePlan, Plan
from .._model.request import ClusterTargets, PortsRequest, Request, Target
from .._model.resources import Port
from .._model.sites import Management
from .._model.snapshot import Snapshot, plan_each
from .bounds import within_removal_bounds
from .floating_ips.plan import ClaimIndex, plan_floating_ip
from .groups.plan import plan_groups
from .groups.rules import GroupRules
from .lists.named_ports import find_ports, plan_named_port, port_not_found
from .lists.rules import ListRules
from .lookup import plan_or_finding
from .neutron_view import NeutronView
from .pairs.rules import PairRules
from .provider_id.plan import ServerIndex, plan_provider_id
from .vips.plan import plan_pairs_and_vips


def plan_fleet(request: Request, snapshot: Snapshot) -> Plan:
    """Raises NotReadError, with the facts that all of the machines lack, until the snapshot has enough."""
    return within_removal_bounds(request, partial(_plan_all, snapshot=snapshot))


def _plan_all(request: Request, snapshot: Snapshot) -> Plan:
    servers, claims = ServerIndex(request, snapshot), ClaimIndex(request, snapshot)
    planners: dict[Concern, Callable[[Target], MachinePlan]] = {
        GROUPS: lambda target: plan_groups(target, snapshot),
        PROVIDER_ID: lambda target: plan_provider_id(target, snapshot, servers),
        FLOATING_IPS: lambda target: plan_floating_ip(target, snapshot, claims),
    }
    machines: dict[str, dict[Concern, MachinePlan]] = {target.name: {} for target in request.targets}
    # Clusters that share a network are planned in turn, so that each sees what those before it have claimed.
    claimed: dict[tuple[str, str], list[Port]] = {}

    def plan_concern(job: tuple[Target, Concern]) -> None:
        target, concern = job
        machines[target.name][concern] = plan_or_finding(lambda: planners[concern](target), target, snapshot)

    def plan_cluster(targets: ClusterTargets) -> ClusterPlan:
        # Pairs and VIPs write the same list, so the pairs are planned for a whole cluster, with any VIPs that it has.
        planned = plan_pairs_and_vips(targets, snapshot, claimed)
        for place, ports in planned.claims.items():
            claimed.setdefault(place, []).extend(ports)
        for name, plan in planned.machines.items():
            machines[name][PAIRS] = plan
        plan_each(
            plan_concern, ((t, concern) for t in targets.machines for concern in planners if concern in t.concerns)
        )
        return planned.cluster

    return Plan(machines, tuple(plan_each(plan_cluster, request.clusters)))


def plan_named_ports(request: PortsRequest, snapshot: Snapshot) -> dict[str, MachinePlan]:
    """By port id. What is wrong with the names themselves stands under the empty id."""
    rules = _rules_for(request, snapshot)
    ports, findings = find_ports(request, rules.neutron)
    plans = plan_each(lambda port: plan_named_port(request, rules, port), ports)
    return {"": MachinePlan(findings=tuple(findings)), **dict(zip((port.id for port in ports), plans, strict=True))}


def replan_named_port(request: PortsRequest, port: Port, snapshot: Snapshot) -> MachinePlan:
    rules = _rules_for(request, snapshot)
    if current := rules.neutron.ports([port.id]).get(port.id):
        return plan_named_port(request, rules, current)
    return MachinePlan(findings=(port_not_found(port),))


def _rules_for(request: PortsRequest, snapshot: Snapshot) -> ListRules:
    neutron = NeutronView(snapshot, snapshot[facts.CloudOf(Management(), None, request.cloud)])
    return (PairRules if request.port_list == PAIR_LIST else GroupRules)(neutron, request.options)

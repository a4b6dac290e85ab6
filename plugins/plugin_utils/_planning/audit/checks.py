"""The checks that only an audit makes, on top of the plan."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..._model import facts
from ..._model.audit import Answer, HostAudit, PortListing, Questions
from ..._model.cluster import Namespace
from ..._model.concerns import PAIRS, VIPS, Concern
from ..._model.findings import CapoError, Finding, finding_for, has_error, printable
from ..._model.machine import Machine
from ..._model.plan import ClusterPlan, MachinePlan, Plan
from ..._model.ranges import Network
from ..._model.request import Request, Target
from ..._model.resources import Port
from ..._model.snapshot import NotReadError, Snapshot, plan_each
from ..._model.vips import Vip
from ..groups.rules import GroupRules
from ..lists.case import ListCase, case_for
from ..lists.rules import ListRules
from ..lookup import GONE, cloud_of, machine_of
from ..neutron_view import NeutronView
from ..pairs.rules import PairRules
from . import erasure, explain, hazards
from .networks import NetworkView
from .owners import with_owners


def audit_fleet(request: Request, plan: Plan, questions: Questions, snapshot: Snapshot) -> dict[str, HostAudit]:
    """By target name. Like the planner, it raises NotReadError until the snapshot has enough."""
    namespaces = {cluster.first.namespace: snapshot.or_failure(cluster.first.namespace) for cluster in request.clusters}
    # CAPO's template controller serves a whole management cluster, so its mark on one machine speaks for all.
    erasing = {
        fact.site
        for fact, namespace in namespaces.items()
        if isinstance(namespace, Namespace) and any(each.capo_rewrites_pairs for each in namespace.machines.values())
    }
    views: dict[Hashable, NetworkView] = {}

    def audit(job: tuple[Target, ClusterPlan]) -> tuple[str, HostAudit]:
        target, cluster = job
        in_erasing = target.access.management in erasing
        auditor = _Auditor(target, plan.machines[target.name], cluster, questions, snapshot, views, in_erasing)
        try:
            return target.name, auditor.audit()
        except NotReadError:
            raise
        except Exception as failure:  # noqa: BLE001 - a fault of ours becomes the finding internal_error
            answer = Answer(None, "It could not be examined: see the findings.") if questions.explain else None
            listings = tuple(listing for part in auditor.parts.values() for listing in _listings(part))
            return target.name, HostAudit((finding_for(failure),), listings, answer=answer)

    clusters = zip(request.clusters, plan.clusters, strict=True)
    return dict(plan_each(audit, ((target, cluster) for targets, cluster in clusters for target in targets.machines)))


@dataclass(frozen=True)
class _LivePorts:
    """A machine's ports, and their networks."""

    machine: Machine | None = None
    ports: Mapping[str, Port] = field(default_factory=dict)
    views: Mapping[str, NetworkView] = field(default_factory=dict)
    failure: Finding | None = None


@dataclass(frozen=True)
class _Auditor:
    """Audits one machine."""

    target: Target
    parts: Mapping[Concern, MachinePlan]
    cluster: ClusterPlan
    questions: Questions
    snapshot: Snapshot
    #: Shared by all machines, since a view is costly to build.
    views: dict[Hashable, NetworkView]
    erasing: bool

    def audit(self) -> HostAudit:
        live = self._live_ports()
        groups, findings = self._owned(GroupRules, vips_known=True)
        pairs, about_pairs = self._owned(PairRules, vips_known=self._vips_known)
        if pairs and live.machine:
            findings += [live.failure] if live.failure else []
            findings += (each for listing in pairs for each in self._hazards(live.machine, listing, live.views))
        address = self.questions.explain
        answer = self._answer(address, live, pairs) if address else None
        return HostAudit((*findings, *about_pairs), (*pairs, *groups), self._passing_vips(live), answer)

    @property
    def _pairs(self) -> MachinePlan:
        return self.parts.get(PAIRS, MachinePlan())

    @property
    def _vips_known(self) -> bool:
        """A VIP that is refused has been read all the same."""
        verdicts = {finding for vip in self.cluster.vips for finding in (vip.refusal, *vip.remarks)}
        findings = (each for each in self.cluster.findings.get(self.target.name, ()) if each not in verdicts)
        return VIPS in self.target.concerns and not has_error(findings)

    def _selected(self, port_id: str) -> list[Vip]:
        vips = (vip for vip in self.cluster.vips if not vip.request.is_pool)
        return [vip for vip in vips if vip.ports.get(self.target.key) == port_id]

    def _live_ports(self) -> _LivePorts:
        """A machine that has no plan, being paused for one, is looked at only for an answer about a VIP."""
        target, snapshot = self.target, self.snapshot
        live = _LivePorts(ports={state.port.id: state.port for state in self._pairs.ports})
        asked = self.questions.explain or any(target.key in vip.ports for vip in self.cluster.vips)
        paired = self._pairs.writes or any(state.entries for state in self._pairs.ports)
        try:
            live = replace(live, machine=(machine := machine_of(target, snapshot)))
            if machine and machine.ports and (asked or paired):
                neutron = NeutronView(snapshot, cloud_of(target, machine, snapshot))
                ports = live.ports or neutron.ports(port.id for port in machine.ports)
                views = plan_each(partial(self._view, neutron), (port.network_id for port in ports.values()))
                live = replace(live, ports=ports, views=dict(views))
        except CapoError as failure:
            return replace(live, failure=failure.finding)
        return live

    def _view(self, neutron: NeutronView, network_id: str) -> tuple[str, NetworkView]:
        ports, subnets = facts.PortsOnNetwork(neutron.cloud, network_id), facts.Subnets(neutron.cloud, network_id)
        if (key := (ports, self.target.namespace)) not in self.views:
            self.snapshot.require([ports, subnets])
            machine_ports = self.snapshot[self.target.namespace].machine_ports
            self.views[key] = NetworkView(self.snapshot[ports], self.snapshot[subnets], machine_ports)
        return network_id, self.views[key]

    def _owned(self, kind: type[ListRules], *, vips_known: bool) -> tuple[list[PortListing], list[Finding]]:
        listings = _listings(self.parts.get(kind.port_list.concern, MachinePlan()))
        case = case_for(kind, self.target, self.snapshot) if listings else None
        if not isinstance(case, ListCase):
            return listings, []
        keys = {entry.key for listing in listings for entry in listing.entries}
        self.snapshot.require(case.rules.facts_for(list(case.ports.values()), (), keys))
        return with_owners(case, listings, vips_known=vips_known)

    def _hazards(self, machine: Machine, listing: PortListing, views: Mapping[str, NetworkView]) -> Iterator[Finding]:
        port, entries, options = listing.port, listing.entries, self.target.options
        yield from hazards.wide_open(port, allowed=options.address_pairs_allow_any)
        if not any(each.code == "pair_limit" and each.object == printable(str(port)) for each in self._pairs.findings):
            yield from hazards.near_limit(port, entries, options.address_pairs_limit)
        index = next(made.index for made in machine.ports if made.id == port.id)
        if (self.erasing or self.questions.assume_erasing) and index < len(machine.rewritten_ports):
            yield from erasure.erased(port, entries, machine.rewritten_ports[index], active=self.erasing)
        if view := views.get(port.network_id):
            vips = [vip.request.address for vip in self._selected(port.id) if not vip.refusal]
            yield from hazards.unreserved(port, entries, vips, view)
            yield from hazards.cut_off(port, vips, view)

    def _passing_vips(self, live: _LivePorts) -> dict[str, bool | None]:
        server_id = live.machine.server_id if live.machine else ""
        passes = {}
        for port in live.ports.values():
            view = live.views.get(port.network_id)
            for vip in (vip for vip in self._selected(port.id) if not vip.refusal or vip.refusal.severity == "error"):
                passes[vip.key] = explain.on_port(vip.request.address, port, view, server_id).passes if view else None
        return passes

    def _answer(self, address: Network, live: _LivePorts, pairs: Sequence[PortListing]) -> Answer:
        machine = live.machine
        if live.failure:
            return Answer(None, f"Its ports were not read. {live.failure.object}: {live.failure.message}")
        if machine is None or not machine.ports:
            return Answer(None, f"No port of it is known: {machine.reason if machine else GONE}.")
        if not live.ports:
            return Answer(None, "Neutron shows none of its ports.")
        answer = explain.on_machine(address, list(live.ports.values()), live.views, machine.server_id)
        if not answer.passes and len(live.ports) < machine.port_count:
            return Answer(None, "Neutron shows only some of its ports, and those do not pass it.")

        entries = [entry for listing in pairs for entry in listing.entries] if pairs else None
        known = bool(pairs) and not has_error(self._pairs.findings) and self._vips_known
        intent = explain.intent(address, self.target.key, entries, self.cluster.vips, known=known)
        return Answer(answer.passes, f"{answer.reason} {intent}")


def _listings(part: MachinePlan) -> list[PortListing]:
    return [PortListing.of(state, part.steps) for state in part.ports]

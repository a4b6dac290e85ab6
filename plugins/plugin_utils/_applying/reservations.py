"""Carrying out a cluster's reservation steps, beside other runs that do the same."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from .._clients.http import ApiError, ConflictError
from .._clients.openstack.neutron import Neutron, NeutronError
from .._model import facts, mark
from .._model.data import Json
from .._model.facts import Fact
from .._model.findings import Finding, finding_for
from .._model.plan import ClusterPlan, MachinePlan
from .._model.request import ClusterTargets
from .._model.resources import FloatingIP, Port
from .._model.steps import AttachToVip, Change, DetachFromVip, Release, ReservationStep, Reserve
from .._planning.vips.plan import plan_pairs_and_vips
from .conflicts import apply_with_retries
from .execution import VIP_SOURCE_FACTS, Execution

_CLUSTER_FACTS: tuple[type[Fact[Any]], ...] = (
    facts.NamespaceContents,
    *VIP_SOURCE_FACTS,
    facts.PortsDescribed,
    facts.PortsOnNetwork,
    facts.PortWithId,
    facts.FloatingIPsAt,
    facts.FloatingIPsOnPort,
)
_ADDRESS_TAKEN = ("IpAddressAlreadyAllocated", "IpAddressInUse")
_GONE = ("PortNotFound", "FloatingIPNotFound", "TagNotFound")


class ReservationExecutor:
    def __init__(self, run: Execution, targets: ClusterTargets, plan: ClusterPlan) -> None:
        self._run = run
        self._targets = targets
        #: The latest plan.
        self.plan = plan
        self._machines: Mapping[str, MachinePlan] = {}
        # Steps are told apart by their change, which stays the same from one plan to the next.
        self._done: dict[Change, ReservationStep] = {}
        self._failed: dict[Change, Finding] = {}
        #: Steps that got no clear reply. The next plan shows whether they took effect.
        self._unconfirmed: list[ReservationStep] = []
        self._findings: list[Finding] = []

    def apply(self) -> Mapping[str, MachinePlan]:
        """Does every step that is due. Returns the plans for the machines' pairs that the last reading leads to."""
        try:
            apply_with_retries(f"Cluster {self.plan.namespace}/{self.plan.name}", lambda _stale: self._attempt())
        except Exception as failure:  # noqa: BLE001 - not even a fault of ours may end a run that is half written
            self._findings.append(finding_for(failure))
            return {}
        return self._machines

    def result(self) -> ClusterPlan:
        return replace(self.plan, steps=tuple(self._done.values())).with_findings(
            [*self._failed.values(), *self._findings]
        )

    def _attempt(self) -> None:
        """The cluster, its sources and its networks are read before any write, and again after the last."""
        while due := self._read_and_plan():
            self._run.count_removals(due)
            for step in due:
                self._carry_out(step)

    def _read_and_plan(self) -> list[ReservationStep]:
        since = dict.fromkeys(_CLUSTER_FACTS, time.monotonic())
        planned = self._run.reader.plan(partial(plan_pairs_and_vips, self._targets), since=since)
        self._machines = planned.machines
        if not planned.cluster.has_vips:
            # The cluster was paused or deleted, or its last trace of VIPs is gone.
            self.plan = replace(self.plan, findings={**self.plan.findings, **planned.cluster.findings})
            return []
        self.plan = planned.cluster
        for step in self._unconfirmed:
            if _took_effect(step, self.plan):
                self._failed.pop(step.change, None)
                self._done[step.change] = step
        self._unconfirmed = []
        tried = self._done.keys() | self._failed.keys()
        return [step for step in self.plan.steps if not step.waits_for and step.change not in tried]

    def _carry_out(self, step: ReservationStep) -> None:
        port, reader = step.reservation, self._run.reader
        cloud = self.plan.clouds[port.network_id]
        try:
            _write(self._run.connections.neutron(cloud), step)
        except ApiError as failure:
            # After a lost reply, the refusal of the next attempt may be the very sign that the first went through.
            self._unconfirmed += [step] if failure.uncertain else []
            kind = failure.kind if isinstance(failure, NeutronError) else ""
            if kind in _ADDRESS_TAKEN:
                reader.learn_refusal(
                    cloud, lambda known: replace(known, taken=known.taken | {(port.network_id, step.address)})
                )
            if failure.status == 412 or kind in (*_ADDRESS_TAKEN, *_GONE):
                raise ConflictError(failure.finding.message) from None
            self._failed[step.change] = failure.finding
            if isinstance(step, Release):
                reader.learn_refusal(cloud, lambda known: replace(known, undeletable=known.undeletable | {port.id}))
        else:
            self._done[step.change] = step


def _took_effect(step: ReservationStep, later: ClusterPlan) -> bool:
    if isinstance(step, Reserve):
        holders = (vip.reservation for vip in later.vips if vip.key == step.address and vip.reservation)
        return any(holder.description == step.reservation.description for holder in holders)
    return all(other.change != step.change for other in later.steps)


def _write(neutron: Neutron, step: ReservationStep) -> None:
    """A floating IP's tag goes on first and comes off last, so that one of ours never looks like someone else's."""
    port = step.reservation
    if isinstance(step, Reserve):
        neutron.create_port(_attributes(neutron, port), f"VIP {step.address}", "reserve it")
    elif isinstance(step, Release):
        neutron.delete_port(port)
    elif isinstance(step, AttachToVip):
        _tag(neutron, step, port)
        if step.floating_ip.port_id != port.id:
            _point(neutron, step.floating_ip, port, {"port_id": port.id, "fixed_ip_address": step.vip})
            # A rival run with a newer declaration may have taken the tag off while nothing was attached yet.
            _tag(neutron, step, neutron.ports([port.id]).get(port.id))
    elif isinstance(step, DetachFromVip):
        if step.floating_ip:
            _point(neutron, step.floating_ip, port, {"port_id": None})
        neutron.set_tag(port, mark.floating_ip_tag(step.floating_address), present=False)


def _tag(neutron: Neutron, step: AttachToVip, port: Port | None) -> None:
    if step.tag and port and step.floating_ip.address not in mark.tagged_floating_ips(port):
        neutron.set_tag(port, mark.floating_ip_tag(step.floating_ip.address), present=True)


def _attributes(neutron: Neutron, port: Port) -> Json:
    attributes: Json = {
        "name": port.name,
        "description": port.description,
        "network_id": port.network_id,
        "fixed_ips": [{"subnet_id": subnet_id, "ip_address": address} for address, subnet_id in port.addresses.items()],
    }
    if port.project_id:
        attributes["project_id"] = port.project_id
    if "security-group" in neutron.extensions():
        attributes["security_groups"] = []  # CAPO could not delete a group that the port uses.
    return attributes


def _point(neutron: Neutron, floating_ip: FloatingIP, port: Port, target: Json) -> None:
    action = f"{'attach' if target['port_id'] else 'detach'} the floating IP {floating_ip.address}"
    neutron.update_floating_ip(floating_ip.id, floating_ip.revision, target, port, action)

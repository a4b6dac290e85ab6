"""Deciding which providerIDs to set. Pure: whatever was read comes in a Situation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .._model.findings import Finding, some_of
from .._model.machine import Machine, MachineKey
from .._model.resources import Port
from .._plan.attachment import attached_elsewhere, detached
from .._planning.grace import DEFAULT_GRACE, within_grace
from . import findings
from .nodes import Node
from .value import ProviderID, value_in_force


@dataclass(frozen=True)
class Settings:
    grace: int = DEFAULT_GRACE
    #: Ask Nova and the workload cluster also about machines whose objects show nothing wrong.
    verify_all: bool = False


@dataclass(frozen=True)
class Situation:
    """A Finding stands for what could not be read."""

    machine: Machine
    settings: Settings
    now: float
    server_known: bool | Finding
    nodes: Sequence[Node] | Finding
    #: The cluster's machines, in any state and whether or not they are in the play.
    peers: Sequence[Machine] = ()
    #: Other machines, of any cluster, with the same server id.
    twins: Sequence[MachineKey] = ()
    #: Those of the machine's ports that Neutron shows.
    ports: Sequence[Port] | Finding = ()


@dataclass
class Plan:
    value: str = ""
    set_on_machine: bool = False
    set_on_node: Node | None = None
    findings: list[Finding] = field(default_factory=list)
    waiting_for: str = ""

    @property
    def writes(self) -> bool:
        return self.set_on_machine or self.set_on_node is not None


def plan_from_objects(
    machine: Machine, settings: Settings, now: float, twins: Sequence[MachineKey] = ()
) -> Plan | None:
    """The plan where the management cluster alone settles it. None calls for a Situation."""
    if twins:
        return Plan(findings=[findings.server_shared(machine, twins)])
    # CAPO gives a providerID only to a running instance.
    if machine.key.bastion or machine.state != "ready" or not machine.server_id:
        return Plan()
    if not machine.provider_id and within_grace(machine.created, settings.grace, now):
        note = findings.left_to_controller(machine, "OpenStackMachine", settings.grace)
        return Plan(findings=[note], waiting_for="CAPO to set the providerID")
    registration = machine.registration
    matched = machine.provider_id and registration.node and not registration.node_in_doubt
    return Plan() if matched and not settings.verify_all and not _foreign_value(machine) else None


def plan_provider_id(situation: Situation) -> Plan:
    machine, settings = situation.machine, situation.settings
    if (settled := plan_from_objects(machine, settings, situation.now, situation.twins)) is not None:
        return settled
    plan = Plan(value_in_force(machine), set_on_machine=not machine.provider_id)
    young = within_grace(machine.created, settings.grace, situation.now)
    if not isinstance(situation.nodes, Finding):
        _plan_node(plan, situation, situation.nodes, young=young)

    # A machine that has its Node, or is still joining, is not failed for what was only a look.
    stuck = settings.verify_all or not (machine.registration.node or young)
    if isinstance(situation.nodes, Finding):
        plan.findings.append(situation.nodes if stuck else situation.nodes.as_warning())
    if isinstance(situation.server_known, Finding):
        plan.findings.append(situation.server_known if stuck or plan.writes else situation.server_known.as_warning())
    elif not situation.server_known:
        plan.findings.append(findings.server_unknown(machine))

    foreign = _foreign_value(machine)
    if foreign:
        plan.findings.append(foreign.as_warning() if machine.registration.node else foreign)
    doubts = _doubts_about_server(situation, writes=plan.writes) if situation.server_known is True else []
    plan.findings += doubts
    # A Node's value is for ever, so it must be the one that CAPO will keep, and name the machine's own server.
    if foreign or doubts or situation.server_known is not True:
        plan.set_on_machine, plan.set_on_node = False, None
    return plan


def _doubts_about_server(situation: Situation, *, writes: bool) -> list[Finding]:
    """A server that lacks one of the machine's ports may be that of a namesake which this run does not see."""
    machine, ports = situation.machine, situation.ports
    if isinstance(ports, Finding):
        return [ports] if writes else []
    found = (detached(machine, port) or attached_elsewhere(machine, port, blocks_write=writes) for port in ports)
    return list(filter(None, found))


def _foreign_value(machine: Machine) -> Finding | None:
    expected = str(ProviderID.of(machine))
    for holder, value in (("OpenStackMachine", machine.provider_id), ("Machine", machine.registration.copied_id)):
        if value and value != expected:
            return findings.not_capos(machine, holder, value)
    return None


def _plan_node(plan: Plan, situation: Situation, nodes: Sequence[Node], *, young: bool) -> None:
    machine = situation.machine
    matching = [node for node in nodes if node.matches(machine)]
    holders = [node for node in nodes if node.provider_id == plan.value]
    if len(holders) > 1:
        plan.findings.append(findings.duplicate(machine, holders))
    elif holders:
        if matching and holders[0] not in matching:
            plan.findings.append(findings.taken(machine, matching[0], holders[0]))
    elif differing := _differing(machine, nodes, matching):
        for node in differing:
            plan.findings.append(findings.mismatch(machine, node))
            if len(sharing := [other for other in nodes if other.provider_id == node.provider_id]) > 1:
                plan.findings.append(findings.duplicate(machine, sharing))
    elif namesakes := matching or [node for node in nodes if node.named_like(machine)]:
        _plan_empty_node(plan, situation, namesakes, matching)
    else:
        plan.waiting_for = "its Node to register"
        plan.findings += [] if young else [findings.node_missing(machine)]


def _differing(machine: Machine, nodes: Sequence[Node], matching: Sequence[Node]) -> list[Node]:
    """The Nodes that are the machine's by any sign, and have a value: another one than its own."""

    def is_its(node: Node) -> bool:
        return node in matching or node.name == machine.registration.node or machine.server_id in node.provider_id

    return [node for node in nodes if node.provider_id and is_its(node)]


def _plan_empty_node(plan: Plan, situation: Situation, namesakes: Sequence[Node], matching: Sequence[Node]) -> None:
    machine, grace = situation.machine, situation.settings.grace
    if all(not node.provider_id and within_grace(node.created, grace, situation.now) for node in namesakes):
        plan.waiting_for = "the cloud controller to set the Node's providerID"
        plan.findings.append(findings.left_to_controller(machine, "Node", grace))
    elif doubt := _doubt(machine, matching, situation.peers):
        plan.findings.append(findings.node_in_doubt(machine, namesakes, doubt))
    elif matching[0].deleting:
        plan.waiting_for = "its Node, which is being deleted, to register again"
    else:
        plan.set_on_node = matching[0]


def _doubt(machine: Machine, matching: Sequence[Node], peers: Sequence[Machine]) -> str:
    if not matching:
        return "none with its name has one of its addresses"
    if len(matching) > 1:
        return "several have its name and address"
    if rivals := [peer.key for peer in peers if peer.key != machine.key and matching[0].matches(peer)]:
        return f"name and address also fit {some_of(rivals)}"
    return ""

"""Deciding what to do about a machine's floating IP. Pure: whatever was read comes in a Situation."""

from __future__ import annotations

from dataclasses import dataclass
from ipaddress import ip_address

from .._model import kinds, mark
from .._model.annotation_keys import WOKEN_FOR
from .._model.findings import Finding
from .._model.machine import FloatingIPRequest, Machine
from .._model.resources import FloatingIP, Port
from .._planning.grace import DEFAULT_GRACE, within_grace
from .._run.budget import Removal
from . import findings
from .claims import Claim, Ledger
from .network import Network, on_own_port


@dataclass(frozen=True)
class Settings:
    grace: int = DEFAULT_GRACE
    #: Seconds for which a pending claim is watched.
    wait: int = 0
    allow_move: bool = False


@dataclass(frozen=True)
class Situation:
    machine: Machine
    request: FloatingIPRequest
    settings: Settings
    now: float
    ledger: Ledger
    #: In words. It is needed only while the claim has no address.
    pool_state: str = ""

    @property
    def claim(self) -> Claim | None:
        return self.ledger.claims.get(self.request.claim)

    @property
    def young(self) -> bool:
        return within_grace(self.request.created, self.settings.grace, self.now)


@dataclass(frozen=True)
class Attachment:
    floating_ip: FloatingIP
    port: Port
    fixed_address: str
    #: The port that loses the address.
    taken_from: Port | None = None


@dataclass(frozen=True)
class Plan:
    finding: Finding | None = None
    waiting_for: str = ""
    #: The annotation value that wakes the server.
    wake: str = ""
    attach: Attachment | None = None

    @property
    def writes(self) -> bool:
        return bool(self.wake or self.attach)

    @property
    def removals(self) -> list[Removal]:
        """Moving an address detaches it from the port that has it."""
        moved = self.attach and self.attach.floating_ip
        return [(moved.port_id, str(moved))] if moved and moved.port_id else []


def plan_from_objects(situation: Situation) -> Plan | Claim:
    """The plan where the management cluster alone settles it; else the claim to look for in Neutron."""
    machine, claim = situation.machine, situation.claim
    if machine.state == "failed":
        return Plan()
    if claim and claim.deleting:
        return Plan(waiting_for="its claim, which is being deleted")
    if claim is None or not (claim.address or claim.fault):
        exists, young = claim is not None, situation.young
        note = findings.claim_pending(machine, situation.request, situation.pool_state, exists=exists, young=young)
        return Plan(note, "an address from its pool")
    # This comes before waking, too: CAPO would take the address from whoever has it.
    if refusal := _refusal(machine, claim, situation.ledger):
        return Plan(refusal)
    return claim if machine.server_id and machine.ports else _plan_without_instance(situation, claim)


def plan_floating_ip(situation: Situation, network: Network) -> Plan:
    claim = plan_from_objects(situation)
    if isinstance(claim, Plan):
        return claim
    machine = situation.machine
    found = network.floating_ips.get(claim.address, ())
    holders = [network.ports[each.port_id] for each in found if each.port_id in network.ports]
    # CAPO chooses among the server's ports in Neutron's order, so any of them is right.
    if any(on_own_port(each, machine) for each in found) or any(p.device_id == machine.server_id for p in holders):
        return Plan()
    plan = _plan_attachment(situation, claim, network)
    if plan.attach and situation.young:
        return Plan(findings.left_to_capo(machine, claim, situation.settings.grace), "CAPO to attach its floating IP")
    return plan


def _refusal(machine: Machine, claim: Claim, ledger: Ledger) -> Finding | None:
    if claim.address in ledger.reserved:
        return findings.reserved(machine, claim, ledger.reserved[claim.address])
    rivals = [other for other in ledger.claims.values() if other.address == claim.address and other.ref != claim.ref]
    if claim.address and rivals:
        return findings.claim_shared(machine, claim, rivals)
    return findings.claim_invalid(machine, claim) if claim.fault else None


def _plan_without_instance(situation: Situation, claim: Claim) -> Plan:
    machine, request = situation.machine, situation.request
    waiting_for = "CAPO to create its instance"
    # A providerID tells of an instance even where a move has dropped the status.
    if request.claimant.ref.kind != kinds.SERVER or machine.ports or machine.server_id or machine.provider_id:
        return Plan(waiting_for=waiting_for)
    stamp = f"{claim.address} (claim {claim.uid})"
    if request.claimant.annotations.get(WOKEN_FOR) == stamp:
        return Plan(findings.stalled(request, claim, woken_before=True), waiting_for)
    if situation.young:
        return Plan(findings.left_to_capo(machine, claim, situation.settings.grace), waiting_for)
    return Plan(findings.stalled(request, claim, woken_before=False), waiting_for, wake=stamp)


def _plan_attachment(situation: Situation, claim: Claim, network: Network) -> Plan:
    machine = situation.machine
    found = network.floating_ips.get(claim.address, ())
    if not found:
        return Plan(findings.missing(machine, claim))
    live = (network.ports.get(port.id) for port in machine.ports)
    ports = [port for port in live if port and port.device_id == machine.server_id]
    if not ports:
        building = machine.state == "pending"
        return Plan(waiting_for="its instance to start") if building else Plan(findings.no_port(machine, found[0]))
    # An admin sees every project's floating IPs, and a claim must not reach another's.
    found = [each for each in found if each.project_id in {port.project_id for port in ports}]
    if len(found) != 1:
        return Plan(findings.ambiguous(machine, found) if found else findings.missing(machine, claim))

    floating_ip = found[0]
    holder = network.ports.get(floating_ip.port_id)
    if floating_ip.port_id:
        never = _never_taken_from(holder, situation.ledger)
        if never or not situation.settings.allow_move:
            return Plan(findings.held(machine, floating_ip, holder, never))
    return _plan_port(machine, floating_ip, ports, network)


def _never_taken_from(holder: Port | None, ledger: Ledger) -> str:
    if holder is None:
        return "a port that the credential cannot see"
    if holder.id in ledger.guarded_ports:
        return ledger.guarded_ports[holder.id]
    if cluster := mark.owner_of(holder):
        return f"a VIP of Cluster {cluster}"
    if (holder.device_owner or holder.device_id) and not holder.device_owner.startswith("compute:"):
        return "a load balancer or any other device that is no server"
    return ""


def _plan_port(machine: Machine, floating_ip: FloatingIP, ports: list[Port], network: Network) -> Plan:
    routed = [
        (port, address)
        for port in ports
        for address, subnet in port.addresses.items()
        if ip_address(address).version == 4 and (subnet, floating_ip.network_id) in network.routes
    ]
    if not routed:
        return Plan(findings.unrouted(machine, floating_ip, ports, network))
    # Neutron gives a fixed address one floating IP from each external network.
    taken = {(ip.port_id, ip.fixed_address): ip for ip in network.attached if ip.network_id == floating_ip.network_id}
    for port, address in routed:
        if (port.id, address) not in taken:
            return Plan(attach=Attachment(floating_ip, port, address, network.ports.get(floating_ip.port_id)))
    port, address = routed[0]
    return Plan(findings.port_taken(machine, floating_ip, port, taken[port.id, address]))

"""Gathering all that the plan for one list of one machine depends on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..._model import facts
from ..._model.concerns import GROUPS, PAIRS, VIPS, Concern
from ..._model.entries import PAIR_LIST, PortList
from ..._model.findings import Finding, error
from ..._model.machine import Machine, MachineKey
from ..._model.plan import MachinePlan
from ..._model.record import BySource, RecordEdit
from ..._model.request import Target
from ..._model.resources import Port
from ..._model.snapshot import Snapshot
from ..lookup import cloud_of, machine_of, state_of
from ..neutron_view import NeutronView
from . import declarations
from .declarations import Declaration
from .records import plan_forgetting
from .rules import ListRules


@dataclass(frozen=True)
class EarlierWrites:
    """What this run has already done to the list. Everything is by port id."""

    #: Entries that this run added. They are ours even if a rival run has trimmed them from the record since.
    added: Mapping[str, BySource] = field(default_factory=dict)
    #: Ports on which a write has failed. They get no other.
    failed_ports: frozenset[str] = frozenset()
    #: What this run recorded for a write that Neutron then refused. Left in the record, an entry from a variable would
    #: be asked for in every later run, even with the variable no longer set.
    refused_edits: Mapping[str, RecordEdit] = field(default_factory=dict)


NO_WRITES = EarlierWrites()


@dataclass(frozen=True)
class ListCase:
    """The input of `plan_list`: one list, such as the pairs, of one machine, with all that is declared for it."""

    target: Target
    machine: Machine
    rules: ListRules
    #: By index, those of the machine's ports that Neutron shows.
    ports: Mapping[int, Port]
    declarations: Sequence[Declaration]
    earlier: EarlierWrites = NO_WRITES
    #: By port id, entries that stay although no source wants them.
    keep: Mapping[str, frozenset[str]] = field(default_factory=dict)
    #: Withdrawn VIP sources stay named in the record, where they are the trace of reservations yet to be released.
    keep_vip_trace: bool = True

    @property
    def active(self) -> frozenset[Concern]:
        return active_on(self.rules.port_list, self.target)


def active_on(port_list: PortList, target: Target) -> frozenset[Concern]:
    """The concerns that may change that list of the target's machine."""
    return target.active & ({PAIRS, VIPS} if port_list == PAIR_LIST else {GROUPS})


def reason_to_skip(machine: Machine | None, target: Target) -> str:
    """Why a machine's lists are left alone; empty if they are not."""
    # A server can outlive its OpenStackMachine, which held the spec and the record: nothing is known to be unwanted.
    if machine and machine.writable and machine.holders and (machine.ports or target.release == "forget"):
        return ""
    return state_of(machine)


def case_for(
    kind: type[ListRules], target: Target, snapshot: Snapshot, earlier: EarlierWrites = NO_WRITES
) -> ListCase | MachinePlan:
    """The case, or the whole plan for a machine whose ports need no look."""
    machine = machine_of(target, snapshot)
    if (reason := reason_to_skip(machine, target)) or machine is None:
        hopeless = machine and machine.writable and machine.lacks_network and not target.release
        return MachinePlan(skipped=reason, findings=(_no_network(target.key),) if hopeless else ())
    if target.release == "forget":
        return plan_forgetting(kind.port_list, machine, active_on(kind.port_list, target))

    neutron = NeutronView(snapshot, cloud_of(target, machine, snapshot))
    live = neutron.ports(port.id for port in machine.ports)
    # A deletion that began after the namespace was read would explain a missing port.
    if len(live) < len(machine.ports):
        now = snapshot[facts.MachineNow(target.access.management, target.key)]
        if reason := reason_to_skip(now, target):
            return MachinePlan(skipped=reason)

    options = target.options
    rules = kind(
        neutron, options, snapshot[target.namespace].machine_ports, None if machine.key.bastion else target.workload
    )
    said = rules.spec_declarations(machine)
    if not target.release:
        said += declarations.of_operators(kind.port_list, machine, rules.extra, options.capo_owner)
    ports = {port.index: live[port.id] for port in machine.ports if port.id in live}
    return ListCase(target, machine, rules, ports, said, earlier)


def _no_network(key: MachineKey) -> Finding:
    return error(
        "no_network",
        key,
        "Its spec names no network and its cluster has none, so CAPO will never give it a port; waiting does not help.",
        "Add ports, each with a network, to a new OpenStackMachineTemplate, "
        "or have the OpenStackCluster's manager set status.network.",
    )

"""Machines that Cluster API has not matched with a Node, and the Nodes that might be theirs."""

from __future__ import annotations

from tests.fleet import status
from tests.fleet.handles import Handle
from tests.fleet.machine import Machine
from tests.fleet.rest import present


def unmatch(machine: Machine) -> None:
    health = status.node_health(machine.cluster.site.generation, "missing")
    machine.object.patch_status({"nodeRef": None, "phase": "Provisioned", **health})


def silence(machine: Machine) -> None:
    """Leave the Machine matched with a Node whose kubelet reports nothing."""
    machine.object.patch_status(status.node_health(machine.cluster.site.generation, "silent"))


def drop_provider_id(machine: Machine) -> None:
    """As before CAPO has written it."""
    unmatch(machine)
    for handle in (machine.infra, machine.object):
        handle.patch({"spec": {"providerID": None}})


def register(machine: Machine, provider_id: str = "", name: str | None = None, address: str | None = None) -> Handle:
    """A Node, by default with the machine's name and address and no providerID."""
    node = {
        "kind": "Node",
        "metadata": {"name": name or machine.host},
        "spec": present(providerID=provider_id),
        "status": {"addresses": [{"type": "InternalIP", "address": address or machine.address}]},
    }
    return Handle(machine.cluster.site.workload, node)


def provider_id_of(handle: Handle) -> str | None:
    value: str | None = handle.get()["spec"].get("providerID")
    return value

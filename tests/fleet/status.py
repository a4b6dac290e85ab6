"""The status that each generation's controllers write."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import Literal

from tests.fleet.generation import Generation
from tests.fleet.instances import UNRESOLVED, Instance
from tests.fleet.rest import Json, present

#: A silent Node exists, but no kubelet reports its conditions.
NodeState = Literal["healthy", "silent", "missing"]

AUTHENTICATED = "OpenStackAuthenticationSucceeded"
#: The floating IP in a bastion's status. Neutron does not have it, since most clusters of the lab have no router.
BASTION_ADDRESS = "203.0.113.11"
FAILURE = {"failureReason": "UpdateError", "failureMessage": "The instance is in the state ERROR"}


def cluster(generation: Generation) -> Json:
    status = {"phase": "Provisioned", "conditions": [_condition(generation.capi_v1beta2, "InfrastructureReady")]}
    if generation.capi_v1beta2:
        return status | {"initialization": {"infrastructureProvisioned": True, "controlPlaneInitialized": True}}
    return status | {"infrastructureReady": True, "controlPlaneReady": True}


def openstack_cluster(generation: Generation) -> Json:
    conditions = [_condition(generation.capo_v1beta2, name) for name in ("Ready", AUTHENTICATED)]
    return _provisioned(generation) | present(conditions=conditions if generation.minor >= 14 else None)


def machine(generation: Generation, instance: Instance, node: str) -> Json:
    ready, failed = instance.stage == "ready", instance.stage == "failed"
    # From CAPO 0.15 a failure shows in conditions alone, so Cluster API has none to copy.
    failure = FAILURE if failed and not generation.capo_v1beta2 else {}
    status = present(phase="Running" if ready else "Provisioning", addresses=_addresses(instance))
    status |= node_health(generation, "healthy" if ready else "missing")
    if generation.capi_v1beta2:
        status["deprecated"]["v1beta1"] |= failure
        return status | present(
            initialization=present(bootstrapDataSecretCreated=True, infrastructureProvisioned=ready or None),
            nodeRef={"name": node} if ready else None,
        )
    status |= present(
        phase="Failed" if failed else None,
        bootstrapReady=True,
        infrastructureReady=ready or None,
        nodeRef={"apiVersion": "v1", "kind": "Node", "name": node} if ready else None,
    )
    return status | failure


def node_health(generation: Generation, node: NodeState) -> Json:
    """The conditions in a Machine's status. Cluster API's v1beta2 keeps those of v1beta1 beside its own."""
    older = _condition(False, "NodeHealthy", "NodeProvisioning" if node == "missing" else None)
    if node == "missing":
        older["message"] = "No Node has the providerID"
    ready = _condition(generation.capi_v1beta2, "Ready", None if node == "healthy" else "NotReady")
    if not generation.capi_v1beta2:
        return {"conditions": [ready, older]}
    health = _condition(True, "NodeHealthy")
    if node != "healthy":
        health |= {"status": "Unknown", "reason": "NodeHealthyUnknown", "message": f"The Node is {node}"}
    return {"conditions": [ready, health], "deprecated": {"v1beta1": {"conditions": [older]}}}


def openstack_machine(generation: Generation, instance: Instance, image_id: str) -> Json:
    if instance.stage in UNRESOLVED:
        return {}
    names = ("Ready", "InstanceReady")
    status = present(
        instanceID=instance.id,
        addresses=_addresses(instance),
        conditions=_instance_conditions(generation, instance, names),
    )
    if instance.stage == "ready":
        status |= _provisioned(generation)
    if instance.stage == "failed" and not generation.capo_v1beta2:
        status |= FAILURE
    if not generation.has_servers:
        status |= present(instanceState=instance.state) | ports(instance, instance.resolved, image_id)
    return status


def openstack_server(generation: Generation, instance: Instance, resolved: list[Json], image_id: str) -> Json:
    names = ("InstanceReady",) if generation.capo_v1beta2 else ("Ready", "InstanceReady")
    return ports(instance, resolved, image_id) | present(
        ready=instance.stage == "ready",
        instanceID=instance.id,
        instanceState=instance.state,
        conditions=_instance_conditions(generation, instance, names),
    )


def bastion(generation: Generation, instance: Instance, image_id: str) -> Json:
    """An OpenStackCluster's status.bastion."""
    status = {}
    if instance.id:
        # CAPO 0.14 has been seen to leave `ip` out, so only the oldest generation has it here.
        ip = None if generation.has_servers else instance.addresses[0]
        status = present(id=instance.id, name=instance.name, state=instance.state, ip=ip, floatingIP=BASTION_ADDRESS)
    if not generation.has_servers and instance.stage not in UNRESOLVED:
        status |= ports(instance, instance.resolved, image_id)
    return status


def ports(instance: Instance, resolved: list[Json], image_id: str) -> Json:
    return {
        "resolved": {"imageID": image_id, "ports": resolved},
        "resources": present(ports=[{"id": port["id"]} for port in instance.ports]),
    }


def _provisioned(generation: Generation) -> Json:
    return present(
        ready=None if generation.capo_v1beta2 else True,
        initialization={"provisioned": True} if generation.minor >= 14 else None,
    )


def _addresses(instance: Instance) -> list[Json]:
    if instance.stage != "ready":
        return []
    internal = [{"type": "InternalIP", "address": address} for address in instance.addresses]
    return [*internal, {"type": "InternalDNS", "address": instance.name}]


def _instance_conditions(generation: Generation, instance: Instance, names: tuple[str, ...]) -> list[Json]:
    problem = {"ready": None, "failed": "InstanceStateError"}.get(instance.stage, "InstanceNotReady")
    conditions = [_condition(generation.capo_v1beta2, name, problem) for name in names]
    if generation.capo_v1beta2:
        conditions.append(_condition(True, AUTHENTICATED))
    return conditions


def _condition(v1beta2: bool, name: str, problem: str | None = None) -> Json:
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    condition = {"type": name, "status": "False" if problem else "True", "lastTransitionTime": now}
    if v1beta2:
        return condition | {"reason": problem or "Ready", "message": ""}
    if problem:
        return condition | {"reason": problem, "severity": "Error" if problem == "InstanceStateError" else "Info"}
    return condition

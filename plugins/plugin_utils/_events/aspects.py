"""The parts of each kind of object that a run depends on, by the reason that a change in them gives.

All else is noise: conditions, heartbeats, and the records that our own runs write.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._model import annotation_keys as keys
from .._model import kinds
from .._model.data import Json, dig
from .._model.workload import Service
from .._reading.objects.attachments import CLAIM_SUFFIX
from .._reading.objects.listing import is_openstack, parent_of
from .._reading.objects.machines import CAPO_PAIRS_MARK
from .._reading.objects.state import PAUSED

_CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
_OWN_RECORDS = (keys.PREFIX + "applied-", keys.WOKEN_FOR)
_MANAGED_GROUPS = ("controlPlaneSecurityGroup", "workerSecurityGroup", "bastionSecurityGroup")


@dataclass(frozen=True)
class Interest:
    #: An empty value is the same as none.
    aspects: Callable[[Json], Json]
    #: The reasons that count when an object first appears. None for all of them.
    on_arrival: tuple[str, ...] | None = None
    on_departure: bool = False
    #: What the object says about further things to watch.
    lead: Callable[[Json], Any] = lambda item: None


def clusters_of(kind: kinds.Kind, item: Json) -> tuple[str, ...]:
    """The names of the clusters that an object of the management cluster belongs to; none if it does not say."""
    if kind == kinds.CLUSTER:
        return (item["metadata"]["name"],)
    owners = [owner["name"] for owner in _meta(item, "ownerReferences") or () if owner["kind"] == kinds.CLUSTER.name]
    named = dig(item, "spec", "clusterName") or dig(item, "metadata", "labels", _CLUSTER_LABEL)
    return tuple(dict.fromkeys([named, *owners] if named else owners))


def _meta(item: Json, name: str) -> Any:
    return dig(item, "metadata", name)


def _declared(item: Json, **more: Any) -> Json:
    found = {
        key: value
        for key, value in (_meta(item, "annotations") or {}).items()
        if (key.startswith(keys.PREFIX) or keys.probably_meant(key)) and not key.startswith(_OWN_RECORDS)
    }
    return found | {name: value for name, value in more.items() if value}


def _paused(item: Json) -> bool:
    return PAUSED in (_meta(item, "annotations") or {}) or bool(dig(item, "spec", "paused"))


def _port_ids(status: Any) -> list[str]:
    return [port["id"] for port in dig(status, "resources", "ports") or () if port.get("id")]


def _networking(spec: Any) -> Json:
    return {name: value for name in ("ports", "securityGroups") if (value := dig(spec, name))}


def _state(item: Json) -> Json:
    ready = (each for each in dig(item, "status", "conditions") or () if each.get("type") == "InstanceReady")
    return {"instance": dig(item, "status", "instanceState"), "ready": [each.get("status") for each in ready]}


def _cluster(item: Json) -> Json:
    return {
        "declaration": _declared(item, endpoint=dig(item, "spec", "controlPlaneEndpoint", "host")),
        # By which of the two: only spec.paused stops machines, and either one keeps reservations.
        "pause": _paused(item) and [dig(item, "spec", "paused"), PAUSED in (_meta(item, "annotations") or {})],
        "deleting": bool(_meta(item, "deletionTimestamp")),
    }


def _vips_of(cluster: Json) -> str | bool:
    """The VIP annotation. True leaves it to vips_config, and False rules VIPs out."""
    on_openstack = dig(cluster, "spec", "infrastructureRef", "kind") == kinds.OPENSTACK_CLUSTER.name
    if not on_openstack or _meta(cluster, "deletionTimestamp") or dig(cluster, "spec", "paused"):
        return False
    text: str | bool = (_meta(cluster, "annotations") or {}).get(keys.VIPS, True)
    return text


def _openstack_cluster(item: Json) -> Json:
    groups = [group for name in _MANAGED_GROUPS if (group := dig(item, "status", name, "id"))]
    return {
        "declaration": _declared(item, groups=groups, bastion=_networking(dig(item, "spec", "bastion", "spec"))),
        "pause": _paused(item),
        "ports": _port_ids(dig(item, "status", "bastion")),
        "state": dig(item, "status", "bastion", "state"),
    }


def _machine(item: Json) -> Json:
    # Labels choose the machines of an inventory and of an extra VIP.
    return {"declaration": _declared(item, labels=_meta(item, "labels")), "pause": _paused(item)}


def _parent_kind(machine: Json) -> kinds.Kind | None:
    """The kind of a control plane or of a MachineSet without a deployment. Each is watched only while it is in use."""
    parent = parent_of(machine) if is_openstack(machine) else None
    return parent.kind if parent and parent.kind.group and parent.kind != kinds.MACHINE_DEPLOYMENT else None


def _server(item: Json) -> Json:
    return {"ports": _port_ids(item.get("status")), "pause": _paused(item), "state": _state(item)}


def _openstack_machine(item: Json) -> Json:
    return {
        **_server(item),  # CAPO 0.10 has no server object.
        "declaration": _declared(item, spec=_networking(item.get("spec"))),
        "capo_rewrite": dig(item, "metadata", "annotations", CAPO_PAIRS_MARK),
    }


def _template(item: Json) -> Json:
    return {"declaration": _declared(item), "template": _networking(dig(item, "spec", "template", "spec"))}


def _claim(item: Json) -> Json:
    is_capos = item["metadata"]["name"].endswith(CLAIM_SUFFIX)
    return {"claim": is_capos and dig(item, "status", "addressRef", "name")}


def _service(item: Json) -> Json:
    if dig(item, "spec", "type") != "LoadBalancer":
        return {}
    service = Service.of(item)
    addresses = [sorted(map(str, each)) for each in (service.addresses, service.requested)]
    return {"service": any(addresses) and [addresses, service.labels]}


def _node(item: Json) -> Json:
    return {"nodes": [_meta(item, "labels"), dig(item, "spec", "providerID"), dig(item, "spec", "podCIDRs")]}


def _pool(item: Json) -> Json:
    return {"pool": [item.get("spec"), item.get("data"), _meta(item, "labels")]}


#: A MachineDeployment, a MachineSet, or a control plane object of any kind.
PARENT = Interest(lambda item: {"declaration": _declared(item)})

# Until a new machine has ports, there is nothing to write to.
MANAGEMENT = {
    kinds.CLUSTER: Interest(_cluster, lead=_vips_of),
    kinds.OPENSTACK_CLUSTER: Interest(_openstack_cluster),
    kinds.MACHINE_DEPLOYMENT: PARENT,
    kinds.MACHINE: Interest(_machine, on_arrival=(), lead=_parent_kind),
    kinds.OPENSTACK_MACHINE: Interest(_openstack_machine, on_arrival=("ports", "capo_rewrite")),
    kinds.SERVER: Interest(_server, on_arrival=("ports",)),
    kinds.TEMPLATE: Interest(_template, on_arrival=("declaration",)),
    kinds.ADDRESS_CLAIM: Interest(_claim),
}

WORKLOAD = {
    kinds.SERVICE: Interest(_service, on_departure=True),
    kinds.NODE: Interest(_node, on_departure=True),
    kinds.METALLB_POOL: Interest(_pool, on_departure=True),
    kinds.L2_ADVERTISEMENT: Interest(_pool, on_departure=True),
    kinds.CONFIG_MAP: Interest(_pool, on_departure=True),
}

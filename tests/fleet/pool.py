"""Machines cloned from a template: a MachineDeployment's, or the control plane's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tests.fleet import labels
from tests.fleet.builder import Builder, Lineage, machine_spec
from tests.fleet.handles import Handle, Template, manifest
from tests.fleet.instances import Instance
from tests.fleet.kinds import INFRASTRUCTURE
from tests.fleet.machine import Machine
from tests.fleet.rest import Json, present

if TYPE_CHECKING:
    from tests.fleet.cluster import Cluster


@dataclass(eq=False)
class Pool:
    cluster: Cluster = field(repr=False)
    object: Handle
    template: Template
    labels: dict[str, str]
    zones: Sequence[str]
    cloud: str | None
    machine_set: Handle | None = None
    machines: list[Machine] = field(default_factory=list)
    _propagated: dict[str, str] = field(default_factory=dict)

    def add(
        self,
        count: int = 1,
        stage: str = "ready",
        boot: bool = False,
        zones: Sequence[str] | None = None,
        made_under: str | None = None,
    ) -> list[Machine]:
        """Clone more machines from the template as it is now, and return the new ones."""
        zones = self.zones if zones is None else zones
        instances = {}
        for number in range(len(self.machines), len(self.machines) + count):
            name = f"{self.object.name}-{number}"
            instances[name] = Instance(name, stage, zones[number % len(zones)] if zones else None)
        cloned = {
            labels.CLONED_FROM_NAME: self.template.name,
            labels.CLONED_FROM_KIND: f"{self.template.kind}.{INFRASTRUCTURE}",
        }
        owner = (self.machine_set or self.object).as_owner()
        lineage = Lineage(owner, self.labels, self._propagated, self._propagated | cloned, self.labels)
        role = "worker" if self.machine_set else "control_plane"
        builder = Builder(self.cluster, role, self.template.machine_spec(), self.cloud, made_under)
        added = builder.machines(instances, lineage, boot)
        self.machines += added
        for scaled in filter(None, (self.object, self.machine_set)):
            scaled.patch({"spec": {"replicas": len(self.machines)}})
        return added

    def propagate(self, annotations: Mapping[str, str | None]) -> None:
        """Annotate the pool's machine metadata, and pass that down to its machines as Cluster API does.

        Under ClusterClass the annotations come from the topology, and land on the pool's own object too.
        """
        metadata = {"metadata": {"annotations": dict(annotations)}}
        if self.machine_set:
            for handle in (self.object, self.machine_set):
                handle.patch({"spec": {"template": metadata}})
        else:
            self.object.patch({"spec": {"machineTemplate": metadata}})
        if self.cluster.topology:
            self.object.annotate(annotations)
        for machine in self.machines:
            machine.object.annotate(annotations)
            machine.infra.annotate(annotations)
        self._propagated = {k: v for k, v in {**self._propagated, **annotations}.items() if v is not None}


def deployment(
    cluster: Cluster,
    name: str,
    spec: Json | None,
    annotations: Mapping[str, str] | None,
    zones: Sequence[str],
    cloud: str | None,
) -> Pool:
    """A MachineDeployment with its MachineSet and template, and no machine yet."""
    selector = cluster.labels.copy()
    if cluster.topology:
        _add_to_topology(cluster, name)
        selector[labels.TOPOLOGY_DEPLOYMENT] = name
        name = f"{cluster.name}-{name}"
    own_labels = selector.copy()
    selector[labels.DEPLOYMENT_NAME] = name
    template = _template(cluster, name, spec)

    def create(kind: str, object_name: str, owner: Json, selected: dict[str, str]) -> Handle:
        machines = {"metadata": {"labels": selected}, "spec": machine_spec(cluster, template.kind, template.name)}
        body = {"clusterName": cluster.name, "replicas": 0, "selector": {"matchLabels": selected}, "template": machines}
        state = {"selector": ",".join(f"{key}={value}" for key, value in selected.items())}
        metadata: Json = {
            "labels": selected if kind == "MachineSet" else own_labels,
            "annotations": dict(annotations or {}),
        }
        return Handle(cluster.site.kube, manifest(kind, cluster.namespace, object_name, body, state, owner, **metadata))

    owner = create("MachineDeployment", name, cluster.object.as_owner(controller=False), selector)
    in_set = selector | {labels.SET_NAME: f"{name}-set"}
    machine_set = create("MachineSet", f"{name}-set", owner.as_owner(), selector)
    return Pool(cluster, owner, template, in_set, zones, cloud, machine_set)


def control_plane(
    cluster: Cluster, spec: Json | None, annotations: Mapping[str, str] | None, zones: Sequence[str], cloud: str | None
) -> Pool:
    """The cluster's control plane object with its template, and no machine yet."""
    owner = cluster.control_plane_object
    if owner is None:
        raise ValueError(f"Cluster {cluster.name} was built with control_plane_kind=None")
    if annotations:
        owner.annotate(annotations)
    selected = cluster.labels | {labels.CONTROL_PLANE: "", labels.CONTROL_PLANE_NAME: owner.name}
    return Pool(cluster, owner, _template(cluster, owner.name, spec), selected, zones, cloud)


def template_name(pool: str) -> str:
    return f"{pool}-v1"


def _template(cluster: Cluster, pool: str, spec: Json | None) -> Template:
    site = cluster.site
    metadata = present(
        name=template_name(pool),
        namespace=cluster.namespace,
        labels=cluster.labels if cluster.topology else None,
        ownerReferences=[cluster.object.as_owner(controller=False)],
    )
    return Template(site.kube, site.generation, metadata, site.generation.machine_spec(site.lab.image_id, spec))


def _add_to_topology(cluster: Cluster, name: str) -> None:
    listed = cluster.object.get()["spec"]["topology"].get("workers", {}).get("machineDeployments", [])
    workers = {"machineDeployments": [*listed, {"class": "worker", "name": name}]}
    cluster.object.patch({"spec": {"topology": {"workers": workers}}})

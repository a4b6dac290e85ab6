"""Builds machines and bastions: first the ports and servers, then the objects that tell of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from tests.fleet import labels, status
from tests.fleet.generation import FLAVOR, GENERATIONS
from tests.fleet.handles import Handle, manifest
from tests.fleet.instances import UNRESOLVED, Instance, provision
from tests.fleet.kinds import CAPI, INFRASTRUCTURE
from tests.fleet.machine import Machine
from tests.fleet.ports import Resolver
from tests.fleet.rest import Json, in_parallel, present

if TYPE_CHECKING:
    from tests.fleet.cluster import Cluster

KUBERNETES_VERSION = "v1.31.4"


@dataclass
class Lineage:
    """The metadata that machines get from whoever creates them."""

    owner: Json
    labels: Mapping[str, str]
    annotations: Mapping[str, str] = field(default_factory=dict)
    infra_annotations: Mapping[str, str] = field(default_factory=dict)
    #: A MachineSet or control plane labels the OpenStackMachine too. A lone Machine passes no label down.
    infra_labels: Mapping[str, str] = field(default_factory=dict)


class Builder:
    """Builds machines of one role and one OpenStackMachine spec."""

    def __init__(
        self, cluster: Cluster, role: str, spec: Json, cloud: str | None = None, made_under: str | None = None
    ) -> None:
        self._cluster = cluster
        self._kube = cluster.site.kube
        self._generation = cluster.site.generation
        self._image_id = cluster.site.lab.image_id
        self._cloud = cluster.site.cloud(cloud) if cloud else cluster.cloud
        self._spec = spec
        self._cluster_spec = cluster.infra.get()["spec"]
        self._now = Resolver(
            self._cloud,
            self._generation,
            spec,
            cluster.namespace,
            cluster.name,
            cluster_tags=self._cluster_spec.get("tags", []),
            network_id=None if cluster.externally_managed else cluster.network.id,
            managed_group=cluster.groups[role] if cluster.groups else None,
        )
        # After an upgrade the ports stay as the old release made them, while the new one resolves the spec afresh.
        self._then = replace(self._now, generation=GENERATIONS[made_under]) if made_under else self._now

    def machines(self, instances: Mapping[str, Instance], lineage: Lineage, boot: bool) -> list[Machine]:
        """One machine for each instance, by the Machine's name."""
        self._provision(list(instances.values()), boot)
        return in_parallel(lambda name: self._machine(name, instances[name], lineage), instances)

    def bastion(self, stage: str, boot: bool) -> Machine:
        cluster, infra = self._cluster, self._cluster.infra
        name = f"{cluster.name}-bastion"
        instance = Instance(name if self._generation.has_servers else f"{cluster.namespace}-{name}", stage)
        self._provision([instance], boot)
        infra.patch({"spec": {"bastion": {"enabled": True, "spec": self._spec}}})
        server = self._server(instance, infra, self._cluster_spec["identityRef"], user_data=False)
        infra.patch_status(present(bastion=status.bastion(self._generation, instance, self._image_id)))
        return Machine(name, cluster, self._cloud, instance, infra, infra, server)

    def _provision(self, instances: Sequence[Instance], boot: bool) -> None:
        for instance in instances:
            if instance.stage not in UNRESOLVED:
                instance.resolved = self._then.resolved_ports(instance.name)
        provision(self._cloud, instances, boot)

    def _machine(self, name: str, instance: Instance, lineage: Lineage) -> Machine:
        cluster, generation = self._cluster, self._generation
        region = self._spec.get("identityRef", {}).get("region", "")
        provider_id = f"openstack://{region}/{instance.id}" if instance.stage == "ready" else None
        spec = machine_spec(cluster, "OpenStackMachine", instance.name)
        machine = manifest(
            "Machine",
            cluster.namespace,
            name,
            spec | present(providerID=provider_id, failureDomain=instance.zone),
            status.machine(generation, instance, node=f"{name}.{cluster.namespace}"),
            lineage.owner,
            labels=dict(lineage.labels),
            annotations=dict(lineage.annotations),
            finalizers=[f"machine.{CAPI}"],
        )
        owner = Handle(self._kube, machine)
        openstack_machine = manifest(
            "OpenStackMachine",
            cluster.namespace,
            instance.name,
            self._spec | present(providerID=provider_id),
            status.openstack_machine(generation, instance, self._image_id) | self._stale_status(instance),
            owner.as_owner(),
            labels={labels.CLUSTER_NAME: cluster.name, **lineage.infra_labels},
            annotations=dict(lineage.infra_annotations),
            finalizers=[f"openstackmachine.{INFRASTRUCTURE}"],
        )
        infra = Handle(self._kube, openstack_machine)
        identity = self._spec.get("identityRef", self._cluster_spec["identityRef"])
        server = self._server(instance, infra, identity, user_data=True)
        return Machine(name, cluster, self._cloud, instance, owner, infra, server, provider_id)

    def _stale_status(self, instance: Instance) -> Json:
        """What 0.10 wrote on the OpenStackMachine, which no later release refreshes or removes."""
        if self._then.generation.has_servers or instance.stage in UNRESOLVED:
            return {}
        resolved = [self._generation.port(port) for port in instance.resolved]
        return status.ports(instance, resolved, self._image_id) | present(instanceState=instance.state)

    def _server(self, instance: Instance, owner: Handle, identity: Json, user_data: bool) -> Handle | None:
        if not self._generation.has_servers or instance.stage in UNRESOLVED:
            return None
        spec = {"flavor": FLAVOR, "sshKeyName": self._spec.get("sshKeyName", "")} | present(
            image=self._spec["image"],
            identityRef=identity,
            ports=self._now.server_ports(),
            availabilityZone=instance.zone,
            floatingIPPoolRef=self._spec.get("floatingIPPoolRef"),
            tags=list(dict.fromkeys([*self._spec.get("tags", []), *self._now.cluster_tags])),
            trunk=self._spec.get("trunk"),
            userDataRef={"name": instance.name} if user_data else None,
        )
        resolved = self._now.resolved_ports(instance.name)
        server = manifest(
            "OpenStackServer",
            self._cluster.namespace,
            instance.name,
            spec,
            status.openstack_server(self._generation, instance, resolved, self._image_id),
            owner.as_owner(controller=False),
            labels={labels.CLUSTER_NAME: self._cluster.name},
            finalizers=[f"openstackserver.{INFRASTRUCTURE}"],
        )
        return Handle(self._kube, server)


def machine_spec(cluster: Cluster, infra_kind: str, infra_name: str) -> Json:
    """The spec of a Machine, or of the machine template in a MachineDeployment."""
    return {
        "clusterName": cluster.name,
        "version": KUBERNETES_VERSION,
        "bootstrap": {"dataSecretName": infra_name},
        "infrastructureRef": cluster.reference(infra_kind, infra_name),
    }

"""A provisioned cluster, from which tests grow machines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from tests.fleet import credentials, pool, status
from tests.fleet.builder import KUBERNETES_VERSION, Builder, Lineage
from tests.fleet.cloud import Network, unique
from tests.fleet.groups import ManagedGroups
from tests.fleet.handles import Handle, manifest
from tests.fleet.instances import Instance
from tests.fleet.kinds import CAPI, INFRASTRUCTURE
from tests.fleet.labels import CLUSTER_NAME, CONTROL_PLANE, MANAGED_BY, TOPOLOGY_OWNED
from tests.fleet.machine import Machine
from tests.fleet.rest import Json, present

if TYPE_CHECKING:
    from tests.fleet.site import Site

CIDR = "10.6.0.0/24"
ENDPOINT = {"host": "203.0.113.10", "port": 6443}


class Cluster:
    """See Site.cluster.

    The methods that build machines share these arguments:

    - `spec`: more of the OpenStackMachine's spec.
    - `stage`: how far CAPO got; one of instances.STAGES.
    - `boot`: whether a ready machine has a real Nova server, or only a made-up id on its ports.
    - `cloud`: the lab's cloud that owns ports and server, when the spec's identityRef is not the cluster's.
    - `made_under`: the older generation that created the ports, before an upgrade.
    """

    def __init__(
        self,
        site: Site,
        name: str,
        namespace: str,
        *,
        network: Network | None,
        cloud: str,
        managed_groups: bool,
        annotations: Mapping[str, str] | None,
        control_plane_kind: str | None,
        externally_managed: bool,
        topology: bool,
        identity: Json | None,
    ) -> None:
        self.site = site
        self.name = name
        self.namespace = namespace
        self.cloud = site.cloud(cloud)
        self.externally_managed = externally_managed
        self.topology = topology
        self.labels = {CLUSTER_NAME: name} | ({TOPOLOGY_OWNED: ""} if topology else {})
        self.secret = f"{name}-cloud"
        self.groups: dict[str, str] = {}

        with ThreadPoolExecutor(1) as background:
            made = background.submit(lambda: network or self._create_network())
            if managed_groups and not externally_managed:
                cidrs = [subnet.cidr for subnet in network.subnets] if network else [CIDR]
                self.groups = ManagedGroups(self.cloud, namespace, name, cidrs)
            self.network = made.result()

        default_identity = self.set_credentials(self.cloud.entry())
        self.object = self._create_cluster(annotations, control_plane_kind)
        self.infra = self._create_infra(identity or default_identity, own_network=network is None)
        self.control_plane_object = self._create_control_plane(control_plane_kind) if control_plane_kind else None

    def deployment(
        self,
        name: str = "md",
        replicas: int = 1,
        zones: Sequence[str] = (),
        spec: Json | None = None,
        annotations: Mapping[str, str] | None = None,
        boot: bool = False,
        stage: str = "ready",
        cloud: str | None = None,
        made_under: str | None = None,
    ) -> pool.Pool:
        """Workers, spread over the zones in turn. Under ClusterClass, `name` is the one in the topology."""
        workers = pool.deployment(self, name, spec, annotations, zones, cloud)
        workers.add(replicas, stage, boot, made_under=made_under)
        return workers

    def control_plane(
        self,
        replicas: int = 1,
        zones: Sequence[str] = (),
        spec: Json | None = None,
        annotations: Mapping[str, str] | None = None,
        boot: bool = False,
        stage: str = "ready",
        cloud: str | None = None,
        made_under: str | None = None,
    ) -> pool.Pool:
        members = pool.control_plane(self, spec, annotations, zones, cloud)
        members.add(replicas, stage, boot, made_under=made_under)
        return members

    def machine(
        self,
        name: str = "solo",
        spec: Json | None = None,
        stage: str = "ready",
        boot: bool = False,
        labels: Mapping[str, str] | None = None,
        annotations: Mapping[str, str] | None = None,
        infra_name: str | None = None,
        zone: str | None = None,
        cloud: str | None = None,
        made_under: str | None = None,
    ) -> Machine:
        """A machine that never had a template. The annotations go on the Machine alone."""
        all_labels = {CLUSTER_NAME: self.name, **(labels or {})}
        role = "control_plane" if CONTROL_PLANE in all_labels else "worker"
        lineage = Lineage(self.object.as_owner(controller=False), all_labels, annotations or {})
        builder = Builder(self, role, self._machine_spec(spec), cloud, made_under)
        return builder.machines({name: Instance(infra_name or name, stage, zone)}, lineage, boot)[0]

    def bastion(self, spec: Json | None = None, stage: str = "ready", boot: bool = False) -> Machine:
        if isinstance(self.groups, ManagedGroups):
            self.infra.patch_status(self.groups.status("bastion"))
        return Builder(self, "bastion", self._machine_spec(spec)).bastion(stage, boot)

    def tag(self, tags: Sequence[str]) -> None:
        """Set the OpenStackCluster's tags, which its status repeats and the ports of later machines get."""
        tagged = {"tags": list(tags)}
        network = self.infra.patch({"spec": tagged})["status"]["network"]
        self.infra.patch_status({"network": tagged | {"subnets": [each | tagged for each in network["subnets"]]}})

    def set_credentials(
        self,
        clouds: Json | str,
        secret: str | None = None,
        cloud_name: str = "main",
        cacert: str | bytes | None = credentials.QUICK_START_CACERT,
    ) -> Json:
        """Write a Secret, by default the cluster's, and return an identityRef to it.

        `clouds` is one entry, entries by name, a whole clouds.yaml, or text to store as it is. With `cacert=None` the
        Secret has no such key.
        """
        secret = secret or self.secret
        self.site.kube.put(credentials.cloud_secret(self.namespace, secret, clouds, cloud_name, cacert))
        return self.site.generation.identity({"name": secret, "cloudName": cloud_name})

    def cluster_identity(
        self,
        clouds: Json | str | None = None,
        namespace_selector: Json | None = None,
        cloud_name: str = "main",
        cacert: str | bytes | None = credentials.QUICK_START_CACERT,
    ) -> Json:
        """Create an OpenStackClusterIdentity, its Secret in a namespace of its own, and return an identityRef."""
        home, name = self.site.namespace(), unique("identity")
        clouds = self.cloud.entry() if clouds is None else clouds
        self.site.kube.create(credentials.cloud_secret(home, name, clouds, cloud_name, cacert))
        spec: Json = {"secretRef": {"name": name, "namespace": home}}
        if namespace_selector is not None:
            spec["namespaceSelector"] = namespace_selector
        self.site.kube.create({"kind": "OpenStackClusterIdentity", "metadata": {"name": name}, "spec": spec})
        return {"type": "ClusterIdentity", "name": name, "cloudName": cloud_name}

    def use_identity(self, identity: Json) -> None:
        """Change the OpenStackCluster's identityRef. Servers that exist keep the one they were made with."""
        self.infra.patch({"spec": {"identityRef": self.site.generation.identity(identity)}})

    def publish_kubeconfig(self, text: str | None = None) -> None:
        """Write the Secret that leads to the workload cluster, or that holds the given text."""
        value = credentials.kubeconfig(self.site.workload.server) if text is None else text
        secret = credentials.secret(self.namespace, f"{self.name}-kubeconfig", {"value": value})
        secret["metadata"]["labels"] = {CLUSTER_NAME: self.name}
        self.site.kube.put(secret | {"type": f"{CAPI}/secret"})

    def lose_status(self) -> None:
        """Leave the Cluster and OpenStackCluster as `clusterctl move` does. Machines keep their status."""
        self.object.lose_status()
        self.infra.lose_status()

    def restore_status(self) -> None:
        self.object.restore_status()
        self.infra.restore_status()

    def reference(self, kind: str, name: str) -> Json:
        return self.site.generation.reference(self.site.kube.kinds[kind], self.namespace, name)

    def _machine_spec(self, extra: Json | None) -> Json:
        return self.site.generation.machine_spec(self.site.lab.image_id, extra)

    def _create_network(self) -> Network:
        return self.cloud.network([CIDR], f"k8s-clusterapi-cluster-{self.namespace}-{self.name}")

    def _create_cluster(self, annotations: Mapping[str, str] | None, control_plane_kind: str | None) -> Handle:
        generation = self.site.generation
        spec: Json = {
            "controlPlaneEndpoint": ENDPOINT,
            "infrastructureRef": self.reference("OpenStackCluster", f"{self.name}-infra"),
        }
        if control_plane_kind:
            spec["controlPlaneRef"] = self.reference(control_plane_kind, f"{self.name}-control-plane")
        if self.topology:
            cluster_class = {"classRef": {"name": "standard"}} if generation.capi_v1beta2 else {"class": "standard"}
            spec["topology"] = {"version": KUBERNETES_VERSION, **cluster_class}
        cluster = manifest(
            "Cluster",
            self.namespace,
            self.name,
            spec,
            status.cluster(generation),
            labels=self.labels if self.topology else None,
            annotations=dict(annotations or {}),
            finalizers=[f"cluster.{CAPI}"],
        )
        return Handle(self.site.kube, cluster)

    def _create_infra(self, identity: Json, own_network: bool) -> Handle:
        generation, network = self.site.generation, self.network
        spec: Json = {"identityRef": generation.identity(identity), "controlPlaneEndpoint": ENDPOINT}
        state = status.openstack_cluster(generation)
        if not self.externally_managed:
            spec |= {"managedSubnets": [{"cidr": CIDR}]} if own_network else {"network": {"id": network.id}}
            subnets = [{"id": subnet.id, "name": subnet.name, "cidr": subnet.cidr} for subnet in network.subnets]
            state["network"] = {"id": network.id, "name": network.name, "subnets": subnets}
        if isinstance(self.groups, ManagedGroups):
            spec["managedSecurityGroups"] = {"allowAllInClusterTraffic": False}
            state |= self.groups.status("control_plane", "worker")
        infra = manifest(
            "OpenStackCluster",
            self.namespace,
            f"{self.name}-infra",
            spec,
            state,
            self.object.as_owner(controller=self.topology or not generation.capi_v1beta2),
            labels=self.labels,
            annotations={MANAGED_BY: "external"} if self.externally_managed else None,
            finalizers=None if self.externally_managed else [f"openstackcluster.{INFRASTRUCTURE}"],
        )
        return Handle(self.site.kube, infra)

    def _create_control_plane(self, kind: str) -> Handle:
        name = f"{self.name}-control-plane"
        spec: Json = {"version": KUBERNETES_VERSION}
        if kind == "KubeadmControlPlane":
            machines = {"infrastructureRef": self.reference("OpenStackMachineTemplate", pool.template_name(name))}
            spec |= present(
                kubeadmConfigSpec={"format": "cloud-config"},
                machineTemplate={"spec": machines} if self.site.generation.capi_v1beta2 else machines,
            )
        owner = self.object.as_owner()
        return Handle(self.site.kube, manifest(kind, self.namespace, name, spec, owner=owner, labels=self.labels))

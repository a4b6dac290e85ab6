"""The pairs of CAPO and Cluster API releases under test, and how each spells things."""

from __future__ import annotations

from dataclasses import dataclass

from tests.fleet.kinds import CAPI, CONTROL_PLANE, INFRASTRUCTURE, Kind
from tests.fleet.rest import Json, present

FLAVOR = "medium"


@dataclass(frozen=True)
class Generation:
    minor: int
    capo_version: str
    capi_version: str
    crd_folders: tuple[str, str]

    @property
    def has_servers(self) -> bool:
        return self.minor >= 11

    @property
    def has_cluster_identities(self) -> bool:
        return self.minor >= 14

    @property
    def capo_v1beta2(self) -> bool:
        return self.capo_version == "v1beta2"

    @property
    def capi_v1beta2(self) -> bool:
        return self.capi_version == "v1beta2"

    def kinds(self) -> list[Kind]:
        """The custom kinds, each in its stored version, because no conversion webhook runs."""
        kinds = [Kind(name, CAPI, self.capi_version) for name in ("Cluster", "MachineDeployment", "MachineSet")]
        kinds += [
            Kind("Machine", CAPI, self.capi_version),
            Kind("KubeadmControlPlane", CONTROL_PLANE, self.capi_version),
            Kind("OpenStackCluster", INFRASTRUCTURE, self.capo_version),
            Kind("OpenStackMachine", INFRASTRUCTURE, self.capo_version),
            Kind("OpenStackMachineTemplate", INFRASTRUCTURE, self.capo_version, has_status=self.minor >= 14),
        ]
        if self.has_servers:
            kinds.append(Kind("OpenStackServer", INFRASTRUCTURE, "v1alpha1"))
        if self.has_cluster_identities:
            kinds.append(
                Kind("OpenStackClusterIdentity", INFRASTRUCTURE, "v1alpha1", namespaced=False, has_status=False)
            )
        return kinds

    def reference(self, kind: Kind, namespace: str, name: str) -> Json:
        """How a Cluster API object points at another."""
        if self.capi_v1beta2:
            return {"apiGroup": kind.group, "kind": kind.name, "name": name}
        return {"apiVersion": kind.api_version, "kind": kind.name, "name": name, "namespace": namespace}

    def identity(self, reference: Json) -> Json:
        """An identityRef with the default that only upstream's CRDs would fill in."""
        return {"type": "Secret", **reference} if self.has_cluster_identities else dict(reference)

    def machine_spec(self, image_id: str, extra: Json | None) -> Json:
        """A whole OpenStackMachine spec. A port in `extra` may say `portSecurity` on any generation."""
        spec: Json = {
            "flavor": {"filter": {"name": FLAVOR}} if self.capo_v1beta2 else FLAVOR,
            "image": {"id": image_id},
            **(extra or {}),
        }
        if "ports" in spec:
            spec["ports"] = [self.port(port) for port in spec["ports"]]
        if "identityRef" in spec:
            spec["identityRef"] = self.identity(spec["identityRef"])
        return spec

    def port(self, port: Json) -> Json:
        """The port with its security switch in this generation's spelling."""
        rest = {key: value for key, value in port.items() if key not in _SECURITY_KEYS}
        enabled = port_security(port)
        if self.capo_v1beta2 or enabled is None:
            return rest | present(enablePortSecurity=enabled)
        return rest | {"disablePortSecurity": not enabled}


_SECURITY_KEYS = ("portSecurity", "enablePortSecurity", "disablePortSecurity")


def port_security(port: Json) -> bool | None:
    """What a port's spec asks for, in any spelling. None leaves it to the network."""
    if "disablePortSecurity" in port:
        return not port["disablePortSecurity"]
    enabled: bool | None = port.get("portSecurity", port.get("enablePortSecurity"))
    return enabled


GENERATIONS = {
    "0.10": Generation(10, "v1beta1", "v1beta1", ("capo-v0.10.8", "capi-v1.7.9")),
    "0.12": Generation(12, "v1beta1", "v1beta1", ("capo-v0.12.7", "capi-v1.10.10")),
    "0.14": Generation(14, "v1beta1", "v1beta2", ("capo-v0.14.7", "capi-v1.14.0")),
    "0.15": Generation(15, "v1beta2", "v1beta2", ("capo-v0.15.0-beta.0", "capi-v1.14.0")),
}

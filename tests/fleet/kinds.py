"""Where each kind of Kubernetes object is served."""

from __future__ import annotations

from dataclasses import dataclass

CAPI = "cluster.x-k8s.io"
CONTROL_PLANE = "controlplane.cluster.x-k8s.io"
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
RBAC = "rbac.authorization.k8s.io"


@dataclass(frozen=True)
class Kind:
    name: str
    group: str = ""
    version: str = "v1"
    namespaced: bool = True
    has_status: bool = True

    @property
    def plural(self) -> str:
        singular = self.name.lower()
        if singular.endswith("s"):
            return singular + "es"
        return singular[:-1] + "ies" if singular.endswith("y") else singular + "s"

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def root(self) -> str:
        return f"/apis/{self.api_version}" if self.group else f"/api/{self.version}"

    def path(self, namespace: str | None, name: str | None = None) -> str:
        scope = f"/namespaces/{namespace}" if namespace and self.namespaced else ""
        return f"{self.root}{scope}/{self.plural}" + (f"/{name}" if name else "")


CORE_KINDS = (
    Kind("ConfigMap"),
    Kind("Namespace", namespaced=False),
    Kind("Node", namespaced=False),
    Kind("Secret"),
    Kind("Service"),
    Kind("ServiceAccount"),
    Kind("ClusterRole", RBAC, namespaced=False),
    Kind("ClusterRoleBinding", RBAC, namespaced=False),
    Kind("Role", RBAC),
    Kind("RoleBinding", RBAC),
    Kind("CustomResourceDefinition", "apiextensions.k8s.io", namespaced=False),
)

"""Credentials that can only read: an OpenStack user with the role reader, and a ServiceAccount."""

from __future__ import annotations

import uuid
from collections.abc import Iterable

from tests.fleet.cloud import Cloud, unique
from tests.fleet.kinds import CAPI, CONTROL_PLANE, INFRASTRUCTURE
from tests.fleet.rest import Json, Rest
from tests.fleet.site import Site

_RBAC = "rbac.authorization.k8s.io"


def reader_entry(site: Site, cloud: Cloud) -> Json:
    """A clouds.yaml entry for a new user who has only the role reader, in that cloud's project."""
    keystone = Rest(site.lab.auth_url, {"X-Auth-Token": str(site.cloud("admin").connection.authorize())})
    user = {"name": unique("reader"), "password": uuid.uuid4().hex, "domain_id": "default"}
    user_id = keystone.call("POST", "/users", {"user": user})["user"]["id"]
    (role,) = keystone.call("GET", "/roles", query={"name": "reader"})["roles"]
    keystone.call("PUT", f"/projects/{cloud.project_id}/users/{user_id}/roles/{role['id']}")
    entry = cloud.entry()
    return entry | {"auth": entry["auth"] | {"username": user["name"], "password": user["password"]}}


def reader_token(site: Site, namespaces: Iterable[str]) -> str:
    """The token of a new ServiceAccount that may read Cluster API's objects, and get Secrets, in those namespaces."""
    home, name = site.namespace(), "auditor"
    site.kube.create({"kind": "ServiceAccount", "metadata": {"name": name, "namespace": home}})
    groups = [CAPI, CONTROL_PLANE, INFRASTRUCTURE, f"ipam.{CAPI}"]
    role = {
        "rules": [
            {"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list"]},
            {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]},
        ]
    }
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": "Role", "name": home},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": home}],
    }
    for namespace in set(namespaces):
        for kind, body in (("Role", role), ("RoleBinding", binding)):
            made = {"apiVersion": f"{_RBAC}/v1", "kind": kind, "metadata": {"name": home}, **body}
            site.kube.rest.call("POST", f"/apis/{_RBAC}/v1/namespaces/{namespace}/{kind.lower()}s", made)
    return site.kube.token(home, name)

"""A small Kubernetes client whose every write is validated strictly."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tests.fleet.kinds import CORE_KINDS, Kind
from tests.fleet.rest import ApiError, Json, Rest

if TYPE_CHECKING:
    from tests.lab import ApiServer

# Without this, the API server drops a misspelled field and says nothing.
STRICT = {"fieldValidation": "Strict"}
MERGE = {"Content-Type": "application/merge-patch+json"}


class Kube:
    """The administrator's view of one API server. Cluster-scoped kinds ignore the namespace."""

    def __init__(self, server: ApiServer, kinds: Iterable[Kind] = ()) -> None:
        self.server = server
        self.kinds = {kind.name: kind for kind in (*CORE_KINDS, *kinds)}
        self.rest = Rest(server.url, {"Authorization": f"Bearer {server.token}"}, str(server.ca_file))

    def create(self, obj: Json) -> Json:
        """Create the object. `apiVersion` may be left out; a `status` is written through its subresource."""
        kind = self.kinds[obj["kind"]]
        namespace = obj["metadata"].get("namespace")
        body = {"apiVersion": kind.api_version} | {key: value for key, value in obj.items() if key != "status"}
        created = self.rest.call("POST", kind.path(namespace), body, query=STRICT)
        if obj.get("status"):
            return self.patch_status(kind.name, namespace, created["metadata"]["name"], obj["status"])
        return created

    def put(self, obj: Json) -> Json:
        """Create the object, or replace the one of that name."""
        try:
            return self.create(obj)
        except ApiError as error:
            if error.status != 409:
                raise
        kind = self.kinds[obj["kind"]]
        path = kind.path(obj["metadata"].get("namespace"), obj["metadata"]["name"])
        metadata = obj["metadata"] | {"resourceVersion": self.rest.call("GET", path)["metadata"]["resourceVersion"]}
        return self.rest.call("PUT", path, {"apiVersion": kind.api_version, **obj, "metadata": metadata}, query=STRICT)

    def get(self, kind: str, namespace: str | None, name: str) -> Json:
        return self.rest.call("GET", self.kinds[kind].path(namespace, name))

    def list(self, kind: str, namespace: str | None = None) -> builtins.list[Json]:
        return list(self.rest.call("GET", self.kinds[kind].path(namespace))["items"])

    def patch(self, kind: str, namespace: str | None, name: str, merge: Json) -> Json:
        return self.rest.call("PATCH", self.kinds[kind].path(namespace, name), merge, query=STRICT, headers=MERGE)

    def patch_status(self, kind: str, namespace: str | None, name: str, merge: Json | None) -> Json:
        """Merge into the status, given with or without its `status` key. None removes it whole."""
        body = merge if merge and set(merge) == {"status"} else {"status": merge}
        path = self.kinds[kind].path(namespace, name) + "/status"
        return self.rest.call("PATCH", path, body, query=STRICT, headers=MERGE)

    def delete(self, kind: str, namespace: str | None, name: str) -> None:
        self.rest.call("DELETE", self.kinds[kind].path(namespace, name))

    def token(self, namespace: str, service_account: str) -> str:
        """A bearer token of an existing ServiceAccount, for tests of RBAC."""
        path = self.kinds["ServiceAccount"].path(namespace, service_account) + "/token"
        return str(self.rest.call("POST", path, {"spec": {}})["status"]["token"])

"""Handles on Kubernetes objects, through which a test plays the user or a controller."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from tests.fleet.generation import Generation
from tests.fleet.kube import Kube
from tests.fleet.rest import Json, present


class Handle:
    """Creates an object and stands for it. Every read is live."""

    def __init__(self, kube: Kube, obj: Json) -> None:
        metadata = kube.create(obj)["metadata"]
        self.kube = kube
        self.kind: str = obj["kind"]
        self.name: str = metadata["name"]
        self.namespace: str | None = metadata.get("namespace")
        self.uid: str = metadata["uid"]
        self._lost_status: Json = {}

    def __repr__(self) -> str:
        return f"<{self.kind} {self.namespace}/{self.name}>"

    def get(self) -> Json:
        return self.kube.get(self.kind, self.namespace, self.name)

    def patch(self, merge: Json) -> Json:
        return self.kube.patch(self.kind, self.namespace, self.name, merge)

    def patch_status(self, merge: Json | None) -> Json:
        return self.kube.patch_status(self.kind, self.namespace, self.name, merge)

    def annotate(self, annotations: Mapping[str, str | None]) -> None:
        """Set annotations; None deletes one."""
        self.patch({"metadata": {"annotations": dict(annotations)}})

    def annotations(self) -> dict[str, str]:
        return dict(self.get()["metadata"].get("annotations", {}))

    def start_deleting(self) -> None:
        """Set the deletionTimestamp, with a finalizer that keeps the object."""
        if not self.get()["metadata"].get("finalizers"):
            self.patch({"metadata": {"finalizers": ["lab.example.org/hold"]}})
        self.kube.delete(self.kind, self.namespace, self.name)

    def remove(self) -> None:
        """Make the object vanish. No garbage collector runs, so its children stay."""
        # An object that was being deleted goes with its last finalizer.
        if "deletionTimestamp" not in self.patch({"metadata": {"finalizers": None}})["metadata"]:
            self.kube.delete(self.kind, self.namespace, self.name)

    def lose_status(self) -> None:
        self._lost_status = self.get().get("status", self._lost_status)
        self.patch_status(None)

    def restore_status(self) -> None:
        if self._lost_status:
            self.patch_status(self._lost_status)

    def as_owner(self, controller: bool = True) -> Json:
        """An ownerReference to this object."""
        reference = {"apiVersion": self.kube.kinds[self.kind].api_version, "kind": self.kind, "name": self.name}
        return reference | {"uid": self.uid} | ({"controller": True, "blockOwnerDeletion": True} if controller else {})


class Template(Handle):
    """An OpenStackMachineTemplate."""

    def __init__(self, kube: Kube, generation: Generation, metadata: Json, spec: Json) -> None:
        self._generation = generation
        self._metadata = metadata
        self._first_spec = spec
        super().__init__(kube, self._manifest(spec))

    def _manifest(self, spec: Json) -> Json:
        return {"kind": "OpenStackMachineTemplate", "metadata": self._metadata, "spec": {"template": {"spec": spec}}}

    def machine_spec(self) -> Json:
        return dict(self.get()["spec"]["template"]["spec"])

    def set_pairs(self, pairs: Iterable[str | Json], index: int = 0) -> None:
        """Replace one port's pairs, each an address or CAPO's mapping. A template without ports gets its first."""
        ports = self.machine_spec().get("ports") or [{}]
        ports[index]["allowedAddressPairs"] = [{"ipAddress": pair} if isinstance(pair, str) else pair for pair in pairs]
        self.patch({"spec": {"template": {"spec": {"ports": ports}}}})

    def recreate(self, spec: Json | None = None) -> None:
        """Replace the template by a younger one of the same name, with `spec` or else the spec it has."""
        new_spec = self._first_spec
        if any(item["metadata"]["name"] == self.name for item in self.kube.list(self.kind, self.namespace)):
            new_spec = self.machine_spec()
            self.remove()
        if spec is not None:
            new_spec = self._generation.machine_spec(self._first_spec["image"].get("id"), spec)
        # Timestamps count whole seconds.
        born = [_created(item) for item in self.kube.list("OpenStackMachine", self.namespace)]
        time.sleep(max(0, max(born, default=0) + 1.01 - time.time()))
        self.uid = self.kube.create(self._manifest(new_spec))["metadata"]["uid"]


def _created(obj: Json) -> float:
    return datetime.strptime(obj["metadata"]["creationTimestamp"], "%Y-%m-%dT%H:%M:%S%z").timestamp()


def manifest(
    kind: str,
    namespace: str,
    name: str,
    spec: Json,
    status: Json | None = None,
    owner: Json | None = None,
    **metadata: Any,
) -> Json:
    """A namespaced object, with whichever further metadata is not empty."""
    metadata = present(name=name, namespace=namespace, ownerReferences=[owner] if owner else None, **metadata)
    return {"kind": kind, "metadata": metadata, "spec": spec, "status": status}

"""The fleets that are measured. They stay in the lab, so a second benchmark need not make them again."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Callable

from tests.fleet import Site
from tests.fleet.rest import Json, in_parallel

CLUSTER_SIZE = 100
PAIR = "10.6.0.50"

_SPEC = {"ports": [{"allowedAddressPairs": [{"ipAddress": PAIR}]}]}
_PARTS = ("Machine", "OpenStackMachine", "OpenStackServer")


def with_ports(site: Site, clusters: int) -> list[str]:
    """The namespaces of that many clusters, whose machines have real ports with PAIR on them, but no Nova server."""

    def seed(namespace: str) -> None:
        site.cluster(namespace=namespace).deployment(replicas=CLUSTER_SIZE, spec=_SPEC)

    return [_once(site, f"ports-{number}", seed) for number in range(clusters)]


def one_machine_each(site: Site, clusters: int) -> list[str]:
    """Like `with_ports`, but each cluster has one machine."""

    def seed(namespace: str) -> None:
        site.cluster(namespace=namespace).deployment(spec=_SPEC)

    return [_once(site, f"small-{number}", seed) for number in range(clusters)]


def objects_only(site: Site, machines: int, per_cluster: int = 500) -> list[str]:
    """Machines for the inventory, which never looks at their ports: copies of one real machine's objects."""

    def seed(namespace: str) -> None:
        (first,) = site.cluster(namespace=namespace).deployment(spec=_SPEC).machines
        models = [site.kube.get(kind, namespace, first.name) | {"kind": kind} for kind in _PARTS]
        copies = [_renamed(model, f"md-{number}") for number in range(1, per_cluster) for model in models]
        in_parallel(site.kube.create, copies, 4)

    return [_once(site, f"objects-{number}", seed) for number in range(machines // per_cluster)]


def ports_in(site: Site, namespace: str) -> list[Json]:
    network = site.kube.get("OpenStackCluster", namespace, "oak-infra")["status"]["network"]["id"]
    return [port for port in site.cloud().find("port", network_id=network) if port["name"].startswith("md-")]


def _once(site: Site, name: str, seed: Callable[[str], None]) -> str:
    """A namespace gets its label when it is whole, so an interrupted seeding is begun again in another."""
    for namespace in site.kube.list("Namespace"):
        if namespace["metadata"]["labels"].get("bench") == name:
            return str(namespace["metadata"]["name"])
    print(f"Seeding {name}", flush=True)
    made = site.namespace()
    seed(made)
    site.kube.patch("Namespace", None, made, {"metadata": {"labels": {"bench": name}}})
    return made


def _renamed(model: Json, name: str) -> Json:
    made = copy.deepcopy(model)
    kept = ("namespace", "labels", "annotations", "finalizers", "ownerReferences")
    made["metadata"] = {key: value for key, value in made["metadata"].items() if key in kept} | {"name": name}
    if made["kind"] == "Machine":
        made["spec"]["infrastructureRef"]["name"] = name
    if made["kind"] == "OpenStackServer":
        made["status"]["resources"]["ports"] = [{"id": str(uuid.uuid4())}]
    return made

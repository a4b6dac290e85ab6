"""Reading what VIPs depend on from a Cluster and the objects around it."""

from __future__ import annotations

from dataclasses import replace

from .._floating_ips.claims import reserved_in
from .._model import kinds
from .._model.data import Json, dig
from .._model.machine import Ref
from .._reading.objects import state
from .._reading.objects.chain import Chain, Link
from .._reading.objects.machines import identity_of
from .._run.management import Namespace
from .records import Cluster

_PAUSED = "cluster.x-k8s.io/paused"


def read_cluster(objects: Namespace, namespace: str, name: str) -> Cluster:
    def link(kind: kinds.Kind, object_name: str) -> Link:
        ref = Ref(kind, namespace, object_name)
        return Link(ref, objects.listing.get(ref))

    own = link(kinds.CLUSTER, name)
    infra = link(kinds.OPENSTACK_CLUSTER, own.at("spec", "infrastructureRef", "name") or "")
    machines = [each for each in objects.machines.values() if each.cluster == name and not each.key.bastion]
    cluster = Cluster(
        namespace=namespace,
        name=name,
        annotations=own.annotations,
        endpoint=own.at("spec", "controlPlaneEndpoint", "host") or "",
        infra_name=infra.ref.name,
        identity=identity_of(Chain(own, infra, Link(own.ref, None))),
        machines=tuple(machines),
        node_names={m.key: link(kinds.MACHINE, m.key.name).at("status", "nodeRef", "name") or "" for m in machines},
        machine_ports=objects.machine_ports,
        capo_addresses=_capo_addresses(objects, own, infra),
    )
    return in_state_of(cluster, own.body)


def in_state_of(cluster: Cluster, body: Json | None) -> Cluster:
    """With the state that this reading of its object shows."""
    deleting = bool(dig(body, "metadata", "deletionTimestamp"))
    annotations = dig(body, "metadata", "annotations") or {}
    # Judged as if it were staying: a move is a deletion under pause, and there the pause is what counts.
    ref = Ref(kinds.CLUSTER, cluster.namespace, cluster.name)
    staying = Link(ref, {"metadata": {"annotations": annotations}, "spec": dig(body, "spec")})
    judged, reason = state.judge(Chain(staying, None, Link(ref, None)), {}, has_all_ports=False)
    frozen = reason if judged in ("paused", "ignored") else ""
    if deleting and _PAUSED in annotations:
        frozen = "Cluster is paused"
    return replace(cluster, exists=body is not None, deleting=deleting, frozen=frozen)


def _capo_addresses(objects: Namespace, own: Link, infra: Link) -> dict[str, str]:
    """CAPO attaches these again only while they are free, as they are when a machine is replaced."""
    clusters = [*objects.listing.all(kinds.CLUSTER), *objects.listing.all(kinds.OPENSTACK_CLUSTER)]
    if infra.at("spec", "disableAPIServerFloatingIP") or infra.at("spec", "apiServer", "enableFloatingIP") is False:
        # The endpoint is then the operator's to provide, for example as a VIP's floating IP.
        clusters = [
            {**each, "spec": {**each["spec"], "controlPlaneEndpoint": None}} if each in (own.body, infra.body) else each
            for each in clusters
        ]
    return dict(reserved_in(clusters))

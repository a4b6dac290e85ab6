"""Turning a namespace's custom resources into its clusters and machines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..._model import kinds
from ..._model.addresses import plain_address
from ..._model.cluster import CapoAddress, Cluster, Namespace
from ..._model.machine import Machine, Ref
from . import state
from .chain import Chain, Link
from .listing import Listing, Objects
from .machines import identity_of, read_all, read_machine

_API_SERVER, _BASTION = "the API server's address", "the bastion's address"
_ENDPOINT = "spec.controlPlaneEndpoint.host"
# Both generations' spellings. A Cluster has only the first.
_CAPO_ADDRESSES = {
    _ENDPOINT: _API_SERVER,
    "spec.apiServerFloatingIP": _API_SERVER,
    "spec.apiServer.floatingIP": _API_SERVER,
    "status.apiServerLoadBalancer.ip": _API_SERVER,
    "status.apiServerManagedLoadBalancer.ip": _API_SERVER,
    "spec.bastion.floatingIP": _BASTION,
    "status.bastion.floatingIP": _BASTION,
}


def read_namespace(listing: Listing, name: str, server: str) -> Namespace:
    own, infra = (
        [Link(Ref(kind, name, item["metadata"]["name"]), item) for item in listing.all(kind, name)]
        for kind in (kinds.CLUSTER, kinds.OPENSTACK_CLUSTER)
    )
    return Namespace(
        name=name,
        server=server,
        machines={machine.key: machine for machine in read_all(listing, name)},
        clusters={each.ref.name: _cluster(each, _infra_of(listing, each)) for each in own},
        capo_addresses=tuple(_capo_addresses([*own, *infra])),
    )


def reread_machine(objects: Objects, namespace: Namespace, machine: Machine) -> Namespace:
    """The namespace, with that machine and its Cluster as `objects` shows them."""
    fresh = read_machine(objects, machine.key)
    if fresh is None:
        return namespace.updated(Namespace(namespace.name), gone=[machine.key])
    ref = Ref(kinds.CLUSTER, namespace.name, fresh.cluster)
    own = Link(ref, objects.get(ref))
    infra = _infra_of(objects, own)
    newer = Namespace(
        name=namespace.name,
        machines={fresh.key: fresh},
        clusters={ref.name: _cluster(own, infra)},
        capo_addresses=tuple(_capo_addresses([own, infra])),
    )
    return namespace.updated(newer)


def _infra_of(objects: Objects, cluster: Link) -> Link:
    ref = Ref(kinds.OPENSTACK_CLUSTER, cluster.ref.namespace, cluster.at("spec", "infrastructureRef", "name") or "")
    return Link(ref, objects.get(ref))


def _cluster(own: Link, infra: Link) -> Cluster:
    no_floating_ip = infra.at("spec", "disableAPIServerFloatingIP")
    return Cluster(
        namespace=own.ref.namespace,
        name=own.ref.name,
        exists=own.body is not None,
        uid=own.at("metadata", "uid") or "",
        deleting=bool(own.at("metadata", "deletionTimestamp")),
        frozen=state.why_frozen(own),
        annotations=own.annotations,
        endpoint=own.at(*_ENDPOINT.split(".")) or "",
        infra_name=infra.ref.name,
        identity=identity_of(Chain(own, infra, Link(own.ref, None))),
        own_endpoint=bool(no_floating_ip) or infra.at("spec", "apiServer", "enableFloatingIP") is False,
    )


def _capo_addresses(clusters: Iterable[Link]) -> Iterator[CapoAddress]:
    for link in clusters:
        for path, what in _CAPO_ADDRESSES.items():
            if (text := link.at(*path.split("."))) and (address := plain_address(text)):
                description = f"{what} ({path} of {link.ref.namespace}/{link.ref.name})"
                yield CapoAddress(address, description, link.ref, is_endpoint=path == _ENDPOINT)

"""Reading the management cluster's side: claims, their addresses, pools, and the addresses that are not ours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from .._clients.kube.api import KubeApi
from .._model import kinds
from .._model.data import Json, dig
from .._model.findings import CapoError, quoted
from .._model.machine import Machine, Ref
from .._reading.objects.attachments import plain_address
from .._run.management import Management

_API_SERVER, _BASTION = "the API server's address", "the bastion's address"
# Both generations' spellings. A Cluster has only the first.
_RESERVED = {
    "spec.controlPlaneEndpoint.host": _API_SERVER,
    "spec.apiServerFloatingIP": _API_SERVER,
    "spec.apiServer.floatingIP": _API_SERVER,
    "status.apiServerLoadBalancer.ip": _API_SERVER,
    "status.apiServerManagedLoadBalancer.ip": _API_SERVER,
    "spec.bastion.floatingIP": _BASTION,
    "status.bastion.floatingIP": _BASTION,
}
_POOLED = ("spec.preAllocatedFloatingIPs", "status.availableIPs", "status.claimedIPs")


@dataclass(frozen=True)
class Claim:
    ref: Ref
    uid: str = ""
    #: Empty until the claim is bound and its IPAddress exists.
    address: str = ""
    deleting: bool = False
    #: What is wrong with the IPAddress that it is bound to.
    fault: str = ""

    @classmethod
    def of(cls, raw: Json, bound_to: Json | None) -> Claim:
        metadata = raw["metadata"]
        ref = Ref(kinds.ADDRESS_CLAIM, metadata["namespace"], metadata["name"])
        deleting = any(dig(each, "metadata", "deletionTimestamp") for each in (raw, bound_to))
        if bound_to is None:
            return cls(ref, metadata["uid"], deleting=deleting)
        text, owner = dig(bound_to, "spec", "address"), dig(bound_to, "spec", "claimRef", "name")
        address, fault = plain_address(text), ""
        if owner != ref.name:
            fault = f"IPAddress {_address_name(raw)}, which was made for claim {quoted(owner)}"
        elif not address:
            fault = f"IPAddress {_address_name(raw)}, whose {quoted(text)} is no IP address"
        return cls(ref, metadata["uid"], address, deleting, fault)


@dataclass(frozen=True)
class Ledger:
    """Who has a right to which address, whether or not they are in the play."""

    claims: Mapping[Ref, Claim] = field(default_factory=dict)
    #: Addresses that are never touched, each with what it is.
    reserved: Mapping[str, str] = field(default_factory=dict)
    #: Ports from which no address is ever taken, each with whose it is.
    guarded_ports: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def joined(cls, ledgers: Iterable[Ledger]) -> Ledger:
        parts = list(ledgers)
        return cls(
            {ref: claim for part in parts for ref, claim in part.claims.items()},
            {address: what for part in parts for address, what in part.reserved.items()},
            {port: whose for part in parts for port, whose in part.guarded_ports.items()},
        )


def read_ledger(management: Management, namespace: str) -> Ledger:
    api, known = management.api, management.namespace(namespace)
    # Claims first: an IPAddress is made before its claim names it.
    listed = api.list(kinds.ADDRESS_CLAIM, namespace)
    addresses = {raw["metadata"]["name"]: raw for raw in api.list(kinds.ADDRESS, namespace)}
    claims = [Claim.of(raw, addresses.get(_address_name(raw))) for raw in listed]
    clusters = [*known.listing.all(kinds.CLUSTER), *known.listing.all(kinds.OPENSTACK_CLUSTER)]
    guarded = [machine for machine in known.machines.values() if machine.key.bastion or not machine.writable]
    return Ledger(
        {claim.ref: claim for claim in claims},
        dict(reserved_in(clusters)),
        {port.id: f"{machine.key} ({machine.state})" for machine in guarded for port in machine.ports},
    )


def reread_claim(api: KubeApi, machine: Machine, ref: Ref, ledger: Ledger) -> Ledger:
    """The ledger with one claim, and the addresses of its machine's cluster, as they are now."""
    claims = {other: claim for other, claim in ledger.claims.items() if other != ref}
    if raw := api.get(ref.kind, ref.namespace, ref.name):
        claims[ref] = Claim.of(raw, api.get(kinds.ADDRESS, ref.namespace, _address_name(raw)))
    cluster = api.get(kinds.CLUSTER, ref.namespace, machine.cluster)
    infra = api.get(kinds.OPENSTACK_CLUSTER, ref.namespace, dig(cluster, "spec", "infrastructureRef", "name") or "")
    reserved = dict(reserved_in(filter(None, (cluster, infra))))
    return Ledger(claims, {**ledger.reserved, **reserved}, ledger.guarded_ports)


def describe_pool(api: KubeApi, ref: Ref) -> str:
    """The pool's state, as a sentence without its full stop."""
    if ref.kind != kinds.FLOATING_IP_POOL:
        return f"{ref} is not one of CAPO's pools, so its state is unknown"
    try:
        pool = api.get(ref.kind, ref.namespace, ref.name)
    except CapoError as failure:
        return f"The state of {ref} is unknown: {failure.finding.message.rstrip('.')}"
    if pool is None:
        return f"{ref} does not exist"
    if not pool.get("status"):
        return f"{ref} has no status, so its controller has not seen it"
    status = pool["status"]
    facts = [f"{len(status.get(f'{state}IPs') or ())} {state}" for state in ("claimed", "available", "failed")]
    if (most := dig(pool, "spec", "maxIPs")) is not None:
        facts.append(f"maxIPs {most}")
    facts += [
        f"{entry.get('type')} is {entry.get('status')}: {quoted(entry.get('message') or entry.get('reason'), 200)}"
        for entry in status.get("conditions") or ()
        if entry.get("status") != "True"
    ]
    return f"{ref} has {', '.join(facts)}"


def pooled_addresses(management: Management, namespace: str) -> Iterator[tuple[str, str]]:
    """The addresses that CAPO will put on a machine, taking them from any other port; each with what it is."""
    api, machines = management.api, management.namespace(namespace).machines.values()
    for ref in {machine.floating_ip.pool for machine in machines if machine.floating_ip}:
        pool = api.get(ref.kind, ref.namespace, ref.name) if ref.kind == kinds.FLOATING_IP_POOL else None
        for path in _POOLED:
            yield from ((plain_address(text), f"an address of {ref}") for text in dig(pool, *path.split(".")) or ())
    for raw in api.list(kinds.ADDRESS, namespace) if api.serves(kinds.ADDRESS) else ():
        claim = Ref(kinds.ADDRESS_CLAIM, namespace, dig(raw, "spec", "claimRef", "name") or "")
        yield plain_address(dig(raw, "spec", "address")), f"the address of {claim}"


def _address_name(claim: Json) -> str:
    return dig(claim, "status", "addressRef", "name") or ""


def reserved_in(clusters: Iterable[Json]) -> Iterator[tuple[str, str]]:
    for cluster in clusters:
        metadata = cluster["metadata"]
        for path, what in _RESERVED.items():
            if address := plain_address(dig(cluster, *path.split("."))):
                yield address, f"{what} ({path} of {metadata['namespace']}/{metadata['name']})"

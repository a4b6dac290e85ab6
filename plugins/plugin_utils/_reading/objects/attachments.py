"""Reading what ties a machine to things outside its own objects: its Node, and its floating IP."""

from __future__ import annotations

from ..._model import kinds
from ..._model.addresses import addresses_in
from ..._model.machine import FloatingIPRequest, Ref, Registration
from .chain import Chain, existing

CLAIM_SUFFIX = "-floating-ip-address"
_LONGEST_HOST_NAME = 63


def registration_of(chain: Chain) -> Registration:
    machine, infra = chain.machine, chain.infra_machine
    if machine is None or infra is None:
        return Registration()
    listed = infra.at("status", "addresses") or machine.at("status", "addresses") or ()
    names = (entry.get("address") for entry in listed if entry.get("type") in ("Hostname", "InternalDNS"))
    health = (entry for entry in machine.at("status", "conditions") or () if entry.get("type") == "NodeHealthy")
    return Registration(
        region=infra.at("spec", "identityRef", "region") or "",
        copied_id=machine.at("spec", "providerID") or "",
        node=machine.at("status", "nodeRef", "name") or "",
        node_in_doubt=any(entry.get("status") != "True" for entry in health),
        # Nova's server has the OpenStackMachine's name, which need not be the Machine's.
        host_names=frozenset(name.lower() for name in (*_host_names(infra.ref.name), *names) if name),
        addresses=addresses_in(listed),
    )


def _host_names(server: str) -> tuple[str, ...]:
    """What a guest may call itself, given its server's name.

    Nova cuts the name to 63 characters, turns dots into dashes and trims the ends: oak-v1.33-abcde becomes
    oak-v1-33-abcde. Old releases keep the dots. Nova's other rules are for characters that no Kubernetes name has.
    """
    cut = server[:_LONGEST_HOST_NAME].strip(".-")
    return server, cut, cut.replace(".", "-")


def floating_ip_request_of(chain: Chain) -> FloatingIPRequest | None:
    if chain.machine is None:
        return None  # A bastion's address is CAPO's alone.
    # A server's spec is a copy that later edits of the machine do not reach.
    claimant = next(iter(existing(chain.server, chain.infra_machine)), None)
    pool = claimant.at("spec", "floatingIPPoolRef") if claimant else None
    if claimant is None or not pool:
        return None
    namespace, kind = claimant.ref.namespace, kinds.FLOATING_IP_POOL
    if pool.get("kind", kind.name) != kind.name:
        kind = kinds.Kind(pool.get("apiGroup") or "", pool["kind"])
    return FloatingIPRequest(
        pool=Ref(kind, namespace, pool.get("name", "")),
        claim=Ref(kinds.ADDRESS_CLAIM, namespace, claimant.ref.name + CLAIM_SUFFIX),
        owner=claimant.annotated(),
        created=claimant.created,
    )

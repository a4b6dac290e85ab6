"""The source `metallb`: Services in an IPAddressPool that an L2Advertisement announces."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...._model import facts, kinds
from ...._model.data import Json
from ...._model.selectors import selects
from ...._model.vips import VipRequest
from ...._model.workload import CustomObject
from .announcers import Advertisement, Pool, SourceInput, of_services, pool_networks


def metallb_vips(given: SourceInput) -> Iterator[VipRequest]:
    listed = [facts.CustomObjects(given.workload, kind) for kind in (kinds.METALLB_POOL, kinds.L2_ADVERTISEMENT)]
    services = facts.Services(given.workload)
    given.snapshot.require([*listed, services])

    def objects(fact: facts.CustomObjects) -> tuple[CustomObject, ...]:
        if (found := given.snapshot[fact]) is None:
            raise given.missing(f"does not serve MetalLB's {fact.kind.name}", "Install MetalLB 0.13 or newer")
        return found

    pools, advertisements = map(objects, listed)
    return of_services("metallb", given, [_pool(pool, advertisements) for pool in pools], given.snapshot[services])


def _pool(pool: CustomObject, advertisements: Iterable[CustomObject]) -> Pool:
    origin = f"IPAddressPool {pool.namespace}/{pool.name}"
    announcing = tuple(
        Advertisement(each.spec.get("nodeSelectors") or [], each.spec.get("serviceSelectors") or [])
        for each in advertisements
        # MetalLB reads both kinds from its own namespace only.
        if each.namespace == pool.namespace and _advertises(each.spec, pool)
    )
    return Pool(origin, pool_networks(origin, pool.spec.get("addresses") or ()), announcing)


def _advertises(spec: Json, pool: CustomObject) -> bool:
    names, selectors = spec.get("ipAddressPools") or (), spec.get("ipAddressPoolSelectors") or ()
    return not (names or selectors) or pool.name in names or any(selects(each, pool.labels) for each in selectors)

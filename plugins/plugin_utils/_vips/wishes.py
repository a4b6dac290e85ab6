"""Collecting what a cluster's VIP sources ask for. Nothing here knows Neutron."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from .._model import annotation_keys, ranges, sources
from .._model.findings import CapoError, Finding, info, quoted, warning
from .._model.selectors import selects
from .._parsing.syntax import DeclarationError, is_unset
from .._parsing.vips import Config, VipSettings, parse_config
from .._plan import declarations
from .._plan.field import Unrenderable
from .pools import Advertisement, Pool, kube_vip_pools, metallb_pools
from .records import Cluster, Wish, Wishes
from .workload import ADDRESS_POOL, L2_ADVERTISEMENT, Nodes, Service, Workload

Parsed = TypeVar("Parsed")


def is_declared(cluster: Cluster, settings: VipSettings) -> bool:
    return bool(annotation_keys.VIPS in cluster.annotations or _misspelt_key(cluster) or not is_unset(settings.config))


def collect(cluster: Cluster, settings: VipSettings, workload: Callable[[], Workload]) -> Wishes:
    """`workload` is called only for a source that needs that cluster."""
    if settings.absent:
        return Wishes()
    annotated = annotation_keys.VIPS in cluster.annotations
    found = Wishes(owner=None if annotated else settings.owner, declared=is_declared(cluster, settings))
    try:
        config = _config(cluster, settings)
        if config.sources and not is_unset(settings.allowed_cidrs):
            allowed = _parsed("variable vips_allowed_cidrs", ranges.parse_ranges, settings.allowed_cidrs)
            found = replace(found, allowed=allowed)
    except CapoError as failure:
        return replace(found, failures=dict.fromkeys(sources.VIP_KINDS, failure.finding))

    if "control-plane-endpoint" in config.sources and cluster.endpoint and not ranges.single(cluster.endpoint):
        message, remedy = f"{quoted(cluster.endpoint)} is a name, so it gives no VIP.", "List its address under extra."
        found = replace(found, notes=(info("vip_endpoint_unused", f"endpoint of {cluster}", message, remedy),))
    items: list[Wish] = []
    failures: dict[str, Finding] = {}
    for kind in config.sources:
        try:
            items += _of_source(kind, cluster, config, workload)
        except CapoError as failure:
            message = (
                f"{failure.finding.message} The VIPs of {cluster} from this source are unknown, so none is removed."
            )
            failures[kind] = replace(failure.finding, message=message)
    return replace(found, items=tuple(_without_needless_refusals(items)), pool_mode=config.pool_mode, failures=failures)


def of_services(
    kind: str, pools: Sequence[Pool], services: Iterable[Service], nodes: Nodes, *, pool_mode: bool
) -> Iterator[Wish]:
    def announced(wish: Wish, advertisements: Iterable[Advertisement]) -> Wish:
        selectors = [selector for each in advertisements for selector in each.node_selectors or [{}]]
        machines, undecided = nodes.chosen(selectors)
        return replace(wish, machines=machines, undecided=undecided)

    for pool in pools if pool_mode else ():
        for network in pool.networks if pool.advertisements else ():
            yield announced(Wish(network, kind, pool.origin, is_pool=True), pool.advertisements)

    for service in services:
        usable = [pool for pool in pools if pool.namespace in (None, service.namespace)]
        for address in service.addresses or (service.requested if kind == "kube-vip" else ()):
            wish = Wish(address, kind, str(service))
            holding = [pool for pool in usable if ranges.inside(address, pool.networks)]
            announcing = [each for pool in holding for each in pool.advertisements if each.covers(service.labels)]
            yield announced(wish, announcing) if announcing else replace(wish, refusal=_unannounced(wish, holding))


def _config(cluster: Cluster, settings: VipSettings) -> Config:
    if not cluster.exists:
        message, remedy = "It does not exist, so its VIPs are unknown and none is removed.", "Restore the object."
        raise CapoError("vip_source_missing", cluster, message, f"{remedy} To clean up, use capo_vip's state absent.")
    if key := _misspelt_key(cluster):
        # The right key may just have been replaced by this one, which must not read as a withdrawal.
        problem = DeclarationError("This key is not known.", f"Spell it {annotation_keys.VIPS}, or remove it.")
        raise _invalid(f"{cluster}, annotation {key}", problem)
    if annotation_keys.VIPS in cluster.annotations:
        subject = f"{cluster}, annotation {annotation_keys.VIPS}"
        return _parsed(subject, parse_config, cluster.annotations[annotation_keys.VIPS])
    return Config() if is_unset(settings.config) else _parsed("variable vips_config", parse_config, settings.config)


def _misspelt_key(cluster: Cluster) -> str | None:
    return next((k for k in cluster.annotations if annotation_keys.probably_meant(k) == annotation_keys.VIPS), None)


def _parsed(subject: str, parse: Callable[[Any], Parsed], value: Any) -> Parsed:
    if isinstance(value, Unrenderable):
        raise _invalid(subject, DeclarationError(f"It cannot be rendered: {value.cause}.", "Correct it."))
    try:
        return parse(value)
    except DeclarationError as problem:
        raise _invalid(subject, problem) from None


def _invalid(subject: str, problem: DeclarationError) -> CapoError:
    return CapoError(
        "invalid_declaration", subject, problem.message, f"{problem.remedy} {declarations.NOTHING_REMOVED}"
    )


def _of_source(kind: str, cluster: Cluster, config: Config, workload: Callable[[], Workload]) -> list[Wish]:
    if kind == "control-plane-endpoint":
        return list(_endpoint(cluster))
    if kind == "extra":
        return list(_extra(cluster, config))
    reader = workload()
    if kind == "metallb":
        pools = metallb_pools(reader.metallb(ADDRESS_POOL), reader.metallb(L2_ADVERTISEMENT))
    else:
        data: Mapping[str, str] = reader.config_map(config.kube_vip_config_map)
        pools = kube_vip_pools(config.kube_vip_config_map, data, config.node_selector)
    return list(of_services(kind, list(pools), reader.services(), reader.nodes, pool_mode=config.pool_mode))


def _endpoint(cluster: Cluster) -> Iterator[Wish]:
    if not cluster.endpoint:
        message, remedy = "It has no controlPlaneEndpoint.", "Run again once it has one."
        raise CapoError("vip_source_missing", cluster, message, remedy)
    members = frozenset(machine.key for machine in cluster.machines if machine.role == "control_plane")
    if address := ranges.single(cluster.endpoint):
        yield Wish(address, "control-plane-endpoint", f"endpoint of {cluster}", members)


def _extra(cluster: Cluster, config: Config) -> Iterator[Wish]:
    for extra in config.extra:
        chosen = frozenset(
            machine.key
            for machine in cluster.machines
            if (selects(extra.selector, machine.labels) if extra.selector else machine.role == "worker")
        )
        yield Wish(extra.address, "extra", f"extra VIP of {cluster}", chosen, floating_ip=extra.floating_ip)


def _unannounced(wish: Wish, holding: Sequence[Pool]) -> Finding:
    address = ranges.spelled(wish.address)
    if holding:
        message = f"No L2Advertisement announces {address} of {holding[0].origin} for it, so it gets no pair."
        return info("vip_not_advertised", wish.origin, message, "Add one, unless BGP is meant to announce it.")
    return warning(
        "vip_outside_pools",
        wish.origin,
        f"Its address {address} lies in no pool of {wish.source} that it may use, so it gets no pair.",
        "Give it an address from a pool. If another load balancer serves it, nothing is wrong.",
    )


def _without_needless_refusals(items: list[Wish]) -> Iterator[Wish]:
    """Where both load balancers run, each sees the other's Services."""
    placed = {(w.origin, w.address) for w in items if not (w.refusal and w.refusal.code == "vip_outside_pools")}
    for wish in items:
        if not (wish.refusal and wish.refusal.code == "vip_outside_pools" and (wish.origin, wish.address) in placed):
            yield wish

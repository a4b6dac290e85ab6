"""Collecting what a cluster's VIP sources ask for. Nothing here knows Neutron."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from ..._model import annotation_keys, ranges, sources
from ..._model.cluster import Cluster
from ..._model.findings import CapoError, Finding, info, quoted
from ..._model.options import Options, Unrenderable
from ..._model.ranges import Network
from ..._model.request import Target
from ..._model.snapshot import Snapshot, plan_each
from ..._model.vips import VipRequest
from ..._parsing.ranges import parse_ranges
from ..._parsing.syntax import DeclarationError, is_unset
from ..._parsing.vips import VipConfig, parse_config
from ..lists import declarations
from .sources.announcers import SourceInput
from .sources.cluster_object import endpoint_vips, extra_vips
from .sources.kube_vip import kube_vip_vips
from .sources.metallb import metallb_vips

Parsed = TypeVar("Parsed")

#: One function for each of `sources.VIP_KINDS`.
VIP_SOURCES: Mapping[str, Callable[[SourceInput], Iterable[VipRequest]]] = {
    "control-plane-endpoint": endpoint_vips,
    "extra": extra_vips,
    "metallb": metallb_vips,
    "kube-vip": kube_vip_vips,
}


@dataclass(frozen=True)
class VipRequests:
    """What the sources ask for under one set of options, in the order in which slots are given."""

    items: tuple[VipRequest, ...] = ()
    pool_mode: bool = False
    #: vips_allowed_cidrs; None for the machines' subnets.
    allowed: tuple[Network, ...] | None = None
    #: The capo_owner, if the variable declares them.
    owner: str | None = None
    #: False when there is neither an annotation nor a variable.
    declared: bool = True
    #: By kind, the sources that could not be read.
    failures: Mapping[str, Finding] = field(default_factory=dict)
    notes: tuple[Finding, ...] = ()


def declares_vips(cluster: Cluster, options: Options) -> bool:
    annotated = annotation_keys.VIPS in cluster.annotations or _misspelt_key(cluster) is not None
    return annotated or not is_unset(options.vips_config)


def collect_requests(cluster: Cluster, target: Target, snapshot: Snapshot) -> VipRequests:
    if target.vips_absent or cluster.deleting:
        return VipRequests()
    options, annotated = target.options, annotation_keys.VIPS in cluster.annotations
    found = VipRequests(owner=None if annotated else options.capo_owner, declared=declares_vips(cluster, options))
    try:
        config = _config(cluster, options)
        if config.sources and not is_unset(options.vips_allowed_cidrs):
            allowed = _parsed("variable vips_allowed_cidrs", parse_ranges, options.vips_allowed_cidrs)
            found = replace(found, allowed=allowed)
    except CapoError as failure:
        return replace(found, failures=dict.fromkeys(sources.VIP_KINDS, failure.finding))

    if "control-plane-endpoint" in config.sources and cluster.endpoint and not ranges.single(cluster.endpoint):
        message, remedy = f"{quoted(cluster.endpoint)} is a name, so it gives no VIP.", "List its address under extra."
        found = replace(found, notes=(info("vip_endpoint_unused", f"endpoint of {cluster}", message, remedy),))

    given = SourceInput(cluster, config, snapshot, target.workload)
    answers = dict(zip(config.sources, plan_each(partial(_ask, given), config.sources), strict=True))
    items = [item for answer in answers.values() if not isinstance(answer, Finding) for item in answer]
    failures = {kind: answer for kind, answer in answers.items() if isinstance(answer, Finding)}
    return replace(found, items=tuple(_without_needless_refusals(items)), pool_mode=config.pool_mode, failures=failures)


def _ask(given: SourceInput, kind: str) -> list[VipRequest] | Finding:
    try:
        return list(VIP_SOURCES[kind](given))
    except CapoError as failure:
        effect = f"The VIPs of {given.cluster} from this source are unknown, so none is removed."
        return replace(failure.finding, message=f"{failure.finding.message} {effect}")


def _config(cluster: Cluster, options: Options) -> VipConfig:
    if not cluster.exists:
        message, remedy = "It does not exist, so its VIPs are unknown and none is removed.", "Restore the object."
        raise CapoError("vip_source_missing", cluster, message, f"{remedy} To clean up, use capo_vip's state absent.")
    if key := _misspelt_key(cluster):
        raise _invalid(f"{cluster}, annotation {key}", declarations.misspelt(annotation_keys.VIPS))
    if annotation_keys.VIPS in cluster.annotations:
        subject = f"{cluster}, annotation {annotation_keys.VIPS}"
        return _parsed(subject, parse_config, cluster.annotations[annotation_keys.VIPS])
    if is_unset(options.vips_config):
        return VipConfig()
    return _parsed("variable vips_config", parse_config, options.vips_config)


def _misspelt_key(cluster: Cluster) -> str | None:
    return next((k for k in cluster.annotations if annotation_keys.probably_meant(k) == annotation_keys.VIPS), None)


def _parsed(subject: str, parse: Callable[[Any], Parsed], value: Any) -> Parsed:
    if isinstance(value, Unrenderable):
        raise _invalid(subject, declarations.unrenderable(value))
    try:
        return parse(value)
    except DeclarationError as problem:
        raise _invalid(subject, problem) from None


def _invalid(subject: str, problem: DeclarationError) -> CapoError:
    return CapoError.of(declarations.invalid_finding(subject, problem))


def _without_needless_refusals(items: list[VipRequest]) -> Iterator[VipRequest]:
    """Where both load balancers run, each sees the other's Services."""

    def outside(request: VipRequest) -> bool:
        return request.refusal is not None and request.refusal.code == "vip_outside_pools"

    placed = {(each.origin, each.address) for each in items if not outside(each)}
    return (each for each in items if not (outside(each) and (each.origin, each.address) in placed))

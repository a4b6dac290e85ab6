"""The source `kube-vip`: Services in the ranges of its cloud provider's ConfigMap."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...._model import facts
from ...._model.data import Json
from ...._model.vips import VipRequest
from .announcers import Advertisement, Pool, SourceInput, of_services, pool_networks


def kube_vip_vips(given: SourceInput) -> Iterator[VipRequest]:
    path = given.config.kube_vip_config_map
    config_map, services = facts.ConfigMapData(given.workload, *path.split("/")), facts.Services(given.workload)
    given.snapshot.require([config_map, services])
    if (data := given.snapshot[config_map]) is None:
        raise given.missing(f"has no ConfigMap {path}", "Create it, name another in kube_vip_config_map")
    pools = list(_pools(path, data, given.config.node_selector))
    asking = [replace(each, addresses=each.addresses or each.requested) for each in given.snapshot[services]]
    return of_services("kube-vip", given, pools, asking)


def _pools(path: str, data: Mapping[str, str], node_selector: Json | None) -> Iterator[Pool]:
    """The keys are `cidr-` or `range-`, then `global` or a namespace."""
    everywhere = (Advertisement([node_selector] if node_selector else []),)
    for key, value in sorted(data.items()):
        form, _dash, scope = key.partition("-")
        if form in ("cidr", "range") and scope:
            origin = f"ConfigMap {path}, key {key}"
            networks = pool_networks(origin, (entry for entry in value.split(",") if entry.strip()))
            # 0.0.0.0/32 stands for DHCP.
            fixed = tuple(network for network in networks if not network.is_unspecified)
            yield Pool(origin, fixed, everywhere, None if scope == "global" else scope)

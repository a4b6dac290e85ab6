"""What the operator has asked for: the annotation capo.networking/vips, or the variable vips_config."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from .._model import ranges
from .._model.data import Json
from .._model.findings import quoted
from .._model.ranges import Network
from .._model.sources import VIP_KINDS
from .ranges import words
from .selectors import parse_selector
from .syntax import DeclarationError, items_of

_KUBE_VIP_CONFIG_MAP = "kube-system/kubevip"


@dataclass(frozen=True)
class ExtraVip:
    address: Network
    floating_ip: str | None = None
    selector: Json | None = None


@dataclass(frozen=True)
class VipConfig:
    sources: tuple[str, ...] = ()
    pool_mode: bool = False
    node_selector: Json | None = None
    extra: tuple[ExtraVip, ...] = ()
    kube_vip_config_map: str = _KUBE_VIP_CONFIG_MAP


def parse_config(value: Any) -> VipConfig:
    """Raises DeclarationError."""
    items = items_of(value, words)
    is_mapping = len(items) == 1 and isinstance(items[0], Mapping)
    keys = ("sources", "mode", "node_selector", "extra", "kube_vip_config_map")
    given = _fields(items[0], keys) if is_mapping else {"sources": items}
    if "sources" not in given and "extra" not in given:
        raise DeclarationError("It has neither sources nor extra.", "Name the sources, or give [] for none.")

    named = [_one_of(name, VIP_KINDS, "source") for name in items_of(given.get("sources"), words)]
    extra = tuple(_extra(item) for item in items_of(given.get("extra"), words))
    _refuse_rival_floating_ips(extra)
    if "node_selector" in given and "kube-vip" not in named:
        raise DeclarationError(
            "node_selector chooses kube-vip's Nodes, and kube-vip is not among the sources.",
            "For MetalLB use the L2Advertisement's nodeSelectors, and for an extra VIP its selector.",
        )
    config_map = str(given.get("kube_vip_config_map", _KUBE_VIP_CONFIG_MAP))
    if not re.fullmatch(r"[a-z0-9-]+/[a-z0-9.-]+", config_map):
        raise DeclarationError(f"{quoted(config_map)} names no ConfigMap.", "Write <namespace>/<name>.")
    return VipConfig(
        sources=tuple(kind for kind in VIP_KINDS if kind in named or (kind == "extra" and extra)),
        pool_mode=_one_of(given.get("mode", "addresses"), ("addresses", "pool"), "mode") == "pool",
        node_selector=parse_selector(given["node_selector"]) if "node_selector" in given else None,
        extra=extra,
        kube_vip_config_map=config_map,
    )


def _extra(item: str | Mapping[Any, Any]) -> ExtraVip:
    given = _fields(item, ("address", "floating_ip", "selector")) if isinstance(item, Mapping) else {"address": item}
    if "address" not in given:
        raise DeclarationError(f"The extra VIP {quoted(item)} has no address.", "Add one.")
    return ExtraVip(
        address=_address(given["address"]),
        floating_ip=ranges.spelled(_address(given["floating_ip"])) if "floating_ip" in given else None,
        selector=parse_selector(given["selector"]) if "selector" in given else None,
    )


def _refuse_rival_floating_ips(extra: tuple[ExtraVip, ...]) -> None:
    joined = {(each.address, each.floating_ip) for each in extra if each.floating_ip}
    if any(len(set(side)) < len(joined) for side in zip(*joined, strict=True)):
        raise DeclarationError(
            "It gives one floating IP to two VIPs, or two to one.", "Give each VIP a floating IP of its own."
        )


def _address(value: Any) -> Network:
    address = ranges.single(value)
    if address is None or address.is_multicast:
        raise DeclarationError(f"{quoted(value)} is not a single address.", "Write it like 10.6.0.50.")
    return address


def _fields(given: Mapping[Any, Any], known: Collection[str]) -> Json:
    return {
        name: value for key, value in given.items() if (name := _one_of(key, known, "key")) and value not in (None, "")
    }


def _one_of(value: Any, choices: Collection[str], noun: str) -> str:
    if value not in choices:
        raise DeclarationError(f"The {noun} {quoted(value)} is not known.", f"Use one of {', '.join(choices)}.")
    return str(value)

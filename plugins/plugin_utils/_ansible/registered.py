"""Picking one host's share out of the results that fleet forms registered."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .._data import Json
from .._run import summary
from .action import CONNECTION_SPEC
from .values import plain

REGISTERED_SPEC: dict[str, Json] = {
    **CONNECTION_SPEC,
    "registered": {"type": "list", "elements": "str", "required": True},
}


def outcome_of(host: str, variables: Mapping[str, Any], names: Iterable[str]) -> Json | None:
    """Taken by name, because a result passed as an argument would be copied whole for every host."""
    results = []
    for name in names:
        registered = variables.get(name)
        machines = registered.get("machines") if isinstance(registered, Mapping) else None
        if machines and host in machines:
            results.append(plain(machines[host]))
    if not results:
        return None
    return summary.merge(results) | ({"tolerated": True} if all(each.get("tolerated") for each in results) else {})

"""In check mode, what the role address_pairs has pretended to write, so that the VIPs can be planned on top of it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._model.data import Json
from .._run.fleet import FleetRun
from .._run.machine import MachineJob
from .._run.witness import Witness
from .._vips.part import Target
from .._vips.run import sparing_vips
from .values import plain

_REGISTERED = "__address_pairs_result"


def pretended_changes(task_vars: Mapping[str, Any], names: Collection[str]) -> dict[str, Json]:
    """That role's result for each of those hosts that it would change."""
    machines = task_vars.get(_REGISTERED, {}).get("machines", {})
    return {name: plain(machines[name]) for name in names if name in machines and machines[name]["changed"]}


def plans_behind(results: Mapping[str, Json], run: FleetRun, targets: Sequence[Target]) -> dict[str, MachineJob]:
    """A result holds no plan, so it is made again. One that ends otherwise had variables that this task cannot see."""
    witness = Witness()
    again = replace(run, max_removals=None, companion=witness).reconcile(sparing_vips(run.connections, targets))
    return {
        name: job for name, job in witness.jobs.items() if _lists(again[name].as_result("")) == _lists(results[name])
    }


def _lists(result: Json) -> dict[str, list[str]]:
    return {port["id"]: port["after"] for port in result["ports"]}

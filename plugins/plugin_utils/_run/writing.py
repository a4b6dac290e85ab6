"""Carrying out a port's plan, and knowing for certain what came of it."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from typing import TypeVar

from .._clients.http import ApiError, ConflictError
from .._clients.openstack.neutron import NeutronError
from .._model.findings import CapoError
from .._model.resources import Port
from .._plan.field import AnyField
from .._plan.port import PortPlan
from .._plan.rules import Rules

#: Each conflict means that a rival's write went through, so this many attempts outlast a dozen rivals.
ATTEMPTS = 14

Result = TypeVar("Result")


def until_no_conflict(subject: object, attempt: Callable[[bool], Result]) -> Result:
    """Call `attempt` until it passes. Its argument says that what was read before is stale."""
    for number in range(ATTEMPTS):
        try:
            return attempt(number > 0)
        except ConflictError as conflict:
            last = str(conflict).rstrip(".")
        if 0 < number < ATTEMPTS - 1:
            # The jitter lets rival writers drift apart.
            time.sleep(min(0.25 * number, 1.0) * random.uniform(0.5, 1.5))
    raise CapoError(
        "write_conflict",
        subject,
        f"All {ATTEMPTS} attempts met a conflict. The last: {last}.",
        "Find what else keeps writing there, then run again.",
    )


def write_port(of: AnyField, rules: Rules, plan: PortPlan) -> Port:
    """Raises ConflictError when a new plan is called for."""
    neutron = of.surroundings.neutron
    try:
        written = neutron.replace_list(plan.port, of.attribute, [entry.wire for entry in plan.after])
    except ApiError as failure:
        if failure.uncertain and (now := _look_again(of, plan, failure)) and _carried_out(rules, plan, now):
            return now
        if isinstance(failure, NeutronError) and failure.is_conflict:
            raise ConflictError(failure.finding.message) from None
        raise
    if {entry.key for entry in rules.entries(written)} != {entry.key for entry in plan.after}:
        raise CapoError(
            "write_not_applied",
            plan.port,
            f"Neutron accepted the new {of.noun}, but its reply shows others.",
            "Look at the port, and at any proxy or plugin that alters port updates.",
        )
    return written


def _look_again(of: AnyField, plan: PortPlan, failure: ApiError) -> Port | None:
    try:
        return of.surroundings.neutron.ports([plan.port.id]).get(plan.port.id)
    except CapoError:
        raise CapoError(
            "write_unconfirmed",
            plan.port,
            f"It is not known whether its {of.noun} were written. {failure.finding.message}",
            "Run again once Neutron answers; that run finishes the change.",
        ) from None


def _carried_out(rules: Rules, plan: PortPlan, port: Port) -> bool:
    labels = {entry.label for entry in rules.entries(port)}
    return all(entry.label in labels for entry in plan.add) and not any(entry.label in labels for entry in plan.remove)

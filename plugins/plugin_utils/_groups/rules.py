"""Which security groups may go on a port, and which belong to the cluster's controllers."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._clients.openstack.surroundings import Surroundings
from .._model.findings import Finding, error, printable, some_of
from .._model.resources import Group, Port
from .._parsing.groups import UUID
from .._plan.rules import Claim, Entry

# The cloud controller's lb-sg-<Service uid>-<namespace>-<name>, which it cuts off at 255 characters,
# and the Octavia ingress controller's kube_ingress_<cluster>_<namespace>_<name>.
_CONTROLLER_NAME = re.compile(rf"lb-sg-{UUID.pattern}-[a-z0-9-]+-[a-z0-9-]+|kube_ingress_.*_[a-z0-9-]+_[a-z0-9.-]+")
_INGRESS_TAG = "octavia.ingress.kubernetes.io"


@dataclass(frozen=True)
class GroupRules:
    surroundings: Surroundings
    unwritable: Callable[[Port], Finding | None]
    allow_empty: bool
    limit: int | None = None

    def entries(self, port: Port) -> tuple[Entry, ...]:
        return tuple(map(self.new_entry, sorted(port.lists.get("security_groups", ()), key=self.order)))

    def new_entry(self, key: str) -> Entry:
        group = self._group(key)
        return Entry(key, f"{printable(group.name)} ({key})" if group and group.name else key, key)

    def order(self, key: str) -> str:
        return self.new_entry(key).label

    def claim(self, port: Port, key: str) -> Claim:
        group = self._group(key)
        if group is None:
            return Claim.UNKNOWN  # On the port, but not visible to this credential.
        theirs = _CONTROLLER_NAME.fullmatch(group.name) or _INGRESS_TAG in group.tags
        return Claim.CONTROLLER if theirs else Claim.NONE

    def refusal(self, port: Port, key: str) -> Finding | None:
        if unwritable := self.unwritable(port):
            return unwritable
        if self._group(key) is None and key not in port.lists["security_groups"]:
            message = f"The security group {key} does not exist, or this credential cannot see it."
            return error("group_missing", port, message, "Declare a group that exists, or withdraw this one.")
        return None

    def veto(self, port: Port, result: Sequence[str]) -> Finding | None:
        if not result and not self.allow_empty:
            return error(
                "last_group",
                port,
                "It would be left with no security group, which stops all of its traffic, so none is removed.",
                "Declare another group first, or set security_groups_allow_empty (option allow_empty).",
            )
        groups = [group for key in result if (group := self._group(key))]
        stateful = [group.name or group.id for group in groups if group.stateful]
        stateless = [group.name or group.id for group in groups if not group.stateful]
        if stateful and stateless:
            return error(
                "groups_mixed",
                port,
                f"Neutron does not allow stateful groups ({some_of(stateful)}) and stateless ones "
                f"({some_of(stateless)}) on one port, so its groups stay as they are.",
                "Declare groups of one kind only.",
            )
        return None

    def _group(self, key: str) -> Group | None:
        return next(iter(self.surroundings.groups_by_id[key]), None) if UUID.fullmatch(key) else None

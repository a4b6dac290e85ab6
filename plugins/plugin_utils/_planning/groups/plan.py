"""The plan for a machine's security groups."""

from __future__ import annotations

from ..._model.plan import MachinePlan
from ..._model.request import Target
from ..._model.snapshot import Snapshot
from ..lists.case import NO_WRITES, EarlierWrites, ListCase, case_for
from ..lists.machine import plan_list
from .rules import GroupRules


def plan_groups(target: Target, snapshot: Snapshot, earlier: EarlierWrites = NO_WRITES) -> MachinePlan:
    case = case_for(GroupRules, target, snapshot, earlier)
    return plan_list(case) if isinstance(case, ListCase) else case

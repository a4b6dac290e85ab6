"""What carrying out any concern of one machine has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, cast

from .._clients.openstack.neutron import Neutron
from .._model.concerns import Concern
from .._model.facts import Fact
from .._model.findings import Finding, finding_for
from .._model.machine import Machine
from .._model.plan import MachinePlan
from .._model.request import ClusterTargets, Target
from .._model.sites import CloudId
from .._model.snapshot import Snapshot
from .._model.steps import Step
from .._planning.lookup import plan_or_finding, state_of
from .._reading.reader import Since
from .conflicts import apply_with_retries
from .execution import Execution


class MachineExecutor(ABC):
    """Carries out one concern of one machine. A failure stays with that machine and that concern."""

    concern: ClassVar[Concern]

    def __init__(self, run: Execution, cluster: ClusterTargets, target: Target, plan: MachinePlan) -> None:
        self.run = run
        self.cluster = cluster
        self.target = target
        #: The latest plan.
        self.plan = plan
        self.done: list[Step] = []
        #: What was found while writing, which no plan knows of.
        self.findings: list[Finding] = []
        #: Set if the latest read has shown that nothing of the machine may be written any more, as after a pause.
        self.skip_reason = ""

    @cached_property
    def machine(self) -> Machine:
        """The machine as it was last read."""
        return self.run.snapshot[self.target.namespace].machines[self.target.key]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def apply(self, *, stale: bool = False) -> None:
        """`stale` says that the first attempt must not rest on earlier reads either."""
        try:
            self.apply_or_raise(stale=stale)
        except Exception as failure:  # noqa: BLE001 - not even a fault of ours may end a run that is half written
            self.findings.append(finding_for(failure))

    def apply_or_raise(self, *, stale: bool) -> None:
        apply_with_retries(self.target.key, lambda conflicted: self.attempt(stale=stale or conflicted))

    @abstractmethod
    def attempt(self, *, stale: bool) -> None:
        """Reads the machine, plans and writes. Raises ConflictError if another writer came in between."""

    def reread(self, *, sharing: bool = False) -> dict[Fact[Any], Any]:
        """Reads the machine again, and returns that as a fact for the next plan."""
        namespace = self.run.reread(self.target, self.machine, sharing=sharing)
        fresh = namespace.machines.get(self.target.key)
        self.machine = fresh or self.machine
        self.skip_reason = "" if fresh and fresh.writable else state_of(fresh)
        return {self.target.namespace: namespace}

    def replan(self, planner: Callable[[Snapshot], MachinePlan], given: Mapping[Fact[Any], Any], since: Since) -> None:
        target = self.target
        self.plan = self.run.reader.plan(
            lambda snapshot: plan_or_finding(lambda: planner(snapshot), target, snapshot), given, since
        )

    def neutron(self) -> Neutron:
        return self.run.connections.neutron(cast("CloudId", self.plan.cloud))

    def result(self) -> MachinePlan:
        return replace(self.plan, steps=tuple(self.done), findings=(*self.findings, *self.plan.findings))

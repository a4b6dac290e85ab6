"""Bringing one cluster's reservations to their plan, beside other runs that do the same."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from .._clients.http import ConflictError
from .._model.data import Json
from .._model.findings import CapoError, Finding, printable
from .._model.resources import Port
from .._run.budget import Removal, RemovalBudget
from .._run.writing import until_no_conflict
from .cloud import AddressTakenError
from .job import ClusterJob
from .reservations import Attach, Detach, Release, Reserve, Step, plan_reservations, removals_of


@dataclass
class Keeper:
    job: ClusterJob
    #: What was done, or in check mode would be.
    done: list[Step] = field(default_factory=list)
    #: The floating IPs that those steps detached.
    removals: list[Removal] = field(default_factory=list)
    #: What the last plan left undone, and why.
    findings: list[Finding] = field(default_factory=list)
    #: Steps that Neutron refused, by their label. None is tried twice.
    failures: dict[str, Finding] = field(default_factory=dict)
    #: One of the cluster's hosts has that policy.
    add_only: bool = False

    def steps_after(self, written: Mapping[str, Port]) -> list[Step]:
        """The steps that will be due once those ports are written, such as releasing what has lost its last pair."""
        job = self.job
        networks = replace(job.networks, ports={**job.networks.ports, **written})
        planned = plan_reservations(job.cluster, job.resolutions(), networks, {}, add_only=self.add_only)
        return [each for each in planned if not isinstance(each, Finding)]

    def settle(self, coming: Mapping[str, Port], budget: RemovalBudget, *, stale: bool = False) -> None:
        def attempt(conflicted: bool) -> None:
            if stale or conflicted:
                self.job.read_again()
            # A floating IP can be planned only once its reservation exists.
            while (steps := self._plan(coming)) and not self.job.state_has_changed():
                budget.spend(removals_of(steps, self.job.networks))
                for step in steps:
                    self._carry_out(step)

        until_no_conflict(self.job.cluster, attempt)

    def diff(self) -> Json:
        header = f"VIP reservations of {self.job.cluster}"
        gone = sorted(label(step) for step in self.done if isinstance(step, (Release, Detach)))
        new = sorted(label(step) for step in self.done if isinstance(step, (Reserve, Attach)))
        before, after = ("".join(f"{printable(line)}\n" for line in lines) for lines in (gone, new))
        return {"before_header": header, "after_header": header, "before": before, "after": after}

    def _plan(self, coming: Mapping[str, Port]) -> list[Step]:
        job = self.job
        planned = plan_reservations(job.cluster, job.resolutions(), job.networks, coming, add_only=self.add_only)
        self.findings = [each for each in planned if isinstance(each, Finding)]
        return [each for each in planned if not isinstance(each, Finding) and label(each) not in self.failures]

    def _carry_out(self, step: Step) -> None:
        cloud = self.job.cloud
        removals = removals_of([step], cloud.networks)
        try:
            cloud.carry_out(step, self.job.read_again)
        except AddressTakenError:
            self.job.read_again()
            if (
                isinstance(step, Reserve)
                and (place := (step.vip.network_id, step.vip.key)) not in cloud.networks.holders
            ):
                cloud.networks = replace(cloud.networks, hidden=cloud.networks.hidden | {place})
            raise ConflictError(f"{label(step)} was taken") from None
        except CapoError as failure:
            self.failures[label(step)] = failure.finding
            if isinstance(step, Release):
                cloud.networks = replace(cloud.networks, stuck=cloud.networks.stuck | {step.port.id})
        else:
            self.done.append(step)
            self.removals += removals


def label(step: Step) -> str:
    if isinstance(step, Reserve):
        return step.vip.key
    address = ", ".join(step.port.addresses) or step.port.id
    if isinstance(step, Release):
        return address
    return f"{address}: floating IP {step.floating.address if isinstance(step, Attach) else step.floating_address}"

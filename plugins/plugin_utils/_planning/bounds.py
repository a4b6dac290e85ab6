"""capo_max_removals: a bound on how much each concern may take off the ports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from .._model.concerns import Concern
from .._model.data import grouped
from .._model.findings import Finding, error, some_of
from .._model.plan import Plan, Removals
from .._model.request import Request
from .._model.steps import Step


def within_removal_bounds(request: Request, plan_all: Callable[[Request], Plan]) -> Plan:
    """A concern that is over its bound gets no step at all. That can change what another concern does."""
    unbounded = plan = plan_all(request)
    refusals: dict[Concern, Finding] = {}
    while True:
        counted = plan_all(request.stopping(refusals).with_other_batches()) if request.other_batches else plan
        removals = removals_of(counted.steps)
        if not (more := over_bounds(removals, request.max_removals)):
            break
        refusals |= more
        plan = plan_all(request.stopping(refusals))
    told = _findings_of_stop(unbounded, refusals) if refusals else {}
    return replace(plan, removals=removals, stopped=frozenset(refusals), findings_of_stop=told)


def removals_of(steps: Iterable[Step], earlier: Removals | None = None) -> Removals:
    """A removal that was counted before is not counted again."""
    counted = dict(earlier or {})
    for concern, own in grouped(steps, lambda step: step.concern).items():
        counted[concern] = counted.get(concern, frozenset()).union(each for step in own for each in step.removals)
    return counted


def over_bounds(removals: Removals, bounds: Mapping[Concern, int]) -> dict[Concern, Finding]:
    return {
        concern: error(
            "too_many_removals",
            "variable capo_max_removals",
            f"The role would remove {len(total)} entries ({some_of(sorted({label for _port, label in total}))}), "
            f"and {bound} may be, so it stopped.",
            "See them with --check --diff and without the limit; if they should go, raise it for this run.",
        )
        for concern, bound in bounds.items()
        if len(total := removals.get(concern, frozenset())) > bound
    }


def _findings_of_stop(unbounded: Plan, refusals: Mapping[Concern, Finding]) -> dict[str, tuple[Finding, ...]]:
    """By target name, each refusal by which it has lost steps, and what else the plan without any bound found there."""

    def lost(steps: Iterable[Step]) -> list[Finding]:
        return [refusals[concern] for concern in sorted({step.concern for step in steps} & refusals.keys())]

    told = {
        name: tuple(finding for part in parts.values() for finding in (*lost(part.steps), *part.findings))
        for name, parts in unbounded.machines.items()
    }
    for cluster in unbounded.clusters:
        told |= {name: (*told[name], *lost(cluster.steps)) for name in cluster.findings or cluster.targets}
    return told

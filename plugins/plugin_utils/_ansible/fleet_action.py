"""What every module's fleet form shares: turning host names into Hosts, and outcomes into a result."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from .._model.data import Json
from .._model.findings import CapoError, Finding
from .._model.machine import MachineKey
from .._reporting.detail import detail_of
from .._run.connections import Connections
from .._run.hosts import Host
from .._run.outcome import Outcome
from .._run.staleness import unlisted_machines
from .action import Action
from .batch import Batch
from .hosts import key_of
from .play_variables import check_play_variables


class FleetAction(Action):
    #: Whether a report will be written, for which results must say more.
    reporting = False
    play_findings: Sequence[Finding] = ()

    def precheck(self, args: Json) -> None:
        self.reporting = args.get("machines") is not None and bool(self.report_paths())

    def start_batch(self, machines: Sequence[str]) -> Batch:
        """Refuses a play in which the `machines` form would go wrong, and else returns the hosts to handle."""
        self._refuse_free_strategy()
        self.play_findings = check_play_variables(self.running)
        return Batch(self.running, machines, run_once=bool(self._task.run_once))

    def _refuse_free_strategy(self) -> None:
        strategy = self.running.strategy.rpartition(".")[2]
        if self._task.run_once and strategy.endswith(("free", "host_pinned")):
            raise CapoError(
                "strategy_unsupported",
                f"strategy {strategy}",
                "It ignores run_once, so every host would reconcile the whole fleet.",
                "Give this play `strategy: linear`; the role works on its machines in parallel by itself.",
            )

    def general_findings(self, connections: Connections, hosts: Iterable[Host]) -> list[Finding]:
        """The warnings about the play and its inventory, which belong to no host."""

        @cache
        def inventory() -> set[MachineKey]:
            return {key for variables in self.running.inventory_variables() if (key := key_of(variables))}

        return [*self.play_findings, *unlisted_machines(connections, hosts, inventory)]

    def fleet_result(self, outcomes: Mapping[str, Outcome], noun: str, general: Sequence[Finding]) -> Json:
        machines = {name: outcome.as_result(noun) for name, outcome in outcomes.items()}
        for name, outcome in outcomes.items() if self.reporting else ():
            machines[name]["detail"] = detail_of(outcome, noun)
        result = {
            "changed": any(outcome.changed for outcome in outcomes.values()),
            "machines": machines,
            "findings": [finding.as_dict() for finding in general],
        }
        if self._task.diff:
            result["diff"] = [diff for machine in machines.values() for diff in machine["diff"]]
        return self.conclude(result, [*general, *(f for outcome in outcomes.values() for f in outcome.findings)])

"""What every module's fleet form shares: turning host names into Hosts, and outcomes into a result."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from .._data import Json
from .._findings import CapoError, Finding
from .._fleet.records import MachineKey
from .._report.detail import detail_of
from .._run.connections import Connections
from .._run.hosts import Host
from .._run.outcome import Outcome
from .._run.staleness import unlisted_machines
from .action import Action
from .hosts import key_of


class FleetAction(Action):
    #: Whether a report will be written, for which results must say more.
    reporting = False

    def precheck(self, args: Json) -> None:
        self.reporting = args.get("machines") is not None and bool(self.report_paths())

    def refuse_free_strategy(self) -> None:
        strategy = str(self._task.get_play().strategy).rpartition(".")[2]
        if self._task.run_once and strategy.endswith(("free", "host_pinned")):
            raise CapoError(
                "strategy_unsupported",
                f"strategy {strategy}",
                "It ignores run_once, so every host would reconcile the whole fleet.",
                "Give this play `strategy: linear`; the role works on its machines in parallel by itself.",
            )

    def other_batches(self, names: Sequence[str]) -> list[str]:
        """Under `serial`, the play's hosts outside this batch, if the task was given the whole batch."""
        if set(names) != set(self.task_vars.get("ansible_play_batch", ())):
            return []
        return sorted({str(name) for name in self.task_vars.get("ansible_play_hosts", ())} - set(names))

    def stale_inventory(self, connections: Connections, hosts: Iterable[Host]) -> list[Finding]:
        @cache
        def inventory() -> set[MachineKey]:
            known = self._task.get_variable_manager()._inventory.hosts.values()
            return {key for host in known if (key := key_of(host.vars))}

        return list(unlisted_machines(connections, hosts, inventory))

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

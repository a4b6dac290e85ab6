"""What the modules that write share in their `machines` form: reading each host's variables, and the play's limits."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._model.data import Json
from .._model.findings import warning
from .._run.connections import Connections
from .._run.hosts import Host
from .._run.outcome import Outcome, failing_only
from .batch import Batch
from .fleet_action import FleetAction
from .hosts import read_host
from .variables import HostVariables

#: By host name.
Outcomes = dict[str, Outcome]


@dataclass(frozen=True)
class Limits:
    concurrency: int
    #: What earlier batches have left of capo_max_removals.
    max_removals: int | None
    #: Hosts of other batches. Their removals count, but they are not written to.
    only_counted: set[str] = field(default_factory=set)


class ReconcileAction(FleetAction):
    @property
    def noun(self) -> str:
        """What the module reconciles, as diffs and reports call it."""
        raise NotImplementedError

    def settings(self, args: Json, variables: HostVariables) -> Any:
        """From the options, else from the host's variables."""
        raise NotImplementedError

    def run_hosts(self, hosts: list[tuple[Host, Any]], connections: Connections, limits: Limits) -> Outcomes:
        raise NotImplementedError

    def max_removals(self, variables: HostVariables) -> int | None:
        return variables.number("capo_max_removals")

    def further_bounds(self) -> list[int]:
        """The values of capo_max_removals for work that belongs to no host."""
        return []

    def count_removals(self, outcomes: Outcomes) -> int:
        """How much of capo_max_removals the outcomes have used."""
        raise NotImplementedError

    def reconcile_batch(self, batch: Batch, args: Json, connections: Connections) -> Json:
        outcomes = batch.new_outcomes()
        hosts, concurrency, bounds = [], [], self.further_bounds()

        def admit(name: str, outcome: Outcome) -> None:
            with failing_only(outcome):
                variables = self.variables_of(name)
                concurrency.append(variables.number("capo_concurrency", least=1))
                if (bound := self.max_removals(variables)) is not None:
                    bounds.append(bound)
                hosts.append((read_host(variables, args, self._loader), self.settings(args, variables)))

        for name in batch.hosts:
            admit(name, outcomes[name])
        own = [host for host, _settings in hosts]
        # The lowest bound holds for the whole role, however the play is cut into batches.
        only_counted = batch.other_batches() if bounds or batch.may_be_bounded else []
        for name in only_counted:
            admit(name, Outcome())
        if not bounds:
            hosts, only_counted = hosts[: len(own)], []

        spent = batch.removed_earlier
        left = max(min(bounds) - spent, 0) if bounds else None
        outcomes |= self.run_hosts(hosts, connections, Limits(connections.bound(concurrency), left, set(only_counted)))
        # In check mode the entries stay on the ports, where the later batches count them again.
        batch.note_done(removed=0 if self._task.check_mode else self.count_removals(outcomes), bounded=bool(bounds))

        general = self.general_findings(connections, own)
        if spent and any(f.code == "too_many_removals" for outcome in outcomes.values() for f in outcome.findings):
            message = f"It is {min(bounds)} for the whole play, and earlier batches have already removed {spent}."
            remedy = "Run the role again to remove the rest."
            general.append(warning("too_many_removals", "variable capo_max_removals", message, remedy))
        return self.fleet_result(outcomes, self.noun, general)

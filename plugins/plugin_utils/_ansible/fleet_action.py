"""The `machines` form of every module that writes: one batch of a play's hosts, in one call of the engine."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import closing
from typing import ClassVar

from .._clients.connections import Connections
from .._engine import Engine
from .._model.concerns import VIPS, Concern
from .._model.data import Json
from .._model.findings import Finding
from .._model.outcome import Outcome
from .._reporting.diffs import cluster_diffs
from .._reporting.results import cluster_results, machine_results
from .action import Action
from .batch_request import BatchRequest
from .hostless import hostless_findings, notes_of_release
from .listed_hosts import mark_unlisted
from .progress import Progress
from .staleness import stale_inventory


class FleetAction(Action):
    concerns: Collection[Concern]
    #: Whether each machine's result lists its ports. That needs a module that writes only one of the two lists.
    shows_ports: ClassVar[bool] = True

    def execute(self, args: Json) -> Json:
        with closing(Connections(args["api_timeout"])) as connections:
            engine = Engine(connections)
            return self.without_inventory(args, engine) if args["machines"] is None else self.on_batch(args, engine)

    def without_inventory(self, args: Json, engine: Engine) -> Json:
        """The module's other form, which names its ports, machine or cluster."""
        raise NotImplementedError

    def on_batch(self, args: Json, engine: Engine) -> Json:
        reporting = bool(self.report_paths())  # A path that cannot be written is refused before any work.
        batch, general = self.start_batch(args["machines"])
        asked = BatchRequest(self.running, batch, args, self.concerns, check_mode=bool(self._task.check_mode))

        whole = engine.reconcile(asked.request, Progress(), check_mode=self._task.check_mode)

        outcome, hostless = asked.own_share(whole)
        asked.note_done(outcome, hostless)
        general += stale_inventory(self.running, outcome)
        general += asked.about_bounds(outcome)
        general += hostless_findings(hostless, beside_hosts=bool(batch.hosts))
        general += notes_of_release(hostless, check_mode=self._task.check_mode)
        result = self.fleet_result(outcome, hostless, general, with_detail=reporting)
        mark_unlisted(result["machines"], asked.request.targets)
        return result

    def fleet_result(
        self, outcome: Outcome, hostless: Outcome, general: Sequence[Finding], *, with_detail: bool = False
    ) -> Json:
        """`hostless` is the outcome for the clusters whose changes are shown on no machine."""
        machines = machine_results(outcome, with_ports=self.shows_ports, with_detail=with_detail)
        steps = [*hostless.steps, *outcome.steps]
        result: Json = {
            "changed": bool(steps),
            "machines": machines,
            "findings": [finding.as_dict() for finding in general],
            "steps": [step.as_json() for step in steps],
        }
        if VIPS in self.concerns:
            result["clusters"] = [*cluster_results(outcome), *cluster_results(hostless)]
        if self._task.diff:
            result["diff"] = [diff for machine in machines.values() for diff in machine["diff"]]
            result["diff"] += (diff for cluster in hostless.clusters for diff in cluster_diffs(cluster))
        return self.conclude(result, [*general, *(each for host in outcome.hosts.values() for each in host.findings)])

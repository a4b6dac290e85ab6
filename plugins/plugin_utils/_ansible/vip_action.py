"""The action behind capo_vip, in both forms."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import ClassVar

from .._model.data import Json
from .._model.findings import CapoError, Finding, has_error, info, some_of
from .._model.machine import MachineKey
from .._pairs.field import DEFAULT_LIMIT, AddressPairs
from .._plan.field import Settings
from .._reporting.detail import reservation_changes
from .._run.connections import Connections
from .._run.fleet import FleetRun
from .._run.hosts import Host, Origin
from .._run.machine import MachineJob
from .._run.outcome import Outcome, failing_only
from .._vips.cluster import read_cluster
from .._vips.keeper import label
from .._vips.part import ClusterReport, Target
from .._vips.run import VipResult, VipRun
from .action import CONNECTION_SPEC
from .batch import Batch
from .field_action import refuse_options
from .hostless import hostless_clusters
from .hosts import cloud_for, kubernetes_for, read_host
from .pairs_action import PairsAction
from .pretended import plans_behind, pretended_changes
from .progress import Progress
from .reconcile_action import Outcomes
from .variables import HostVariables

_ALONE_ONLY = ["namespace", "state", "config", "allowed_cidrs"]


@dataclass
class _Hostless:
    """The deleting clusters that have no host left."""

    #: The first batch releases their reservations. Later batches only count their removals.
    is_due: bool
    targets: list[Target] = field(default_factory=list)
    #: Their values of capo_max_removals.
    bounds: list[int] = field(default_factory=list)
    #: What is wrong with their variables.
    unread: Outcome = field(default_factory=Outcome)

    def has(self, report: ClusterReport) -> bool:
        place = (report.cluster.namespace, report.cluster.name)
        return any((target.host.key.namespace, target.host.cluster) == place for target in self.targets)


class VipAction(PairsAction):
    field = AddressPairs
    entries_option = "config"
    argument_spec: ClassVar[dict[str, Json]] = {
        **CONNECTION_SPEC,
        "namespace": {"type": "str"},
        "cluster": {"type": "str"},
        "state": {"type": "str", "choices": ["present", "absent"]},
        "config": {"type": "raw"},
        "allowed_cidrs": {"type": "raw"},
        "machines": {"type": "list", "elements": "str"},
        "hostless": {"type": "bool", "default": False},
        "release": {"type": "bool", "default": False},
    }
    constraints: ClassVar[Json] = {
        "mutually_exclusive": [("cluster", "machines")],
        "required_one_of": [("cluster", "machines")],
        "required_by": {"cluster": "namespace"},
    }

    def guards(self, args: Json, variables: HostVariables | None) -> Settings:
        limit = variables.number("address_pairs_limit") if variables else None
        return Settings(limit=DEFAULT_LIMIT if limit is None else limit)

    def execute(self, args: Json) -> Json:
        if args["machines"] is None:
            refuse_options(args, ["release", "hostless"], "cluster")
            with closing(Connections(args["api_timeout"])) as connections:
                return self._one_cluster(args, connections)
        refuse_options(args, _ALONE_ONLY, "machines")
        return super().execute(args)

    def reconcile_batch(self, batch: Batch, args: Json, connections: Connections) -> Json:
        self._hostless = hostless = _Hostless(is_due=batch.is_first)
        for variables in hostless_clusters(self.running) if args["hostless"] else ():
            with failing_only(hostless.unread):
                if (bound := self.max_removals(variables)) is not None:
                    hostless.bounds.append(bound)
                host = read_host(variables, args, self._loader)
                hostless.targets += self.targets([(host, self.settings(args, variables))])
        result = super().reconcile_batch(batch, args, connections)
        result["clusters"] = [_described(report) for report in self._result.clusters if not hostless.has(report)]
        return self._with_hostless(batch, result) if args["hostless"] and hostless.is_due else result

    def further_bounds(self) -> list[int]:
        return list(self._hostless.bounds)

    def count_removals(self, outcomes: Outcomes) -> int:
        return super().count_removals(outcomes) + sum(len(report.removals) for report in self._result.clusters)

    def run_fleet(self, run: FleetRun, hosts: list[tuple[Host, Settings]], counted: set[str]) -> dict[str, Outcome]:
        def earlier(names: Collection[str]) -> dict[str, MachineJob]:
            changes = pretended_changes(self.task_vars, names) if run.check_mode else {}
            as_pairs = [
                (host, replace(settings, allow_any=self.variables_of(host.name).flag("address_pairs_allow_any")))
                for host, settings in hosts
                if host.name in changes
            ]
            return plans_behind(changes, run, self.targets(as_pairs))

        vips = VipRun(run.connections, run.check_mode, run.concurrency, run.max_removals, Progress("vips"), earlier)
        hostless = self._hostless
        clusters = hostless.targets if hostless.is_due or run.max_removals is not None else []
        counted = counted if hostless.is_due else counted | {target.host.name for target in clusters}
        self._result: VipResult = vips.reconcile(self.targets(hosts), clusters, counted)
        return self._result.outcomes

    def _with_hostless(self, batch: Batch, result: Json) -> Json:
        unread, targets = self._hostless.unread, self._hostless.targets
        done = replace(self._result, clusters=list(filter(self._hostless.has, self._result.clusters)))
        outcomes = [unread, *done.cluster_outcomes.values()]
        findings = [*(f for outcome in outcomes for f in outcome.findings), *self._notes_of_release(done)]
        if batch.hosts:
            # No host stands for these clusters, and another cluster's host must not fail for them.
            findings = [finding.as_warning() if has_error([finding]) else finding for finding in findings]
        merged = {
            **result,
            "changed": result["changed"] or any(outcome.changed for outcome in outcomes),
            "clusters": [*result["clusters"], *(_with_changes(report, done, targets) for report in done.clusters)],
            "findings": [*result["findings"], *(finding.as_dict() for finding in findings)],
        }
        if self._task.diff:
            merged["diff"] = [*result["diff"], *(diff for outcome in outcomes for diff in outcome.shared_diffs)]
        return self.conclude(merged, findings)

    def _notes_of_release(self, done: VipResult) -> list[Finding]:
        verb = "would be" if self._task.check_mode else "were"
        return [
            info(
                "vip_released",
                report.cluster,
                f"It is being deleted, so its reservations {verb} released: {some_of(map(label, report.steps), 20)}.",
                "Nothing more is needed.",
            )
            for report in done.clusters
            if report.steps
        ]

    def _one_cluster(self, args: Json, connections: Connections) -> Json:
        variables = self.own_variables()
        pairs = self.settings(args, variables)
        given = {option: args[option] for option in ("config", "allowed_cidrs") if args[option] not in (None, "")}
        vips = replace(self.vip_settings[variables.host], **given, absent=args["state"] == "absent")
        if vips.absent:
            pairs = replace(pairs, policy="sync")

        whole = self._reach(args, variables, connections)
        objects = connections.management(whole).namespace(args["namespace"])
        cluster = read_cluster(objects, args["namespace"], args["cluster"])
        if not cluster.exists and not vips.absent:
            raise CapoError("vip_source_missing", cluster, "It does not exist.", "Check namespace and cluster.")
        run = VipRun(
            connections,
            self._task.check_mode,
            connections.bound([variables.number("capo_concurrency", least=1)]),
            variables.number("capo_max_removals"),
            Progress("vips"),
        )
        machines = [Target(replace(whole, name=each.key.name, key=each.key), pairs, vips) for each in cluster.machines]
        done = run.reconcile(machines, [Target(whole, pairs, vips)])

        (own,) = done.cluster_outcomes.values()
        result = self.fleet_result(done.outcomes, self.field.noun, list(dict.fromkeys(own.findings)))
        if self._task.diff:
            result["diff"] += own.shared_diffs
        clusters = [_described(report) for report in done.clusters]
        return {**result, "changed": result["changed"] or own.changed, "clusters": clusters}

    def _reach(self, args: Json, variables: HostVariables, connections: Connections) -> Host:
        """No inventory says which management cluster is meant, so the one that is reached is right."""
        host = Host(
            name=f"{args['namespace']}/{args['cluster']}",
            key=MachineKey(args["namespace"], args["cluster"]),
            cluster=args["cluster"],
            origin=Origin(""),
            kubernetes=kubernetes_for(variables, args, variables.get("capo_management") or {}, self._loader),
            cloud=cloud_for(variables, args),
            workload_kubeconfig=variables.get("capo_workload_kubeconfig", secret=True),
        )
        return replace(host, origin=Origin(connections.management(host).api.server))


def _described(report: ClusterReport) -> Json:
    vips = [vip.as_result() for vip in report.vips]
    return {"namespace": report.cluster.namespace, "cluster": report.cluster.name, "vips": vips}


def _with_changes(report: ClusterReport, done: VipResult, targets: list[Target]) -> Json:
    """For a cluster without a host on which its changes could be shown."""
    place = (report.cluster.namespace, report.cluster.name)
    own = [done.cluster_outcomes[t.host.name] for t in targets if (t.host.key.namespace, t.host.cluster) == place]
    return {**_described(report), "changes": [change for outcome in own for change in reservation_changes(outcome)]}

"""The action behind capo_audit_info, in both forms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from ansible.utils.display import Display

from .._audit import erasure
from .._audit.plans import Work, make_plans
from .._audit.run import Questions, audit
from .._inventory.hosts import Selection, describe_fleet
from .._model import ranges
from .._model.data import Json
from .._model.findings import CapoError, Finding, condensed, error, has_error, quoted
from .._model.machine import MachineKey
from .._reporting import files, gate, wording
from .._reporting.document import Subject, assemble
from .._run.connections import Connections
from .._run.hosts import Host, Origin
from .._run.outcome import Outcome, failing_only
from .action import CONNECTION_SPEC
from .field_action import refuse_options
from .fleet_action import FleetAction
from .hostless import hostless_clusters
from .hosts import cloud_for, kubernetes_for, read_host
from .pairs_action import PairsAction
from .progress import Progress
from .reporting import subject_of
from .variables import HostVariables

_FAIL_ON = ("error", "drift", "never")
#: The options on which the verdict depends.
_DECISIVE = ("fail_on", "assume_capo")
_MOST_NOTES = 20


@dataclass
class _Fleet:
    """What is to be audited."""

    work: Work = field(default_factory=Work)
    hosts: list[Host] = field(default_factory=list)
    subjects: list[Subject] = field(default_factory=list)
    bounds: list[int | None] = field(default_factory=list)
    #: Findings about the choice of machines, and about clusters without one.
    findings: list[Finding] = field(default_factory=list)
    hostless: Outcome = field(default_factory=Outcome)


class AuditAction(FleetAction):
    #: By its field in Work, each role's action. They read the variables, so the audit cannot read them otherwise.
    roles: ClassVar[Mapping[str, type[FleetAction]]]
    argument_spec: ClassVar[dict[str, Json]] = {
        **CONNECTION_SPEC,
        "machines": {"type": "list", "elements": "str"},
        "namespaces": {"type": "list", "elements": "str"},
        "clusters": {"type": "list", "elements": "str"},
        "files": {"type": "raw"},
        "explain": {"type": "str"},
        "assume_capo": {"type": "raw"},
        "fail_on": {"type": "str", "choices": list(_FAIL_ON)},
    }

    def precheck(self, args: Json) -> None:
        """The option `files` may stand in for the variable, so the files are checked with the other options."""

    def execute(self, args: Json) -> Json:
        own = self.own_variables()
        questions = _questions(args, own)
        fail_on = args["fail_on"] or own.choice("report_fail_on", "error", _FAIL_ON)
        paths = files.usable_paths(*_setting(args, own, "files"))
        self._actions: dict[str, Any] = {name: self.running.other_action(kind) for name, kind in self.roles.items()}

        with closing(Connections(args["api_timeout"])) as connections:
            fleet = self._find(args, own, connections) if args["machines"] is None else self._take(args, connections)
            concurrency = connections.bound(fleet.bounds)
            plans = make_plans(fleet.work, connections, concurrency, Progress("audit"))
            material = audit(fleet.hosts, fleet.subjects, plans, connections, questions)
        # As in reconcile, a cluster that has no machine left does not fail those that have.
        hostless = [*fleet.hostless.findings, *material.findings]
        material.findings = [
            *fleet.findings,
            *(f.as_warning() if fleet.hosts and has_error([f]) else f for f in hostless),
        ]
        report = assemble(material, "audit", check_mode=True, fail_on=fail_on)
        files.write(report, paths)
        return self._result(report, [str(path) for path in paths], alone=args["machines"] is None)

    def _take(self, args: Json, connections: Connections) -> _Fleet:
        refuse_options(args, ["namespaces", "clusters"], "machines")
        batch = self.start_batch(args["machines"])
        fleet = _Fleet()
        own = self.own_variables()
        for name in batch.hosts:
            variables = self.variables_of(name)
            _refuse_disagreement(args, own, variables)
            self._admit(fleet, variables, args)
        for name, finding in batch.undecided.items():
            fleet.subjects.append(
                subject_of(name, self.variables_of(name).raw, [Outcome(findings=[finding]).as_result("")])
            )
        for variables in hostless_clusters(self.running):
            self._admit_hostless(fleet, variables, args)
        fleet.findings += self.general_findings(connections, fleet.hosts)
        batch.note_done()
        return fleet

    def _find(self, args: Json, own: HostVariables, connections: Connections) -> _Fleet:
        """Without an inventory, the variables of the task's host stand for every machine."""
        for option in ("namespaces", "clusters"):
            if args[option] is not None and not (args[option] and all(name.strip() for name in args[option])):
                remedy = "Give names, or leave the option out to audit all."
                raise CapoError("invalid_option", f"option {option}", "It is empty, or has a blank name.", remedy)
        selection = Selection(args["namespaces"] or (), args["clusters"] or ())
        known = own.get("capo_management") or {}
        reach = Host("", MachineKey("", ""), "", Origin(""), kubernetes_for(own, args, known, self._loader))
        cloud_for(own, args)  # A wrong option is the task's fault, not each machine's.
        found = describe_fleet(connections.management(reach).api, selection)

        def seen(described: Json) -> Json:
            return {**described, "capo_management": {**known, **described["capo_management"]}}

        fleet = _Fleet()
        machines = [each["variables"] for each in found["hosts"]]
        for each in machines:
            self._admit(fleet, own.standing_for(f"{each['capo_name']}.{each['capo_namespace']}", seen(each)), args)
        inhabited = {subject.cluster for subject in fleet.subjects}
        for each in found["deleting"]:
            if (each["capo_namespace"], each["capo_cluster"]) not in inhabited:
                described = {**seen(each), "capo_name": each["capo_cluster"], "capo_role": ""}
                self._admit_hostless(fleet, own.standing_for(own.host, described), args)
        fleet.findings += _unmatched(selection, [*machines, *found["deleting"]])
        return fleet

    def _admit(self, fleet: _Fleet, variables: HostVariables, args: Json) -> None:
        wrong = Outcome()
        with failing_only(wrong):
            fleet.bounds.append(variables.number("capo_concurrency", least=1))
            host = read_host(variables, args, self._loader)
            fleet.hosts.append(host)
            for name in self._actions:
                with failing_only(wrong):
                    getattr(fleet.work, name).append(self._planned_as(name, host, variables))
        fleet.subjects.append(
            subject_of(variables.host, variables.raw, [wrong.as_result("")] if wrong.findings else [])
        )

    def _admit_hostless(self, fleet: _Fleet, variables: HostVariables, args: Json) -> None:
        with failing_only(fleet.hostless):
            host = read_host(variables, args, self._loader)
            target = self._planned_as("vips", replace(host, name=variables.host), variables)
            named = replace(host, name=f"{host.key.namespace}/{host.cluster}")
            fleet.work.hostless.append(replace(target, host=named))

    def _planned_as(self, role: str, host: Host, variables: HostVariables) -> Any:
        action = self._actions[role]
        pair = (host, action.settings(dict.fromkeys(action.argument_spec), variables))
        return action.targets([pair])[0] if isinstance(action, PairsAction) else pair

    def _result(self, report: Json, paths: list[str], *, alone: bool) -> Json:
        findings = [gate.finding_of(each) for each in report["findings"]]
        notes = condensed(finding for finding in findings if finding.severity == "info")
        shown = [finding for finding in findings if finding.severity != "info"]
        if report["fail_on"] == "never":
            shown = [finding.as_warning() for finding in shown]
        brief = {"passed": report["passed"], "summary": report["summary"]}
        result: Json = {"changed": False, **brief, "files": paths, "explanation": report["explanation"]}
        if alone:
            result["report"] = report
        else:
            result["machines"] = gate.host_results(report)
            result["findings"] = [gate.finding_of(each).as_dict() for each in report["findings"] if not each["hosts"]]
            # What set_stats returns, which AWX keeps as an artifact.
            clusters = {wording.path_of(cluster): cluster["summary"] for cluster in report["clusters"]}
            stats = {"capo_audit": {**brief, "clusters": clusters}}
            result["ansible_stats"] = {"data": stats, "per_host": False, "aggregate": False}
        result = self.conclude(result, [*shown, *gate.drift_findings(report), *notes[:_MOST_NOTES]])
        more = [f"{len(notes) - _MOST_NOTES} more notes are in report_files."] if notes[_MOST_NOTES:] else []
        Display().display("\n".join([*more, *wording.console_lines(report)]))
        return result


def _setting(args: Json, variables: HostVariables, option: str) -> tuple[Any, str]:
    """The option, else its variable; and what to call it in an error."""
    if args[option] not in (None, ""):
        return args[option], f"option {option}"
    return variables.get(f"report_{option}"), f"variable report_{option}"


def _refuse_disagreement(args: Json, own: HostVariables, other: HostVariables) -> None:
    """Otherwise one group's `never` would silence all, or its `drift` be ignored, by the order of the hosts."""
    for option in _DECISIVE:
        (first, subject), (second, _same) = _setting(args, own, option), _setting(args, other, option)
        default = "error" if option == "fail_on" else "not set"
        if str(first or default) != str(second or default):
            raise CapoError(
                "invalid_option",
                subject,
                f"It holds for the whole run, but is {first or default} for {own.host} "
                f"and {second or default} for {other.host}.",
                "Set it with -e or in group_vars/all, or audit those hosts in separate runs.",
            )


def _questions(args: Json, variables: HostVariables) -> Questions:
    asked, subject = _setting(args, variables, "explain")
    address = ranges.single(asked)
    if asked is not None and address is None:
        raise CapoError("invalid_option", subject, f"{quoted(asked)} is not one IP address.", "Give one, as 10.6.0.50.")
    release, subject = _setting(args, variables, "assume_capo")
    return Questions(address, release is not None and erasure.erases(release, subject))


def _unmatched(selection: Selection, found: list[Json]) -> Iterator[Finding]:
    """A misspelt name must not pass as a healthy fleet."""
    places = {(each["capo_namespace"], each["capo_cluster"]) for each in found}
    clusters = {name for namespace, cluster in places for name in (cluster, f"{namespace}/{cluster}")}
    namespaces = set(selection.namespaces) if selection.clusters else {namespace for namespace, _cluster in places}
    for option, names, known in (
        ("namespaces", selection.namespaces, namespaces),
        ("clusters", selection.clusters, clusters),
    ):
        for name in sorted(set(names) - known):
            message = f"{quoted(name)} matches no machine on OpenStack."
            yield error("nothing_selected", f"option {option}", message, "Check the name, and the management cluster.")

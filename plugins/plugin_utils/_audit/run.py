"""The entry point: every role's plan, and on top of those the checks that only an audit makes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .._clients.openstack.credentials import Credential
from .._clients.threads import grouped, in_parallel
from .._model import ranges
from .._model.data import Json
from .._model.findings import Finding, has_error
from .._model.machine import Machine
from .._model.ranges import Network
from .._model.resources import Port
from .._pairs.field import DEFAULT_LIMIT
from .._reporting.detail import detail_of, reservation_changes
from .._reporting.document import ClusterName, Material, Subject, merged_ports
from .._run.connections import Connections
from .._run.hosts import Host
from .._run.machine import GONE, MachineJob
from .._run.outcome import Outcome, failing_only
from .._run.visits import PARALLEL_SITES
from .._vips.records import Vip
from . import erasure, explain, hazards
from .explain import Answer
from .networks import NetworkView, read_networks
from .owners import settle_owners
from .plans import Plans


@dataclass(frozen=True)
class Questions:
    explain: Network | None = None
    #: Judge as if CAPO's template controller were running.
    assume_erasing: bool = False


@dataclass(eq=False)
class _Case:
    """One host under audit."""

    host: Host
    subject: Subject
    vips: Sequence[Vip]
    #: What the audit's own checks found.
    outcome: Outcome = field(default_factory=Outcome)
    #: What went wrong in reading its networks.
    reading: Outcome = field(default_factory=Outcome)
    machine: Machine | None = None
    credential: Credential | None = None
    live: dict[str, Port] = field(default_factory=dict)
    views: Mapping[str, NetworkView] = field(default_factory=dict)
    #: The report's ports.
    ports: list[Json] = field(default_factory=list)

    @property
    def server_id(self) -> str:
        return self.machine.server_id if self.machine else ""

    def selected(self, port_id: str) -> list[Vip]:
        return [vip for vip in self.vips if vip.ports.get(self.host.key) == port_id and not vip.wish.is_pool]


def audit(
    hosts: Sequence[Host], subjects: Sequence[Subject], plans: Plans, connections: Connections, questions: Questions
) -> Material:
    """`subjects` also has the hosts whose variables did not lead to a machine. Their results are added to."""
    vips = _vips_by_cluster(plans)
    by_name = {subject.host: subject for subject in subjects}
    cases = [_Case(host, by_name[host.name], vips.get(by_name[host.name].cluster, ())) for host in hosts]
    for case in cases:
        _take_plans(case, plans)
        _locate(case, plans, connections, questions)
    clouds = grouped((case for case in cases if case.credential), lambda case: case.credential).values()
    in_parallel(lambda part: _read_cloud(part, plans, connections), clouds, PARALLEL_SITES)

    # The controller serves a whole management cluster, so its mark on one machine speaks for all.
    erasing = {
        management
        for management, namespace in {(job.management, job.host.key.namespace) for job in plans.pair_jobs.values()}
        if any(machine.capo_rewrites_pairs for machine in management.namespace(namespace).machines.values())
    }

    def examine(part: list[_Case]) -> None:
        for case in part:
            with failing_only(case.outcome):
                job = plans.pair_jobs.get(case.host.name)
                _examine(case, plans, questions, erasing=job is not None and job.management in erasing)
            # The verdicts of the plans stand: alone, these checks neither put a host in sync nor skip it.
            status = "failed" if has_error(case.outcome.findings) else "skipped"
            result = {**case.outcome.as_result(""), "status": status, "detail": {"ports": case.ports}}
            case.subject.results.append(result)

    in_parallel(examine, grouped(cases, lambda case: case.subject.cluster).values(), PARALLEL_SITES)
    material = Material(list(subjects), {name: [vip.as_result() for vip in own] for name, own in vips.items()})
    _add_hostless(material, plans)
    if questions.explain:
        material.explanation = _explanation(questions.explain, subjects, cases, plans)
    return material


def _vips_by_cluster(plans: Plans) -> dict[ClusterName, list[Vip]]:
    """Hosts with other variables may come to the same VIP."""
    found: dict[ClusterName, list[Vip]] = {}
    for report in plans.vips.clusters:
        own = found.setdefault((report.cluster.namespace, report.cluster.name), [])
        own += (vip for vip in report.vips_before if vip not in own)
    return found


def _take_plans(case: _Case, plans: Plans) -> None:
    own = [(noun, outcomes[case.host.name]) for noun, outcomes in plans.outcomes if case.host.name in outcomes]
    results = [{**outcome.as_result(noun), "detail": detail_of(outcome, noun)} for noun, outcome in own]
    case.ports = merged_ports(results)
    case.subject.results += ({**result, "detail": {"changes": result["detail"]["changes"]}} for result in results)


def _locate(case: _Case, plans: Plans, connections: Connections, questions: Questions) -> None:
    """A machine that has no plan, being paused for one, is looked at only for an answer about a VIP."""
    job = plans.pair_jobs.get(case.host.name)
    with failing_only(case.reading):
        management = connections.management(case.host)
        case.machine = job.machine if job else management.machine(case.host)
        case.live = dict(job.live) if job else {}
        asked = questions.explain or any(case.host.key in vip.ports for vip in case.vips)
        if case.machine and case.machine.ports and (asked or any(port["address_pairs"] for port in case.ports)):
            case.credential = management.credential(case.host, case.machine)


def _read_cloud(cases: list[_Case], plans: Plans, connections: Connections) -> None:
    with failing_only(*(case.reading for case in cases)):
        (credential,) = {case.credential for case in cases if case.credential}
        surroundings = connections.surroundings(credential)
        unplanned = {
            case: case.machine.ports for case in cases if case.machine and case.host.name not in plans.pair_jobs
        }
        found = surroundings.neutron.ports(port.id for ports in unplanned.values() for port in ports)
        for case, ports in unplanned.items():
            case.live = {port.id: found[port.id] for port in ports if port.id in found}
        namespaces = {(connections.management(case.host), case.host.key.namespace) for case in cases}
        machine_ports = frozenset[str]().union(*(each.namespace(name).machine_ports for each, name in namespaces))
        networks = {port.network_id for case in cases for port in case.live.values()}
        views = read_networks(surroundings.neutron, networks, machine_ports)
        # Judging entries that nobody wants would otherwise ask for these one by one.
        surroundings.subnets_by_network.load(networks)
        surroundings.ports_by_address.load(place for case in cases for place in _paired_places(case))
        for case in cases:
            case.views = views


def _paired_places(case: _Case) -> Iterator[str]:
    for port in case.live.values():
        for pair in port.lists.get("allowed_address_pairs", ()):
            if address := ranges.single(pair["ip_address"]):
                yield f"{port.network_id} {ranges.spelled(address)}"


def _examine(case: _Case, plans: Plans, questions: Questions, *, erasing: bool) -> None:
    for port in case.live.values():
        for vip in case.selected(port.id):
            view = case.views.get(port.network_id)
            if not vip.refusal or vip.refusal.severity == "error":
                answer = explain.on_port(vip.wish.address, port, view, case.server_id) if view else None
                case.subject.vips[vip.key] = answer.passes if answer else None
    findings = case.outcome.findings
    if (job := plans.group_jobs.get(case.host.name)) and job.field and job.plan.ports:
        findings += settle_owners(job, job.field, case.ports, vips_known=True)
    if (job := plans.pair_jobs.get(case.host.name)) and job.field and job.plan.ports:
        findings += case.reading.findings
        findings += _pair_findings(case, job, erasing=erasing, assumed=questions.assume_erasing)
        findings += settle_owners(job, job.field, case.ports, vips_known=_vips_known(case, plans))


def _pair_findings(case: _Case, job: MachineJob, *, erasing: bool, assumed: bool) -> Iterator[Finding]:
    pairs = {port["id"]: port["address_pairs"] for port in case.ports}
    listing = job.management.namespace(job.machine.key.namespace).listing
    in_template = erasure.template_ports(job.machine, listing) if erasing or assumed else []
    full = {f["object"] for result in case.subject.results for f in result["findings"] if f["code"] == "pair_limit"}
    limit = DEFAULT_LIMIT if job.settings.limit is None else job.settings.limit
    for index, port in ((each.index, job.live[each.id]) for each in job.machine.ports if each.id in job.live):
        entries = pairs[port.id]
        yield from hazards.wide_open(port, allowed=job.settings.allow_any)
        if str(port) not in full:
            yield from hazards.near_limit(port, entries, limit)
        if index < len(in_template):
            yield from erasure.erased(port, entries, in_template[index], active=erasing)
        if view := case.views.get(port.network_id):
            vips = [vip.wish.address for vip in case.selected(port.id) if not vip.refusal]
            yield from hazards.unreserved(port, entries, vips, view)
            yield from hazards.cut_off(port, vips, view)


def _vips_known(case: _Case, plans: Plans) -> bool:
    """A VIP that is refused or finds no slot has been read all the same."""
    outcome = plans.vips.outcomes.get(case.host.name)
    verdicts = {finding for vip in case.vips for finding in (vip.refusal, *vip.remarks)}
    return outcome is not None and not has_error(
        finding for finding in outcome.findings if finding not in verdicts and finding.code != "pair_limit"
    )


def _add_hostless(material: Material, plans: Plans) -> None:
    for report in plans.hostless.clusters:
        name = (report.cluster.namespace, report.cluster.name)
        if changes := list(reservation_changes(plans.hostless.cluster_outcomes[report.cluster.path])):
            material.changes[name] = changes
    for outcome in plans.hostless.cluster_outcomes.values():
        material.findings += outcome.findings


def _explanation(address: Network, subjects: Sequence[Subject], cases: Sequence[_Case], plans: Plans) -> Json:
    answers = {subject.host: Answer(None, "Its variables are not valid: see the findings.") for subject in subjects}
    answers |= {case.host.name: _answer(address, case, plans) for case in cases}
    machines = [{"host": host, "passes": each.passes, "reason": each.reason} for host, each in sorted(answers.items())]
    return {"address": ranges.spelled(address), "machines": machines}


def _answer(address: Network, case: _Case, plans: Plans) -> Answer:
    if case.reading.findings:
        cause = case.reading.findings[0]
        return Answer(None, f"Its ports were not read. {cause.object}: {cause.message}")
    if case.machine is None or not case.machine.ports:
        return Answer(None, f"No port of it is known: {case.machine.reason if case.machine else GONE}.")
    if not case.live:
        return Answer(None, "Neutron shows none of its ports.")
    answer = explain.on_machine(address, list(case.live.values()), case.views, case.server_id)
    if not answer.passes and len(case.live) < case.machine.port_count:
        return Answer(None, "Neutron shows only some of its ports, and those do not pass it.")
    job = plans.pair_jobs.get(case.host.name)
    entries = [entry for port in case.ports for entry in port["address_pairs"] or ()] if job else None
    known = job is not None and not has_error(job.outcome.findings) and _vips_known(case, plans)
    intent = explain.intent(address, case.host.key, entries, case.vips, known=known)
    return Answer(answer.passes, f"{answer.reason} {intent}")

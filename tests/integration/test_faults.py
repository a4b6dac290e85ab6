"""Runs that are interrupted, that race, or whose APIs misbehave. Faults are injected in front of the real services."""

import re
import socket
import threading
import time
from contextlib import ExitStack, closing

import pytest

from tests.integration.names import PAIRS, PAIRS_ONLY, PAIRS_RECORD, PORT
from tests.integration.scenario import Scenario
from tests.proxy import (
    CUT_SHORT,
    GARBLED,
    RESET,
    CloudProxy,
    KubeProxy,
    Reply,
    kube_error,
    neutron_error,
    reset_after,
    reset_before,
)

VIP, OTHER = "10.6.0.50", "10.6.0.51"
scenario = Scenario()


def lost_with(status):
    def handler(_request, forward):
        forward()
        return Reply(status, body=b"<html>Gateway trouble</html>")

    return handler


@scenario.case(
    unauthorized=Reply(401, {"error": {"code": 401}}),
    conflict=neutron_error(409, "Conflict", "Try again"),
    stale=neutron_error(412, "RevisionNumberConstraintFailed", "Stale"),
    throttled=Reply(429, headers={"Retry-After": "1"}),
    unavailable=Reply(503),
    bad_gateway=Reply(502),
    reset=reset_before,
    cut_short=CUT_SHORT,
    not_http=GARBLED,
    lost_reply=reset_after,
    gateway_time_out=lost_with(504),
    error_after_commit=lost_with(500),
    garbled_reply=lost_with(200),
)
def write_is_finished_in_the_same_run(case, fault):
    machine = case.machine(annotations={PAIRS: VIP})
    revision = machine.port()["revision_number"]
    rule = case.cloud.on("PUT", PORT + machine.port_ids[0], fault)
    run = yield
    assert rule.calls == 1
    assert (run.status(machine), machine.pairs()) == ("updated", [VIP])
    assert machine.port()["revision_number"] == revision + 1
    assert f"{VIP}  #" in run.outcome(machine)["diff"][0]["after"]


@scenario.case(
    throttled=kube_error(429, "Slow down"),
    reset=reset_before,
    cut_short=CUT_SHORT,
    broken_tls=GARBLED,
    lost_reply=reset_after,
)
def record_is_finished_in_the_same_run(case, fault):
    machine = case.machine(annotations={PAIRS: VIP})
    machine.set_pairs([VIP])
    rule = case.kube.on("PATCH", f"/{machine.name}$", fault)
    run = yield
    assert rule.calls == 1
    assert run.status(machine) == "updated"
    assert VIP in machine.infra.annotations()[PAIRS_RECORD]


@scenario.case(
    unavailable=(Reply(503), 5, "api_error"),
    conflicting=(neutron_error(409, "Conflict", "Busy for good"), 14, "write_conflict"),
    resetting=(reset_before, 5, "api_unreachable"),
)
def for_good_ends_in_a_truthful_failure(case, variant):
    fault, attempts, code = variant
    machine = case.machine(spec={"ports": [{"allowedAddressPairs": [{"ipAddress": VIP}]}]})
    machine.set_pairs([])
    rule = case.cloud.on("PUT", PORT + machine.port_ids[0], fault, times=None)
    run = yield
    assert rule.calls == attempts
    assert (run.codes(machine), run.outcome(machine)["changed"], machine.pairs()) == ({code}, False, [])
    rule.times = 0
    yield
    assert machine.pairs() == [VIP]


@scenario.case
def a_reply_that_shows_other_pairs_is_a_failure(case):
    machine = case.machine(annotations={PAIRS: VIP})
    case.cloud.on("PUT", PORT + machine.port_ids[0], lambda *_: Reply(200, {"port": machine.port()}))
    run = yield
    assert run.codes(machine) == {"write_not_applied"}
    case.settles = False


@scenario.case
def nothing_is_added_that_could_not_be_recorded(case):
    machine = case.machine(annotations={PAIRS: VIP})
    case.kube.on("PATCH", f"/{machine.name}$", kube_error(403, "No"), times=None)
    run = yield
    assert "Cannot patch openstackmachines.infrastructure.cluster.x-k8s.io" in run.finding(
        machine, "kubernetes_forbidden"
    )
    assert (machine.pairs(), run.outcome(machine)["changed"]) == ([], False)
    case.settles = False


@scenario.case
def a_cloud_that_is_down(case):
    with closing(socket.socket()) as unused:
        unused.bind(("127.0.0.1", 0))
        entry = case.shared.cloud.entry()
        entry["auth"]["auth_url"] = f"http://127.0.0.1:{unused.getsockname()[1]}/v3"
        machine = case.machine(spec={"identityRef": case.shared.set_credentials(entry, secret="down")})
        run = yield
    assert "refused" in run.finding(machine, "api_unreachable")
    machine.object.start_deleting()


test_case = scenario.test()


def test_a_hanging_cloud_costs_one_attempt_and_a_single_stall_costs_nothing(lab, site, ansible):
    cluster = site.cluster(annotations={PAIRS: VIP})
    sent_again = threading.Event()

    def stall(_request, _forward):
        sent_again.wait(120)
        return RESET

    with closing(socket.create_server(("127.0.0.1", 0))) as silent, CloudProxy(lab) as cloud:
        entry = cluster.cloud.entry()
        cluster.set_credentials(cloud.entry(entry))
        entry["auth"]["auth_url"] = f"http://127.0.0.1:{silent.getsockname()[1]}/v3"
        stuck = cluster.deployment(replicas=2, spec={"identityRef": cluster.set_credentials(entry, secret="silent")})
        stalled = cluster.machine()
        cloud.on("PUT", PORT, stall)
        cloud.on("PUT", PORT, lambda *_: sent_again.set())
        ansible.use(cluster)
        defaults = {"group/capo.networking.all": {"api_timeout": 12}}
        run = ansible.play({"module_defaults": defaults, "roles": ["capo.networking.address_pairs"]}, fails=True)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert all("timed out" in run.finding(machine, "api_unreachable") for machine in stuck.machines)
    assert (run.status(stalled), stalled.pairs(), sent_again.is_set()) == ("updated", [VIP], True)


def test_a_rate_limit_of_a_minute_is_waited_out_and_named(lab, site, ansible, watch):
    """One cluster for each service that can be limited, so that they all wait through the same minute."""
    limits = {
        "neutron": ("PUT", PORT, {}),
        "neutron-with-header": ("GET", r"/v2\.0/ports", {"X-Retry-After": "60"}),
        "keystone": ("POST", "/auth/tokens", {}),
    }
    first_request = {}

    def limited(name, headers):
        def handler(_request, _forward):
            since = first_request.setdefault(name, time.monotonic())
            return Reply(429, headers=headers) if time.monotonic() < since + 60 else None

        return handler

    clusters = {name: site.cluster(annotations={PAIRS: VIP}) for name in (*limits, "kubernetes", "endless")}
    machines = {name: cluster.machine() for name, cluster in clusters.items()}
    wire = watch(*clusters.values())
    wire.kube.on("PATCH", f"/{clusters['kubernetes'].namespace}/", limited("kubernetes", {}), times=None)
    wire.cloud.on(
        "PUT", PORT + machines["endless"].port_ids[0], Reply(429, headers={"Retry-After": "3600"}), times=None
    )
    with ExitStack() as stack:
        rules = {}
        for name, (method, path, headers) in limits.items():
            cloud = stack.enter_context(CloudProxy(lab))
            clusters[name].set_credentials(cloud.entry(clusters[name].cloud.entry()))
            rules[name] = cloud.on(method, path, limited(name, headers), times=None)
        started = {
            name: ansible.start_playbook("capo.networking.reconcile", *PAIRS_ONLY, "--limit", machine.host)
            for name, machine in machines.items()
        }
        runs = {name: ansible.finish(each, fails=name == "endless") for name, each in started.items()}
    endless = runs.pop("endless").finding(machines["endless"], "rate_limited")
    assert "asks for another 3600 s" in endless
    for name, run in runs.items():
        assert (run.status(machines[name]), machines[name].pairs()) == ("updated", [VIP])
        assert re.search(r"\[WARNING\]: [^\[]*Its rate limit refuses requests[^\[]*\[rate_limited\]", run.text)
    assert max(rule.calls for rule in rules.values()) < 20


def test_the_run_goes_on_when_neutron_is_away_for_five_seconds(site, ansible, watch):
    cluster = site.cluster(annotations={PAIRS: VIP})
    machines = cluster.deployment(replicas=12).machines
    wire = watch(cluster)
    left_at = []

    def away(request, _forward):
        if request.method == "PUT" and not left_at:
            left_at.append(time.monotonic())
        return RESET if left_at and time.monotonic() < left_at[0] + 5 else None

    wire.cloud.on("*", r"^/v2\.0/", away, times=None)
    run = ansible.reconcile(*PAIRS_ONLY, capo_concurrency=4)
    assert [(run.status(machine), machine.pairs()) for machine in machines] == [("updated", [VIP])] * 12
    assert any(request.status is None for request in wire.cloud.requests)


def test_paged_lists_short_urls_and_no_if_match(lab, site, ansible):
    cluster = site.cluster(annotations={PAIRS: VIP})
    machines = cluster.deployment(replicas=7).machines

    def short_urls_only(request, _forward):
        return Reply(414) if len(request.query.get("id", ())) > 4 else None

    def without_if_match(_request, forward):
        reply = forward()
        reply.json["extensions"] = [each for each in reply.json["extensions"] if each["alias"] != "revision-if-match"]
        machines[0].set_pairs(["10.6.0.249"])  # By now the ports have been listed.
        return reply

    with CloudProxy(lab, page_size=2) as cloud, KubeProxy(site.kube.server, page_size=2) as kube:
        cloud.on("GET", r"/v2\.0/ports$", short_urls_only, times=None)
        cloud.on("GET", "/extensions", without_if_match)
        cluster.set_credentials(cloud.entry(cluster.cloud.entry()))
        ansible.use(cluster, kubeconfig=kube.kubeconfig)
        run = ansible.reconcile(*PAIRS_ONLY)
    assert [machine.pairs() for machine in machines] == [["10.6.0.249", VIP]] + [[VIP]] * 6
    assert any(request.status == 414 for request in cloud.requests)
    assert any("marker" in request.query for request in cloud.requests)
    assert not any("If-Match" in request.headers for request in cloud.requests)
    assert run.text.count("[write_unguarded]") == 1


def test_concurrency_bounds_a_cloud_whatever_the_credentials(site, ansible, watch):
    cluster = site.cluster(annotations={PAIRS: VIP})
    wire = watch(cluster)
    second = cluster.set_credentials(wire.cloud.entry(cluster.cloud.application_credential()), secret="second")
    cluster.deployment("a", replicas=3)
    cluster.deployment("b", replicas=3, spec={"identityRef": second})
    inside, seen = [], []

    def count(request, forward):
        inside.append(request)
        seen.append(len(inside))
        time.sleep(0.3)  # Long enough for the other threads to arrive, if they may.
        forward()
        inside.pop()

    wire.cloud.on("PUT", PORT, count, times=None)
    ansible.reconcile(*PAIRS_ONLY, capo_concurrency=2)
    assert len(seen) == 6
    assert max(seen) <= 2


def test_six_runs_at_once_lose_nothing(site, ansible, watch):
    cluster = site.cluster()
    machines = cluster.deployment(replicas=2).machines
    addresses = [f"10.6.0.{last}" for last in range(50, 56)]
    wire = watch(cluster)
    start = ansible.start_playbook
    started = [start("capo.networking.reconcile", *PAIRS_ONLY, capo_owner=a, address_pairs_extra=a) for a in addresses]
    for each in started:
        ansible.finish(each)
    assert [machine.pairs() for machine in machines] == [addresses, addresses]
    for machine in machines:
        assert all(f'"variable:{a}":["{a}"]' in machine.infra.annotations()[PAIRS_RECORD] for a in addresses)
    wire.clear()
    ansible.reconcile(*PAIRS_ONLY, address_pairs_policy="exclusive")
    assert wire.writes() == []


def test_slices_run_side_by_side_without_a_conflict(site, ansible, watch):
    cluster = site.cluster(annotations={PAIRS: VIP, "capo.networking/vips": f"extra: [{{address: {OTHER}}}]"})
    machines = cluster.deployment(replicas=4).machines
    wire = watch(cluster)
    slices = [",".join(machine.host for machine in machines[first::2]) for first in (0, 1)]
    for each in [ansible.start_playbook("capo.networking.reconcile", "--limit", hosts) for hosts in slices]:
        ansible.finish(each)
    assert [machine.pairs() for machine in machines] == [[VIP, OTHER]] * 4
    assert {write.status for write in wire.writes() if write.path.endswith(tuple(m.port_ids[0] for m in machines))} == {
        200
    }
    assert {patch.status for patch in wire.kube.writes()} == {200}
    assert len(cluster.cloud.find("port", name=f"oak-infra-vip-{OTHER}", network_id=cluster.network.id)) == 1


def test_a_run_killed_at_any_step_is_finished_by_the_next(site, ansible, watch):
    """Swapping a pair takes three writes: record, port, trim. Each machine's run is killed at another of them."""
    cluster = site.cluster()
    steps = [("PATCH", 1, True), ("PUT", 1, True), ("PATCH", 2, True), ("PUT", 1, False)]
    spec = {"ports": [{"allowedAddressPairs": [{"ipAddress": VIP}]}]}
    reconciled, withdrawn = (cluster.deployment(name, replicas=len(steps), spec=spec) for name in ("next", "withdrawn"))
    wire = watch(cluster)
    for pool in (reconciled, withdrawn):
        pool.template.set_pairs([])
        pool.object.annotate({PAIRS: OTHER})

    for (method, count, arrives), *pair in zip(steps, reconciled.machines, withdrawn.machines, strict=True):
        kill_at_step(ansible, wire, pair, method, count, arrives)

    withdrawn.object.annotate({PAIRS: None})
    ansible.reconcile(*PAIRS_ONLY)
    assert [machine.pairs() for machine in reconciled.machines] == [[OTHER]] * len(steps)
    assert [machine.pairs() for machine in withdrawn.machines] == [[]] * len(steps)
    reconciled.object.annotate({PAIRS: None})
    ansible.reconcile(*PAIRS_ONLY)
    for machine in reconciled.machines + withdrawn.machines:
        assert machine.pairs() == []
        assert "10.6.0." not in machine.infra.annotations()[PAIRS_RECORD]


def kill_at_step(ansible, wire, machines, method, count, arrives):
    """Holds each machine's `count`th request of that method, and kills the run before it gets their replies."""
    reached, killed = threading.Barrier(len(machines) + 1, timeout=120), threading.Event()

    def hold(_request, forward):
        if arrives:
            forward()
        reached.wait()
        killed.wait(120)
        return RESET

    for machine in machines:
        proxy, path = (wire.cloud, PORT + machine.port_ids[0]) if method == "PUT" else (wire.kube, f"/{machine.name}$")
        proxy.on(method, path, lambda *_: None, times=count - 1)
        proxy.on(method, path, hold)
    limit = ",".join(machine.host for machine in machines)
    process, _report = ansible.start_playbook("capo.networking.reconcile", *PAIRS_ONLY, "--limit", limit)
    try:
        reached.wait()
    finally:
        ansible.kill(process)
        killed.set()
        process.communicate()

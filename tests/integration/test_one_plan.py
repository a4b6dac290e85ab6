"""What follows from one read and one plan for all concerns, on the real services."""

import json
import time

import pytest

from tests.fleet import Site
from tests.fleet.floating import external_network, route_outside
from tests.fleet.load_balancers import borrowed_workload
from tests.harness import hosts
from tests.integration.names import PAIRS
from tests.integration.vips import VIPS, VIPS_ONLY, extra, metallb_cluster, reservations
from tests.proxy import KubeProxy, Reply

VIP, OTHER = "10.6.0.33", "10.6.0.34"


def test_a_service_that_returns_while_a_run_withdraws_it(site, ansible, watch):
    with borrowed_workload(site) as workload:
        cluster, (node,) = metallb_cluster(site, workload, replicas=1)
        wire, services = watch(cluster), [workload.service("web", VIP)]
        ansible.reconcile()

        # At its first request to Neutron, the held run has already read the Services.
        for method, address in (("GET", VIP), ("PUT", VIP), ("DELETE", VIP), ("PUT", OTHER)):

            def come_back(_request, _forward, address=address):
                services.append(workload.service("web", address))
                ansible.reconcile()

            services.pop().remove()
            held = wire.cloud.on(method, "/v2.0/", come_back)
            ansible.reconcile()
            assert held.calls == 1
            assert (node.pairs(), list(reservations(cluster))) == ([address], [address]), method


def test_the_reservation_of_a_killed_run_is_found_with_vips_off(site, ansible, watch):
    cluster = site.cluster(managed_groups=False, annotations=extra(VIP))
    node = cluster.machine()
    wire = watch(cluster)

    def kill(_request, forward):
        forward()
        ansible.kill(started[0])

    wire.cloud.on("POST", "/v2.0/ports", kill)
    started = ansible.start_playbook("capo.networking.reconcile")
    ansible.finish(started, fails=True)
    assert (node.pairs(), list(reservations(cluster))) == ([], [VIP])

    cluster.object.annotate({VIPS: None})
    audit = ansible.playbook("capo.networking.audit", fails=True, report_fail_on="drift", report_files="audit.json")
    assert f"remove reservation {VIP}" in audit.finding(node, "drift")
    run = ansible.reconcile(report_files="run.json")
    assert (run.changed, reservations(cluster)) == ({node.host}, {})

    for name in ("audit.json", "run.json"):
        (reported,) = json.loads((ansible.folder / name).read_text())["clusters"]
        assert [(change["action"], change["value"]) for change in reported["changes"]] == [("remove", VIP)]
        assert [(machine["status"], machine["changes"]) for machine in reported["machines"]] == [("in_sync", [])]


def test_two_vips_swap_their_floating_ips_in_one_run(site, ansible):
    cluster, cloud = site.cluster(managed_groups=False), site.cloud()
    cluster.machine()
    route_outside(site, cloud, cluster.network)
    floating = [cloud.create("floatingip", floating_network_id=external_network(site)) for _ in range(2)]
    ansible.use(cluster)

    for vips in ([VIP, OTHER], [OTHER, VIP]):
        pairs = zip(vips, floating, strict=True)
        cluster.object.annotate(
            extra(*({"address": vip, "floating_ip": ip["floating_ip_address"]} for vip, ip in pairs))
        )
        ansible.reconcile(*VIPS_ONLY)
        assert [cloud.show("floatingip", ip["id"])["fixed_ip_address"] for ip in floating] == vips


def test_check_mode_in_batches_shows_what_the_real_run_does(site, ansible):
    cluster = site.cluster(managed_groups=False, annotations=extra(VIP))
    nodes = cluster.deployment(replicas=3).machines
    ansible.use(cluster)

    for line, declared in ((f"\n+{VIP}\n", {VIPS: None}), (f"\n-{VIP}\n", {})):
        check, real = (ansible.reconcile(*mode, "--diff", capo_serial=1) for mode in (["--check"], []))
        diffs = [[run.outcome(node)["diff"] for node in nodes] for run in (check, real)]
        assert diffs[0] == diffs[1]
        (shown,) = (diff for own in diffs[0] for diff in own if diff["after_header"].startswith("VIP reservations"))
        assert shown["before"] + shown["after"] == f"{VIP}\n"
        assert line in check.stdout
        cluster.object.annotate(declared)
    assert reservations(cluster) == {}


def test_a_workload_cluster_that_is_slow_or_endless_has_a_deadline_that_can_be_raised(site, ansible):
    slow, endless = (site.cluster(managed_groups=False, annotations={VIPS: "kube-vip"}) for _ in range(2))
    healthy = site.cluster(managed_groups=False, annotations=extra(VIP))
    nodes = [cluster.machine() for cluster in (slow, endless, healthy)]
    ansible.use(slow, endless, healthy)

    def after(seconds, body):
        def answer(_request, _forward):
            time.sleep(seconds)
            return Reply(200, body)

        return answer

    with KubeProxy(site.workload.server) as first, KubeProxy(site.workload.server) as second:
        for cluster, proxy in ((slow, first), (endless, second)):
            cluster.publish_kubeconfig(proxy.kubeconfig.read_text())
            proxy.on("GET", "/configmaps/kubevip", Reply(200, {"data": {}}), times=None)
        # Longer than the default wait of 5 s.
        first.on("GET", "/services", after(6, {"items": []}))
        second.on("GET", "/services", after(0.2, {"items": [], "metadata": {"continue": "more"}}), times=None)
        for node, seconds in zip(nodes, (20, 1), strict=False):
            ansible.write(f"host_vars/{node.host}.yml", {"capo_workload_timeout": seconds})
        run = ansible.reconcile(fails=True)
        assert len([request for request in first.requests if request.path.endswith("/services")]) == 1

    assert [run.status(node) for node in nodes] == ["in_sync", "failed", "updated"]
    assert "unfinished after 10 s" in run.finding(nodes[1], "api_unreachable")


@pytest.mark.parametrize("playbook", ["reconcile", "audit"])
def test_hosts_with_nothing_to_say_can_be_left_unlisted(site, ansible, playbook):
    cluster = site.cluster(managed_groups=False)
    # Ansible credits a task that runs once to the first host, which therefore always has a row.
    first, quiet, changed, failed, listed = (cluster.machine(name) for name in "abcde")
    changed.object.annotate({PAIRS: VIP})
    failed.object.annotate({PAIRS: "10.6.0.500"})
    ansible.use(cluster)
    ansible.write("group_vars/all.yml", {"capo_list_unchanged": False})
    ansible.write(f"host_vars/{listed.host}.yml", {"capo_list_unchanged": True})

    run = ansible.playbook(f"capo.networking.{playbook}", fails=True)
    assert set(run.report["recap"]) == hosts([first, changed, failed, listed])
    assert run.failed == {failed.host}
    assert quiet.host not in run.stdout
    assert "3 in sync" in run.stdout


def test_many_namespaces_are_listed_at_cluster_scope_unless_the_run_is_limited(lab, ansible, watch):
    site = Site(lab, server="cluster-scope")
    for leftover in site.kube.list("Cluster"):
        site.kube.patch("Cluster", *_name_of(leftover), {"metadata": {"finalizers": None}})
        site.kube.delete("Cluster", *_name_of(leftover))
    network = site.cloud().network()
    clusters = [site.cluster(network=network, managed_groups=False) for _ in range(4)]
    nodes = [cluster.machine() for cluster in clusters]
    wire = watch(*clusters)

    def scopes_of_lists(*arguments):
        """The first list is the inventory's."""
        wire.clear()
        ansible.reconcile(*arguments)
        assert len(wire.cloud.logins()) == 1
        paths = (request.path.split("/") for request in wire.kube.requests)
        return [path[-2] if "namespaces" in path else "cluster" for path in paths if path[-1] == "machines"]

    assert scopes_of_lists() == ["cluster", "cluster"]
    assert scopes_of_lists("--limit", nodes[0].host) == ["cluster", clusters[0].namespace]


def _name_of(item):
    return item["metadata"]["namespace"], item["metadata"]["name"]

"""VIPs that follow Services: pairs, reservations, and real packets."""

import json
import socket
from contextlib import ExitStack

import pytest

from tests.fleet import ApiError, credentials
from tests.fleet.cloud import unique
from tests.fleet.floating import AddressPool, external_network, route_outside
from tests.fleet.load_balancers import borrowed_workload
from tests.harness import hosts
from tests.integration.names import PAIRS, PAIRS_ONLY, PAIRS_RECORD
from tests.integration.vips import POOL, VIPS, VIPS_ONLY, extra, metallb_cluster, reservations
from tests.proxy import neutron_error, reset_after


@pytest.fixture
def workload(site):
    with borrowed_workload(site) as borrowed:
        yield borrowed


def ips(*numbers):
    return sorted(f"10.6.0.{number}" for number in numbers)


def on_address(cluster, address):
    return cluster.cloud.port(cluster.network, fixed_ips=[{"ip_address": address}])


def outsider(cluster):
    """A port to ping from that is no machine, and that the workers' group admits."""
    return cluster.cloud.port(cluster.network, security_groups=[cluster.groups["worker"]])


def test_a_services_address_answers_moves_and_stops(lab, site, workload, ansible, watch):
    cluster, nodes = metallb_cluster(site, workload)
    (vip,) = ips(33)
    service = workload.service("web", vip)
    wire = watch(cluster)

    with ExitStack() as plugged:
        first, second, sender = (
            plugged.enter_context(lab.plug(port)) for port in (nodes[0].port(), nodes[1].port(), outsider(cluster))
        )
        first.add_address(vip)
        assert not sender.ping(vip)

        check = ansible.reconcile(*VIPS_ONLY, "--check", "--diff")
        assert wire.writes() == []
        assert f"+{vip}  # VIP from metallb\n" in check.stdout
        assert f"VIP reservations of Cluster {cluster.namespace}/oak" in check.stdout

        real = ansible.reconcile("--diff")
        assert real.changed == check.changed == hosts(nodes)
        assert [real.outcome(node)["diff"] for node in nodes] == [check.outcome(node)["diff"] for node in nodes]
        assert [write.method for write in wire.cloud.writes()] == ["POST", "PUT", "PUT"]
        assert sender.ping(vip)
        port = reservations(cluster)[vip]
        assert (port["name"], port["security_groups"], port["device_id"]) == (f"oak-infra-vip-{vip}", [], "")
        with pytest.raises(ApiError, match="already allocated"):
            on_address(cluster, vip)

        first.remove_address(vip)
        second.add_address(vip)
        assert sender.ping(vip)

        wire.clear()
        assert ansible.reconcile(address_pairs_policy="exclusive").changed == set()
        assert wire.writes() == []
        assert len(wire.cloud.to("network")) <= 12
        assert len(wire.cloud.logins()) <= 3

        service.remove()
        ansible.reconcile(*VIPS_ONLY, "--limit", nodes[0].host)
        assert list(reservations(cluster)) == [vip], "another port still holds the pair"
        assert sender.ping(vip)
        ansible.reconcile(*VIPS_ONLY)
        assert not sender.ping(vip)
    assert reservations(cluster) == {}
    assert [(node.pairs(), PAIRS_RECORD in node.infra.annotations()) for node in nodes] == [([], False)] * 2


def test_partial_runs_never_break_hand_made_vips(lab, site, workload, ansible):
    cluster, nodes = metallb_cluster(site, workload)
    vips = ips(33, 34)
    workload.service("web", *vips)
    nodes[0].set_pairs([f"{vips[0]}/32", vips[1], "10.6.0.249"])
    nodes[1].set_pairs([POOL])
    ansible.use(cluster)

    with lab.plug(nodes[1].port()) as holder, lab.plug(outsider(cluster)) as sender:
        for vip in vips:
            holder.add_address(vip)

        ansible.reconcile(*PAIRS_ONLY, address_pairs_policy="exclusive")
        assert [node.pairs() for node in nodes] == [[f"{vips[0]}/32", vips[1]], [POOL]]

        run = ansible.reconcile(*VIPS_ONLY, "--limit", nodes[0].host)
        assert nodes[0].pairs() == [vips[0], f"{vips[0]}/32", vips[1]]
        assert nodes[1].port_ids[0] in run.finding(nodes[0], "vip_reservation_deferred")
        assert reservations(cluster) == {}
        assert all(sender.ping(vip) for vip in vips)

        ansible.reconcile(*VIPS_ONLY, capo_serial=1, address_pairs_policy="exclusive")
        assert nodes[1].pairs() == [POOL, *vips]
        assert sorted(reservations(cluster)) == vips
        assert all(sender.ping(vip) for vip in vips)


def test_thirty_services(lab, site, workload, ansible):
    cluster, (node,) = metallb_cluster(site, workload, replicas=1)
    vips = [f"10.6.0.{number}" for number in range(62, 32, -1)]
    for age, vip in enumerate(vips):
        workload.service(f"web-{age:02}", vip)
    ansible.use(cluster)

    with lab.plug(node.port()) as holder, lab.plug(outsider(cluster)) as sender:
        for vip in vips:
            holder.add_address(vip)
        run = ansible.reconcile(*VIPS_ONLY, fails=True)
        assert "mode: pool" in run.finding(node, "pair_limit")
        assert node.pairs() == sorted(reservations(cluster)) == sorted(vips[:9])
        assert all(sender.ping(vip) for vip in vips[:9])

        cluster.object.annotate({VIPS: "sources: [metallb]\nmode: pool"})
        ansible.reconcile(*VIPS_ONLY)
        assert (node.pairs(), reservations(cluster)) == ([POOL], {})
        assert all(sender.ping(vip) for vip in vips)


def test_all_sources_and_what_a_tenant_cannot_have(site, workload, ansible):
    network = site.cloud().network(["10.6.0.0/24", "fd00:6::/64"])
    config = {
        "sources": ["kube-vip", "metallb", "control-plane-endpoint"],
        "node_selector": "rack=b",
        "extra": ["10.6.0.6", {"address": "10.6.0.7", "selector": {"cluster.x-k8s.io/control-plane": ""}}],
    }
    cluster = site.cluster(network=network, annotations={VIPS: json.dumps(config)})
    cluster.object.patch({"spec": {"controlPlaneEndpoint": {"host": "10.6.0.5"}}})
    (head,) = cluster.control_plane().machines
    edge, inner = cluster.deployment(replicas=2).machines
    bastion = cluster.bastion()
    theirs = on_address(cluster, "10.6.0.6")
    workload.serve(cluster)
    for machine, rack in ((head, "c"), (edge, "a"), (inner, "b")):
        workload.node(machine, rack=rack)
    workload.pool("named", ["10.6.0.10 - 10.6.0.19", "fd00:6::10/124"])
    workload.pool("labelled", ["10.6.0.20/30"], tier="public")
    workload.pool("routed", ["10.6.0.24/30"])
    workload.pool("greedy", ["10.6.0.0/29", "10.6.0.96-10.6.0.255", "192.0.2.0/24"], tier="public")
    workload.advertise("edge", ipAddressPools=["named"], nodeSelectors=[{"matchLabels": {"rack": "a"}}])
    workload.advertise("public", ipAddressPoolSelectors=[{"matchLabels": {"tier": "public"}}])
    workload.advertise("bgp", "BGPAdvertisement", ipAddressPools=["routed"])
    workload.kube_vip({"range-global": "10.6.0.40-10.6.0.44", "cidr-elsewhere": "10.6.0.48/29"})
    victim = next(ip["ip_address"] for ip in head.port()["fixed_ips"] if "." in ip["ip_address"])
    claims = {
        "dual": ["10.6.0.10", "fd00:6::11"],
        "shared-a": ["10.6.0.21"],
        "shared-b": ["10.6.0.21"],
        "routed": ["10.6.0.25"],
        "kube-vip": ["10.6.0.41"],
        "wrong-namespace": ["10.6.0.49"],
        "machine": [victim],
        "gateway": ["10.6.0.1"],
        "endpoint": ["10.6.0.5"],
        "off-subnet": ["192.0.2.7"],
    }
    for name, addresses in claims.items():
        workload.service(name, *addresses)
    ansible.use(cluster)

    run = ansible.reconcile(*VIPS_ONLY, fails=True)
    assert head.pairs() == ips(5, 7, 21)
    assert edge.pairs() == [*ips(6, 10, 21), "fd00:6::11"]
    assert inner.pairs() == ips(6, 21, 41)
    assert (bastion.pairs(), run.status(bastion)) == ([], "in_sync")
    assert sorted(reservations(cluster)) == [*ips(5, 7, 10, 21, 41), "fd00:6::11"]
    in_use = run.finding(edge, "address_in_use")
    assert all(f"Service default/{name}" in in_use for name in ("machine", "gateway", "endpoint"))
    assert "192.0.2.7" in run.finding(edge, "vip_not_allowed")
    assert "default/routed" in run.finding(edge, "vip_not_advertised")
    outside = run.finding(edge, "vip_outside_pools")
    assert "wrong-namespace" in outside
    assert "default/dual" not in outside

    ansible.release(release_mode="remove", capo_hosts="capo")
    assert [(m.pairs(), PAIRS_RECORD in m.infra.annotations()) for m in (head, edge, inner)] == [([], False)] * 3
    assert reservations(cluster) == {}
    assert cluster.cloud.show("port", theirs["id"])["name"] == ""


def test_what_fails_or_is_not_read_removes_nothing(site, workload, ansible):
    (vip,) = ips(33)
    workload.pool("public", [POOL])
    workload.advertise("all")
    workload.service("web", vip)
    names = ("unreachable", "typo", "misspelt", "unset", "to-pair", "from-pair", "off")
    clusters = {name: site.cluster(name, managed_groups=False, annotations={VIPS: "metallb"}) for name in names}
    nodes = {name: cluster.machine() for name, cluster in clusters.items()}
    workload.serve(*clusters.values())
    clusters["unset"].object.annotate({VIPS: None})
    clusters["from-pair"].object.annotate({VIPS: None, PAIRS: vip})
    variables = ansible.write(f"host_vars/{nodes['unset'].host}.yml", {"vips_config": ["metallb"]})
    ansible.use(*clusters.values())
    ansible.reconcile("--tags", "address_pairs,vips")

    variables.unlink()
    clusters["typo"].object.annotate({VIPS: "metalb"})
    clusters["misspelt"].object.annotate({VIPS: None, "capo.networking/vip": "metallb"})
    clusters["to-pair"].object.annotate({VIPS: None, PAIRS: vip})
    clusters["from-pair"].object.annotate({VIPS: "metallb", PAIRS: None})
    clusters["off"].object.annotate({VIPS: None})
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server = workload.kube.server
        nowhere = credentials.kubeconfig(server).replace(server.url, f"https://127.0.0.1:{deaf.getsockname()[1]}")
        clusters["unreachable"].publish_kubeconfig(nowhere)
        run = ansible.reconcile(*VIPS_ONLY, "--limit", f"!{nodes['from-pair'].host}", fails=True)
        ansible.reconcile(*PAIRS_ONLY, address_pairs_policy="exclusive")

    assert run.failed == hosts(nodes[name] for name in names[:3])
    assert "api_unreachable" in run.codes(nodes["unreachable"])
    assert "'metalb'" in run.finding(nodes["typo"], "invalid_declaration")
    assert "vips_config" in run.finding(nodes["unset"], "variable_unset")
    assert {name: node.pairs() for name, node in nodes.items()} == {name: [vip] for name in names} | {"off": []}
    assert {name for name, cluster in clusters.items() if not reservations(cluster)} == {"from-pair", "off"}
    assert PAIRS_RECORD not in nodes["off"].infra.annotations()


def test_a_failed_release_is_finished_by_the_next_run_and_then_no_login_is_needed(sites, ansible, watch):
    cluster = sites("0.10").cluster(managed_groups=False, annotations=extra("10.6.0.6"))
    node = cluster.machine()
    wire = watch(cluster)
    wire.cloud.on("POST", "/v2.0/ports", reset_after)
    assert "\n+10.6.0.6\n" in ansible.play({"roles": ["capo.networking.vips"]}, "--diff").stdout
    assert node.pairs() == list(reservations(cluster)) == ips(6)

    cluster.object.annotate({VIPS: None})
    wire.cloud.on("DELETE", "/v2.0/ports/", neutron_error(403, "PolicyNotAuthorized", "Not today"), times=2)
    for tags in ("vips", "address_pairs,vips"):
        assert "neutron_forbidden" in ansible.reconcile("--tags", tags, fails=True).codes(node)
        assert (node.pairs(), list(reservations(cluster))) == ([], ips(6))
    wire.cloud.on("DELETE", "/v2.0/ports/", reset_after)
    run = ansible.reconcile(*VIPS_ONLY, "--diff")
    assert (run.changed, reservations(cluster)) == ({node.host}, {})
    assert "\n-10.6.0.6\n" in run.stdout, "a write whose reply was lost is still reported"

    wire.clear()
    assert ansible.reconcile(*VIPS_ONLY).status(node) == "in_sync"
    assert wire.cloud.requests == []


def test_two_clusters_that_claim_one_address_do_not_fight(site, ansible):
    network = site.cloud().network()
    clusters = [site.cluster(network=network, managed_groups=False, annotations=extra("10.6.0.6")) for _ in range(2)]
    clusters.sort(key=lambda cluster: cluster.namespace)
    winner, loser = (cluster.machine() for cluster in clusters)
    ansible.use(*clusters)

    for options in (["--check"], []):
        run = ansible.reconcile(*VIPS_ONLY, *options, fails=True)
        assert (run.changed, run.failed) == ({winner.host}, {loser.host})
        assert f"Cluster {clusters[0].namespace}/oak has reserved" in run.finding(loser, "vip_conflict")
    assert (winner.pairs(), loser.pairs()) == (ips(6), [])

    ansible.release(*PAIRS_ONLY, release_mode="remove", capo_hosts="capo")
    assert (winner.pairs(), PAIRS_RECORD in winner.infra.annotations()) == (ips(6), True)
    ansible.release()
    assert (winner.pairs(), list(reservations(clusters[0]))) == (ips(6), ips(6))
    assert PAIRS_RECORD not in winner.infra.annotations()


def test_an_address_that_an_unseen_port_holds_gets_no_pair(site, ansible, watch):
    cluster = site.cluster(managed_groups=False, annotations=extra("10.6.0.6", "10.6.0.7"))
    node = cluster.machine()
    wire = watch(cluster)
    wire.cloud.on("POST", "/v2.0/ports", neutron_error(409, "IpAddressAlreadyAllocated", "10.6.0.6 is allocated"))

    run = ansible.reconcile(*VIPS_ONLY, fails=True)
    assert "10.6.0.6 is the address of another project's port" in run.finding(node, "address_in_use")
    assert node.pairs() == list(reservations(cluster)) == ips(7)


def test_floating_ips_go_on_the_reservation_and_only_ours_leave_with_it(site, ansible, watch):
    cluster = site.cluster(managed_groups=False)
    node, cloud, admin = cluster.machine(), cluster.cloud, site.cloud("admin")
    public = admin.create("network", name=unique("vip-public"), **{"router:external": True})["id"]
    admin.create("subnet", network_id=public, cidr="198.51.100.0/24", ip_version=4, enable_dhcp=False)
    cloud.update("router", cloud.router(cluster.network)["id"], external_gateway_info={"network_id": public})
    ours, theirs, busy, claimed, spare = (cloud.create("floatingip", floating_network_id=public) for _ in range(5))
    pool = AddressPool(cluster)
    claimant = site.cluster("elm", cluster.namespace, managed_groups=False).machine("elm-0", spec=pool.machine_spec)
    pool.bind(pool.claim(claimant), claimed["floating_ip_address"])
    pool.object.patch_status({"availableIPs": [spare["floating_ip_address"]]})
    cloud.update("floatingip", busy["id"], port_id=node.port_ids[0])
    watch(cluster).cloud.on("PUT", f"/floatingips/{ours['id']}", reset_after)
    ansible.inventory_file.unlink()

    def alone(fails=False, **options):
        task = {
            "name": "VIPs",
            "diff": True,
            "capo.networking.capo_vip": {"namespace": cluster.namespace, "cluster": "oak", **options},
        }
        return ansible.play({"hosts": "localhost", "tasks": [task]}, fails=fails).result("VIPs")

    def holders():
        return [cloud.show("floatingip", floating["id"])["port_id"] for floating in (ours, theirs, busy)]

    entries = [
        {"address": "10.6.0.6", "floating_ip": ours["floating_ip_address"]},
        {"address": "10.6.0.7"},
        {"address": "10.6.0.8", "floating_ip": busy["floating_ip_address"]},
        {"address": "10.6.0.9", "floating_ip": claimed["floating_ip_address"]},
        {"address": "10.6.0.10", "floating_ip": spare["floating_ip_address"]},
    ]
    result = alone(config={"extra": entries}, fails=True)
    reserved = reservations(cluster)
    made = [reserved[entry["address"]]["id"] for entry in entries]
    assert [(vip["reservation"], vip["machines"]) for vip in result["clusters"][0]["vips"]] == [
        (port_id, [node.name]) for port_id in made
    ]
    assert [finding["code"] for finding in result["findings"]] == ["vip_floating_ip_unusable"] * 3
    for cause in ("is attached to port", "the address of IPAddressClaim", "an address of OpenStackFloatingIPPool"):
        assert cause in result["msg"]
    assert [cloud.show("floatingip", floating["id"])["port_id"] for floating in (claimed, spare)] == [None, None]
    assert holders() == [made[0], None, node.port_ids[0]]
    assert f"10.6.0.6: floating IP {ours['floating_ip_address']}\n" in result["diff"][-1]["after"]

    cloud.update("floatingip", theirs["id"], port_id=made[1])
    cluster.object.annotate({VIPS: json.dumps({"extra": entries[:2]})})
    alone()
    cluster.object.annotate({VIPS: None})
    alone()
    result = alone()
    assert (result["changed"], [finding["code"] for finding in result["findings"]]) == (False, ["vip_reservation_kept"])
    result = alone(state="absent")
    assert [finding["code"] for finding in result["findings"]] == ["vip_reservation_kept"]
    assert (node.pairs(), list(reservations(cluster))) == ([], ips(7))
    assert holders() == [None, made[1], node.port_ids[0]]

    cloud.update("floatingip", theirs["id"], port_id=None)
    cluster.object.remove()
    assert alone(state="absent", cloud=cloud.entry())["changed"]
    assert reservations(cluster) == {}


def test_a_floating_ip_that_would_be_detached_counts_as_a_removal(site, ansible, watch):
    namespace = site.namespace()
    clusters = {name: site.cluster(name, namespace, managed_groups=False) for name in ("ash", "elm", "fir", "oak")}
    nodes = [cluster.machine(f"{name}-0") for name, cluster in clusters.items()]
    cloud, floating = site.cloud(), {}
    for name, cluster in clusters.items():
        route_outside(site, cloud, cluster.network)
        floating[name] = cloud.create("floatingip", floating_network_id=external_network(site))
        cluster.object.annotate(extra({"address": "10.6.0.6", "floating_ip": floating[name]["floating_ip_address"]}))
    successor = cloud.create("floatingip", floating_network_id=external_network(site))
    wire = watch(*clusters.values())
    ansible.reconcile(*VIPS_ONLY, capo_max_removals=0)

    # Withdrawn, replaced, released with its VIP and that VIP's pair, and released with its cluster: five removals.
    clusters["ash"].object.annotate(extra("10.6.0.6", "10.6.0.7"))
    clusters["elm"].object.annotate(extra({"address": "10.6.0.6", "floating_ip": successor["floating_ip_address"]}))
    clusters["fir"].object.annotate({VIPS: None})
    clusters["oak"].object.start_deleting()
    wire.clear()
    run = ansible.reconcile(*VIPS_ONLY, fails=True, capo_max_removals=4, capo_serial=2)
    assert (wire.writes(), run.failed) == ([], hosts(nodes))
    assert "would remove 5 entries" in run.finding(nodes[1], "too_many_removals")

    task = {"name": "VIPs", "capo.networking.capo_vip": {"namespace": namespace, "cluster": "elm"}}
    run = ansible.play({"hosts": "localhost", "tasks": [task]}, fails=True, capo_max_removals=0)
    assert wire.writes() == []
    assert f"floating IP {floating['elm']['floating_ip_address']}" in run.result("VIPs")["msg"]

    ansible.reconcile(*VIPS_ONLY, capo_max_removals=5)
    assert [cloud.show("floatingip", each["id"])["port_id"] for each in floating.values()] == [None] * 4
    assert cloud.show("floatingip", successor["id"])["port_id"] == reservations(clusters["elm"])["10.6.0.6"]["id"]


def test_a_floating_ip_of_a_cluster_without_hosts_counts_as_a_removal(site, ansible, watch):
    namespace, cloud = site.namespace(), site.cloud()
    gone, live = (site.cluster(name, namespace, managed_groups=False) for name in ("elm", "oak"))
    last, first, second = gone.machine("elm-0"), live.machine("oak-0"), live.machine("oak-1")
    route_outside(site, cloud, gone.network)
    floating = cloud.create("floatingip", floating_network_id=external_network(site))
    gone.object.annotate(extra({"address": "10.6.0.6", "floating_ip": floating["floating_ip_address"]}))
    live.object.annotate(extra("10.6.0.6"))
    wire = watch(gone, live)
    ansible.reconcile(*VIPS_ONLY)

    def remove(node):
        for handle in (node.server, node.infra, node.object):
            handle.remove()
        site.cloud("admin").neutron.call("DELETE", f"/ports/{node.port_ids[0]}")

    gone.object.start_deleting()
    remove(last)
    live.object.annotate({VIPS: None})
    wire.clear()
    run = ansible.reconcile(*VIPS_ONLY, fails=True, capo_max_removals=2, capo_serial=1)
    assert (wire.writes(), run.failed) == ([], hosts([first, second]))
    assert "would remove 3 entries" in run.finding(second, "too_many_removals")

    remove(first)
    remove(second)
    assert "[too_many_removals]" in ansible.reconcile(*VIPS_ONLY, fails=True, capo_max_removals=0).text
    assert wire.writes() == []
    ansible.reconcile(*VIPS_ONLY, capo_max_removals=1)
    assert (reservations(gone), cloud.show("floatingip", floating["id"])["port_id"]) == ({}, None)


def test_deleting_clusters_release_and_moving_ones_do_not(site, ansible):
    namespace = site.namespace()
    names = ("draining", "emptied", "last", "moving", "unselected")
    clusters = {n: site.cluster(n, namespace, managed_groups=False, annotations=extra("10.6.0.6")) for n in names}
    nodes = {name: cluster.machine(f"{name}-0") for name, cluster in clusters.items()}
    ansible.use(*clusters.values())
    ansible.reconcile(*VIPS_ONLY)

    def reserving():
        return {name for name, cluster in clusters.items() if reservations(cluster)}

    def empty(name):
        node = nodes[name]
        for handle in (node.server, node.infra, node.object):
            handle.remove()
        # The port is still attached, which only Nova's own rights can undo.
        site.cloud("admin").neutron.call("DELETE", f"/ports/{node.port_ids[0]}")

    clusters["moving"].object.patch({"spec": {"paused": True}})
    for name in ("draining", "emptied", "moving", "unselected"):
        clusters[name].object.start_deleting()
    for name in ("emptied", "moving", "unselected"):
        empty(name)
    ansible.use(*clusters.values(), clusters=list(names[:4]))
    run = ansible.reconcile("--limit", nodes["draining"].host)
    assert reserving() == {"last", "moving", "unselected"}
    assert run.changed == {nodes["draining"].host}
    assert "emptied: It is being deleted, so its reservations were released: 10.6.0.6" in run.text

    # With no host at all, and a credential that only the cluster's group_vars have.
    empty("draining")
    empty("last")
    last = clusters["last"]
    last.object.start_deleting()
    last.set_credentials("not a clouds.yaml")
    ansible.write(
        f"group_vars/capo_cluster_{namespace.replace('-', '_')}__last.yml", {"capo_cloud": last.cloud.entry()}
    )
    assert ansible.reconcile().changed == {"localhost"}
    assert reserving() == {"moving", "unselected"}
    last.cloud.neutron.call("DELETE", f"/networks/{last.network.id}")

"""The main path: declared pairs reach live ports, and real packets follow."""

import pytest

from tests.harness import hosts
from tests.integration.names import PAIRS, PAIRS_ONLY, PAIRS_RECORD

VIPS = ["10.6.0.50", "10.6.0.51", "10.6.0.52"]


def server_facts(machine):
    server = machine.nova()
    actions = machine.cloud.nova.call("GET", f"/servers/{machine.server_id}/os-instance-actions")["instanceActions"]
    return server["id"], server["status"], server["updated"], [action["action"] for action in actions]


@pytest.mark.parametrize("generation", ["0.15", "0.14"])
def test_pairs_accumulate_on_running_servers(sites, ansible, watch, generation):
    cluster = sites(generation).cluster()
    workers = cluster.deployment(replicas=3, zones=("az1", "az2"), spec={"ports": [{}]}, boot=True)
    control_plane = cluster.control_plane(spec={"ports": [{}]}, boot=True)
    machines = workers.machines + control_plane.machines
    servers = [server_facts(machine) for machine in machines]
    groups = [machine.groups() for machine in machines]
    wire = watch(cluster)

    for count in (1, 2, 3):
        for pool in (workers, control_plane):
            if generation == "0.15":
                pool.template.set_pairs(VIPS[:count])
            else:
                pool.template.annotate({PAIRS: ", ".join(VIPS[:count])})
        run = ansible.reconcile()
        assert run.changed == hosts(machines)
        assert [machine.pairs() for machine in machines] == [VIPS[:count]] * 4

    assert all(list(put.json["port"]) == ["allowed_address_pairs"] for put in wire.cloud.writes())
    assert all(put.headers["If-Match"].startswith("revision_number=") for put in wire.cloud.writes())
    assert all(list(patch.json) == ["metadata"] for patch in wire.kube.writes())
    assert not wire.cloud.to("compute")
    assert [server_facts(machine) for machine in machines] == servers
    assert [machine.groups() for machine in machines] == groups

    wire.clear()
    assert ansible.reconcile().changed == set()
    assert wire.writes() == []

    drifted = workers.machines[1]
    drifted.set_pairs(VIPS[:2])
    assert ansible.reconcile().changed == {drifted.host}
    assert [write.path for write in wire.writes()] == [f"/v2.0/ports/{drifted.port_ids[0]}"]
    assert drifted.pairs() == VIPS


def test_packets_follow_the_declaration(lab, site, ansible):
    cluster = site.cluster()
    workers = cluster.deployment(boot=True)
    client = cluster.machine("client")
    (node,) = workers.machines
    ansible.use(cluster)

    with lab.plug(node.port()) as holder, lab.plug(client.port()) as sender:
        holder.add_address(VIPS[0])
        assert sender.ping(node.address)
        assert not sender.ping(VIPS[0])

        workers.object.annotate({PAIRS: VIPS[0]})
        ansible.reconcile()
        assert sender.ping(VIPS[0])

        workers.object.annotate({PAIRS: None})
        ansible.reconcile()
        assert not sender.ping(VIPS[0])
        assert sender.ping(node.address)
    assert PAIRS_RECORD not in node.infra.annotations()


def test_check_mode_shows_each_ports_diff_and_writes_nothing(site, ansible, watch):
    cluster = site.cluster()
    workers = cluster.deployment(replicas=2)
    control_plane = cluster.control_plane(replicas=2, annotations={PAIRS: "10.6.0.5"})
    adopter = control_plane.machines[1]
    adopter.set_pairs(["10.6.0.5", "10.6.0.249"])
    wire = watch(cluster)

    check = ansible.reconcile("--check", "--diff")
    assert wire.writes() == []
    assert check.changed == hosts(control_plane.machines)
    assert "+10.6.0.5  # KubeadmControlPlane oak-control-plane\n" in check.stdout
    assert " 10.6.0.249\n" in check.stdout
    assert "+10.6.0.5  # adopted for KubeadmControlPlane oak-control-plane\n" in check.stdout
    assert f"address pairs of port {adopter.name}-0 ({adopter.port_ids[0]})" in check.stdout
    assert f"{cluster.namespace}/oak: 2 in sync, 2 to update, 0 skipped, 0 failed" in check.stdout

    real = ansible.reconcile("--diff")
    for machine in control_plane.machines:
        assert real.outcome(machine)["diff"] == check.outcome(machine)["diff"]
        assert "10.6.0.5" in machine.pairs()
    assert [machine.pairs() for machine in workers.machines] == [[], []]
    assert len(wire.cloud.writes()) == 1, "adopting writes only the record"


def test_a_quiet_hundred_machines_cost_a_handful_of_requests(site, ansible, watch):
    cluster = site.cluster()
    spec = {"ports": [{"allowedAddressPairs": [{"ipAddress": VIPS[0]}]}]}
    machines = cluster.deployment(replicas=100, spec=spec).machines
    wire = watch(cluster)

    run = ansible.reconcile(*PAIRS_ONLY)
    assert {run.status(machine) for machine in machines} == {"in_sync"}
    assert len(wire.cloud.to("network")) <= 10
    assert len(wire.cloud.logins()) == 1
    assert len(wire.kube.requests) <= 30
    assert wire.writes() == []

    wire.clear()
    assert ansible.reconcile().changed == set()
    assert len(wire.cloud.to("network")) <= 15
    assert wire.writes() == []

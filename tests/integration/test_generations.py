"""Inventory, pairs and groups on each generation's own CRDs."""

import pytest

from tests.fleet import GENERATIONS
from tests.fleet.cloud import unique
from tests.fleet.status import BASTION_ADDRESS
from tests.harness import hosts
from tests.integration.names import GROUPS, PAIRS, PAIRS_RECORD


@pytest.mark.parametrize("generation", GENERATIONS)
def test_a_fresh_fleet_gets_no_write_and_then_what_is_declared(sites, ansible, watch, generation):
    cluster = sites(generation).cluster()
    name = unique("extra")
    extra, own, declared = (cluster.cloud.group(each) for each in (name, unique("own"), unique("declared")))
    ports = [
        {"allowedAddressPairs": [{"ipAddress": "10.6.0.40"}, {"ipAddress": "10.6.0.41/32"}]},
        {"portSecurity": False},
    ]
    workers = cluster.deployment(zones=["az1"], spec={"ports": ports, "securityGroups": [{"filter": {"name": name}}]})
    (worker,) = workers.machines
    (member,) = cluster.control_plane().machines
    solo = cluster.machine(spec={"ports": [{"securityGroups": [{"id": own}]}]}, infra_name="named-otherwise")
    bastion = cluster.bastion()
    new, failed = cluster.machine("new", stage="new"), cluster.machine("failed", stage="failed")
    wire = watch(cluster)

    listed = ansible.inventory()
    assert set(listed["capo_ready"]["hosts"]) == hosts([worker, member, solo, bastion])
    expected = {"control_plane": member, "bastions": bastion, "pending": new, "failed": failed, "zone_az1": worker}
    assert {group: listed[f"capo_{group}"]["hosts"] for group in expected} == {g: [m.host] for g, m in expected.items()}
    for machine, address in ((worker, worker.address), (solo, solo.address), (bastion, BASTION_ADDRESS)):
        variables = listed["_meta"]["hostvars"][machine.host]
        assert [port["id"] for port in variables["capo_ports"]] == machine.port_ids
        assert (variables["capo_server_id"], variables["ansible_host"]) == (machine.server_id, address)

    fresh = ansible.reconcile(address_pairs_policy="exclusive", security_groups_policy="exclusive")
    assert wire.writes() == []
    assert fresh.changed == set()
    assert not fresh.stderr

    for handle in (cluster.object, cluster.infra):
        handle.annotate({PAIRS: "10.6.0.50", GROUPS: declared})
    ansible.reconcile()
    assert worker.pairs() == ["10.6.0.40", "10.6.0.41/32", "10.6.0.50"]
    assert member.pairs() == solo.pairs() == bastion.pairs() == ["10.6.0.50"]
    assert worker.groups() == {cluster.groups["worker"], extra, declared}
    assert member.groups() == {cluster.groups["control_plane"], declared}
    assert solo.groups() == {own, declared}
    assert bastion.groups() == {cluster.groups["bastion"], declared}
    assert PAIRS_RECORD in (bastion.server or cluster.infra).annotations()


def test_a_bastion_without_a_floating_ip_is_reached_at_its_fixed_address(sites, ansible):
    cluster = sites("0.10").cluster(managed_groups=False)
    bastion = cluster.bastion()
    cluster.infra.patch_status({"bastion": {"floatingIP": None}})
    ansible.use(cluster)
    assert ansible.inventory()["_meta"]["hostvars"][bastion.host]["ansible_host"] == bastion.address


@pytest.mark.parametrize("generation", ["0.12", "0.14", "0.15"])
def test_an_aged_fleet_loses_nothing(sites, ansible, generation):
    cluster = sites(generation).cluster()
    machine_level, port_level, by_hand = (cluster.cloud.group(unique("group")) for _ in range(3))
    spec = {
        "securityGroups": [{"id": machine_level}],
        "ports": [{"allowedAddressPairs": [{"ipAddress": "10.6.0.40"}]}, {"securityGroups": [{"id": port_level}]}],
    }
    workers = cluster.deployment(spec=spec, made_under="0.10")
    (machine,) = workers.machines
    workers.template.remove()
    machine.set_pairs(["10.6.0.40", "10.6.0.249", "10.244.1.0/24"])
    machine.update_port(security_groups=[*machine.groups(), by_hand])
    machine.infra.patch_status({"resources": {"ports": [{"id": "00000000-0000-4000-8000-00000000dead"}]}})
    pairs, groups = machine.pairs(), machine.groups()
    ansible.use(cluster)

    ansible.reconcile()
    assert (machine.pairs(), machine.groups()) == (pairs, groups)
    assert machine.groups(1) == {port_level, machine_level}

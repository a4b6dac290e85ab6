"""Pairs that are refused, and writes that meet other writers or a cloud that says no."""

from tests.integration.names import PAIRS, PAIRS_RECORD, PORT
from tests.integration.scenario import Scenario

VIP, OTHER = "10.6.0.50", "10.6.0.51"
scenario = Scenario()


@scenario.case
def ansible_takes_no_refused_text_for_a_template(case):
    machine = case.machine(annotations={PAIRS: "[ {{ 6*7 }}"})
    run = yield
    assert machine.host in run.failed
    assert "{{ 6*7 }}" in run.finding(machine, "invalid_declaration")


@scenario.case
def addresses_of_machines_routers_and_balancers_are_refused(case):
    cluster = case.shared
    machine, running, unattached = case.machine(), case.machine(), case.machine(stage="unattached")

    def holder(address, **attributes):
        return cluster.cloud.port(cluster.network, fixed_ips=[{"ip_address": address}], **attributes)

    router = cluster.cloud.create("router")
    interface = {"port_id": holder("10.6.0.2")["id"]}
    cluster.cloud.neutron.call("PUT", f"/routers/{router['id']}/add_router_interface", interface)
    holder("10.6.0.3", device_owner="Octavia", device_id="lb-1")
    holder("10.6.0.4", name="reserved-by-hand")
    elsewhere = cluster.cloud.network()
    cluster.cloud.port(elsewhere, fixed_ips=[{"ip_address": "10.6.0.5"}], device_owner="compute:nova", device_id="x")
    taken = [running.address, unattached.port()["fixed_ips"][0]["ip_address"], machine.address]
    machine.object.annotate({PAIRS: ",".join([*taken, "10.6.0.2-10.6.0.5"])})
    run = yield
    assert machine.pairs() == ["10.6.0.4", "10.6.0.5"]
    told = run.finding(machine, "address_in_use")
    assert all(f"{address} is the address of a machine's port" in told for address in taken)
    assert "10.6.0.2 is the address of a router's" in told
    assert "10.6.0.3 is the address of a load balancer's" in told


@scenario.case
def port_security_off(case):
    machine = case.machine(spec={"ports": [{"portSecurity": False}]}, annotations={PAIRS: VIP})
    run = yield
    assert case.writes(machine) == []
    assert machine.port_ids[0] in run.finding(machine, "port_security_off")
    assert run.status(machine) == "failed"


@scenario.case
def a_port_on_another_server_is_left_alone(case):
    machine = case.machine(annotations={PAIRS: VIP})
    machine.update_port(device_id="0f0f0f0f-0000-4000-8000-000000000000")
    run = yield
    assert case.writes(machine) == []
    assert "0f0f0f0f" in run.finding(machine, "port_attached_elsewhere")
    assert run.status(machine) == "failed"


@scenario.case
def a_port_that_is_gone_is_told(case):
    machine = case.machine(annotations={PAIRS: VIP})
    machine.delete_port()
    run = yield
    assert machine.port_ids[0] in run.finding(machine, "port_missing")
    assert run.status(machine) == "failed"


@scenario.case
def what_fits_is_added_and_the_rest_is_named(case):
    machine = case.machine(annotations={PAIRS: "10.6.0.30, 10.6.0.29, 10.6.0.20-10.6.0.28"})
    machine.set_pairs(["10.6.0.249"])
    run = yield
    assert set(machine.pairs()) == {"10.6.0.249", *(f"10.6.0.{last}" for last in range(20, 29))}
    assert "no room for 10.6.0.29, 10.6.0.30." in run.finding(machine, "pair_limit")
    machine.object.annotate({PAIRS: "10.6.0.22-10.6.0.30"})
    run = yield
    assert (run.status(machine), len(case.puts(machine)), len(machine.pairs())) == ("updated", 1, 10)


@scenario.case
def neutrons_own_limit_is_learnt_from_its_refusal(case):
    machine = case.machine(annotations={PAIRS: "10.6.0.20-10.6.0.31"})
    case.variables(machine, address_pairs_limit=20)
    run = yield
    assert len(machine.pairs()) == 10
    assert "at most 10 pairs" in run.finding(machine, "pair_limit")
    case.variables(machine)


@scenario.case
def a_bad_setting_fails_its_host_alone(case):
    machine = case.machine(annotations={PAIRS: VIP})
    case.variables(machine, address_pairs_policy="exlusive")
    run = yield
    assert case.writes(machine) == []
    assert "'exlusive'" in run.finding(machine, "invalid_option")
    assert "add_only, sync, exclusive" in run.finding(machine, "invalid_option")


@scenario.case
def another_writer_between_read_and_write(case):
    machine = case.machine(annotations={PAIRS: VIP})
    case.cloud.on("PUT", PORT + machine.port_ids[0], lambda *_: machine.set_pairs(["10.6.0.249"]))
    run = yield
    assert [put.status for put in case.puts(machine)] == [412, 200]
    assert machine.pairs() == ["10.6.0.249", VIP]
    assert run.outcome(machine)["diff"][0]["before"] == "10.6.0.249\n", "their pair is not shown as our change"


@scenario.case
def a_declaration_that_changes_before_the_record_is_written(case):
    machine = case.machine()
    machine.infra.annotate({PAIRS: VIP})
    case.kube.on("PATCH", f"/{machine.name}$", lambda *_: machine.infra.annotate({PAIRS: OTHER}))
    yield
    assert [patch.status for patch in case.patches(machine)] == [409, 200]
    assert machine.pairs() == [OTHER]


@scenario.case
def neutrons_policy_refuses_pairs_and_groups_go_on(case):
    """On a network shared from another project, as the default policy has it."""
    cluster = case.cluster(network=case.site.cloud("admin").network(["10.77.0.0/24"], shared=True))
    extra = cluster.cloud.group(f"extra-{cluster.namespace}")
    machine = case.machine(cluster)
    case.variables(machine, address_pairs_extra="10.77.0.50", security_groups_extra=[extra])
    run = yield
    assert "403" in run.finding(machine, "neutron_forbidden")
    assert extra in machine.groups()
    assert PAIRS_RECORD not in machine.infra.annotations(), "the record does not go on asking for it"
    case.variables(machine, security_groups_extra=[extra])


test_case = scenario.test()


def test_a_cloud_without_the_extension_still_gets_its_groups(site, ansible, watch):
    cluster = site.cluster()
    machine = cluster.machine(annotations={PAIRS: VIP})
    extra = cluster.cloud.group(f"extra-{cluster.namespace}")
    wire = watch(cluster)

    def hide(_request, forward):
        reply = forward()
        reply.json["extensions"] = [e for e in reply.json["extensions"] if e["alias"] != "allowed-address-pairs"]
        return reply

    wire.cloud.on("GET", "/extensions", hide, times=None)
    run = ansible.reconcile(fails=True, security_groups_extra=extra)
    assert "allowed-address-pairs" in run.finding(machine, "extension_missing")
    assert [list(put.json["port"]) for put in wire.cloud.writes()] == [["security_groups"]]
    assert extra in machine.groups()

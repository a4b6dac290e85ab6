"""The edges at which an entry, or the record that leads to a reservation, is easily lost."""

import json
import time

from tests.integration.cases import small_cluster
from tests.integration.names import PAIRS, PAIRS_ONLY, PAIRS_RECORD, VIPS, VIPS_ONLY
from tests.memory.scenario import MemoryScenario
from tests.proxy import neutron_error

ADDRESS = "10.6.0.50"
PAUSED = {"cluster.x-k8s.io/paused": ""}
scenario = MemoryScenario()


def holding(machine, pairs, record):
    """Leave the machine as an earlier run would have. `record` is that of its one port."""
    if pairs:
        machine.set_pairs(pairs)
    stored = {"ports": {machine.port_ids[0]: record}, "version": 1}
    machine.infra.annotate({PAIRS_RECORD: json.dumps(stored, separators=(",", ":"))})
    return machine


def record_of(machine):
    return machine.infra.annotations().get(PAIRS_RECORD)


@scenario.case(
    empty_text=[""], null=[None], space=[" "], comma=",", comment="# none yet", json_text='[""]', yaml_start="---"
)
def blank_variable_is_not_read(case, blank):
    machine = holding(case.machine(), [ADDRESS], {"wanted": {"variable:default": [ADDRESS]}})
    case.variables(machine, address_pairs_extra=blank)
    run = yield PAIRS_ONLY
    assert (case.writes(machine), run.codes(machine)) == ([], {"variable_unset"})


@scenario.case(real=[], text="[]", commented=" [ ]  # none\n", yaml_document="---\n[]")
def empty_list_withdraws(case, empty):
    machine = holding(case.machine(), [ADDRESS], {"wanted": {"variable:default": [ADDRESS]}})
    case.variables(machine, address_pairs_extra=empty)
    yield PAIRS_ONLY
    assert machine.pairs() == []


@scenario.case(pairs_role=PAIRS_ONLY, vips_role=VIPS_ONLY)
def never_takes_a_hand_made_32_for_a_vips_pair(case, tags):
    record = {"withdrawn": {"vip:extra": [ADDRESS]}}
    both, only_32 = (holding(case.machine(), [*bare, f"{ADDRESS}/32"], record) for bare in ([ADDRESS], []))
    run = yield tags
    assert (both.pairs(), case.puts(only_32)) == ([f"{ADDRESS}/32"], [])
    assert not run.failed & {both.host, only_32.host}
    yield
    assert both.pairs() == only_32.pairs() == [f"{ADDRESS}/32"]


@scenario.case
def a_vip_without_a_slot_is_not_recorded_for_a_hand_made_32(case):
    machine = case.machine(small_cluster(case, own_network=True, annotations={VIPS: f"extra: [{ADDRESS}]"}))
    machine.set_pairs([f"{ADDRESS}/32"])
    case.variables(machine, address_pairs_limit=1)
    run = yield VIPS_ONLY
    assert "pair_limit" in run.codes(machine)
    assert case.writes(machine) == []


@scenario.case(
    removed_as_a_pair=([ADDRESS], {"withdrawn": {"vip:extra": [ADDRESS]}}, PAIRS_ONLY),
    seen_by_the_pairs_role=([], {"withdrawn": {"vip:extra": []}}, PAIRS_ONLY),
    seen_by_the_vips_role=([], {"withdrawn": {"vip:extra": []}}, VIPS_ONLY),
    erased_by_hand=([], {"wanted": {"vip:extra": [ADDRESS]}}, VIPS_ONLY),
)
def vip_stays_in_the_record_until_its_reservation_is_released(case, variant):
    """The Cluster's annotation has been deleted, so only the record leads to the reservation."""
    pairs, record, tags = variant
    cluster = small_cluster(case, own_network=True)
    machine = holding(case.machine(cluster), pairs, record)
    mark = f"capo.networking/vip v1 {cluster.namespace}/{cluster.name}"
    reservation = cluster.cloud.port(cluster.network, description=mark, fixed_ips=[{"ip_address": ADDRESS}])
    refusal = neutron_error(403, "PolicyNotAuthorized", "Not today")
    refusing = case.cloud.on("DELETE", reservation["id"], refusal, times=None)

    yield tags
    assert bool(refusing.calls) == (tags == VIPS_ONLY)
    assert [patch for patch in case.patches(machine) if "vip:extra" not in str(patch.json)] == []
    assert "vip:extra" in record_of(machine)
    assert ADDRESS not in record_of(machine), "whoever adds that pair next owns it"

    refusing.times = 0
    yield
    assert (cluster.cloud.find("port", description=mark), machine.pairs(), record_of(machine)) == ([], [], None)


@scenario.case
def the_trace_of_released_reservations_goes(case):
    machine = holding(case.machine(), [], {"withdrawn": {"vip:extra": []}})
    yield VIPS_ONLY
    assert record_of(machine) is None


@scenario.case(exists=set(), is_gone={"parent_missing"})
def control_plane_of_a_machine_that_lost_its_owner(case, codes):
    """An orphaning deletion or a restore drops the ownerReference, which must not withdraw the API's VIP."""
    pool = small_cluster(case).control_plane(annotations={PAIRS: ADDRESS})
    source = f"annotation:KubeadmControlPlane/{pool.object.name}"
    machine = holding(case.track(pool.machines[0]), [ADDRESS], {"wanted": {source: [ADDRESS]}})
    machine.object.patch({"metadata": {"ownerReferences": None}})
    if codes:
        pool.object.remove()
    run = yield PAIRS_ONLY
    assert (case.writes(machine), run.codes(machine)) == ([], codes)


@scenario.case
def a_server_that_outlives_its_openstackmachine_is_left_alone(case):
    orphan, whole = case.machine(), case.machine()
    for machine in (orphan, whole):
        machine.set_pairs([ADDRESS])
        case.variables(machine, address_pairs_policy="exclusive")
    orphan.infra.remove()
    run = yield PAIRS_ONLY
    assert (orphan.pairs(), run.status(orphan), whole.pairs()) == ([ADDRESS], "skipped", [])
    assert "does not exist" in run.outcome(orphan)["reason"]


def at_the_first_record(case, act):
    """Act after one of the case's machines has been read for its write, and before the next one is read."""

    def handler(_request, forward):
        forward()
        act()

    names = "|".join(machine.infra.name for machine in case.machines)
    case.kube.on("PATCH", f"/openstackmachines/({names})$", handler)


def sorted_pairs(pool):
    return sorted(machine.pairs() for machine in pool.machines)


@scenario.case(cluster=None, machine="object", openstackmachine="infra", server="server")
def pause_stops_the_very_next_addition(case, part):
    cluster = case.shared if part else small_cluster(case)
    pool = case.pool(cluster, replicas=2, annotations={PAIRS: ADDRESS})

    def pause():
        if part is None:
            cluster.object.patch({"spec": {"paused": True}})
        else:
            (waiting,) = [machine for machine in pool.machines if not record_of(machine)]
            getattr(waiting, part).annotate(PAUSED)

    at_the_first_record(case, pause)
    yield PAIRS_ONLY
    assert sorted_pairs(pool) == [[], [ADDRESS]]


@scenario.case
def a_bastions_pause_is_seen_although_a_machine_has_just_read_its_openstackcluster(case):
    cluster = small_cluster(case, annotations={PAIRS: ADDRESS})
    cluster.infra.annotate({PAIRS: ADDRESS})
    machine, bastion = case.machine(cluster), case.track(cluster.bastion())
    at_the_first_record(case, lambda: cluster.infra.annotate(PAUSED))
    run = yield PAIRS_ONLY
    assert (machine.pairs(), bastion.pairs()) == ([ADDRESS], [])
    assert run.outcome(bastion)["reason"].startswith("paused")


@scenario.case
def a_removal_never_rests_on_another_machines_read(case):
    pool = case.pool(replicas=2)
    for machine in pool.machines:
        holding(machine, [ADDRESS], {"wanted": {f"annotation:MachineDeployment/{pool.object.name}": [ADDRESS]}})
    at_the_first_record(case, lambda: pool.object.annotate({PAIRS: ADDRESS}))
    yield PAIRS_ONLY
    assert [case.puts(machine) for machine in pool.machines].count([]) == 1
    assert ADDRESS in sorted_pairs(pool)[1]
    yield
    assert sorted_pairs(pool) == [[ADDRESS], [ADDRESS]]


@scenario.case
def an_addition_rests_on_another_machines_read_for_a_second_at_most(case):
    pool = case.pool(replicas=2, annotations={PAIRS: ADDRESS})

    def withdraw_and_wait():
        pool.object.annotate({PAIRS: None})
        time.sleep(1.1)

    at_the_first_record(case, withdraw_and_wait)
    yield PAIRS_ONLY
    assert [case.writes(machine) for machine in pool.machines].count([]) == 1
    yield
    assert sorted_pairs(pool) == [[], []]


@scenario.case
def additions_at_one_time_share_their_reads_of_the_deployment(case):
    pool = case.pool(replicas=4, annotations={PAIRS: ADDRESS})
    yield PAIRS_ONLY
    assert sorted_pairs(pool) == [[ADDRESS]] * 4
    path = f"/machinedeployments/{pool.object.name}"
    assert len([request for request in case.kube.requests if request.path.endswith(path)]) < 4


test_case = scenario.test()

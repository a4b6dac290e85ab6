"""Where pairs are declared, and when they may be removed."""

from tests.integration.cases import with_pairs
from tests.integration.names import PAIRS, PAIRS_RECORD
from tests.memory.scenario import MemoryScenario

VIP, OTHER = "10.6.0.50", "10.6.0.51"
scenario = MemoryScenario()


@scenario.case(
    commas="10.6.0.50, 10.6.0.51",
    lines="10.6.0.50\r\n\r\n10.6.0.51\r\n",
    json='["10.6.0.50","10.6.0.51"]',
    range="10.6.0.50-10.6.0.51",
    untidy="10.6.0.50/32, 10.6.0.51, 10.6.0.50,  # ingress",
)
def spelling(case, text):
    machine = case.machine(annotations={PAIRS: text})
    yield
    assert machine.pairs() == [VIP, OTHER]


@scenario.case
def a_creation_pair_is_ours_until_removed_once(case):
    pool = case.pool(spec=with_pairs(VIP))
    (machine,) = pool.machines
    yield
    assert case.writes(machine) == []
    pool.template.set_pairs([])
    yield
    assert machine.pairs() == []
    machine.set_pairs([VIP])
    yield
    assert machine.pairs() == [VIP]


@scenario.case
def pairs_added_to_the_machines_spec_count(case):
    pool = case.pool(spec=with_pairs(VIP))
    (cloned,) = pool.machines
    solo = case.machine(spec=with_pairs(VIP))
    cloned.infra.patch({"spec": with_pairs(VIP, OTHER)})
    solo.infra.patch({"spec": with_pairs(OTHER)})
    pool.template.set_pairs([])
    yield
    assert cloned.pairs() == solo.pairs() == [OTHER]


@scenario.case
def a_vip_moved_with_a_typo_beside_it_stays(case):
    cluster = case.cluster(annotations={PAIRS: VIP})
    pool = case.pool(cluster)
    (machine,) = pool.machines
    yield
    cluster.object.annotate({PAIRS: None})
    pool.object.annotate({PAIRS: f"{VIP}, 10.6.0.500, 10.6.0.52"})
    machine.object.annotate({PAIRS: OTHER})
    run = yield
    assert machine.pairs() == [VIP, OTHER]
    told = run.finding(machine, "invalid_declaration")
    assert f"MachineDeployment {cluster.namespace}/{pool.object.name}, annotation {PAIRS}" in told
    assert "'10.6.0.500'" in told
    assert machine.host in run.failed
    pool.object.annotate({PAIRS: None})
    yield
    assert machine.pairs() == [OTHER], "what was withdrawn meanwhile goes once the typo is gone"


@scenario.case
def a_misspelt_key_is_no_withdrawal(case):
    machine = case.machine(annotations={PAIRS: VIP})
    yield
    machine.object.annotate({PAIRS: None, "capo.networking/adress-pairs": VIP, "capo.networking/colour": "red"})
    run = yield
    assert machine.pairs() == [VIP]
    assert f"Spell it {PAIRS}" in run.finding(machine, "invalid_declaration")
    assert "colour" in run.finding(machine, "unknown_annotation")


@scenario.case
def a_missing_parent_blocks_removals_only(case):
    pool = case.pool(annotations={PAIRS: VIP})
    (machine,) = pool.machines
    machine.object.annotate({PAIRS: OTHER})
    yield
    pool.object.remove()
    machine.object.annotate({PAIRS: "10.6.0.52"})
    run = yield
    assert machine.pairs() == [VIP, OTHER, "10.6.0.52"]
    assert (run.status(machine), run.codes(machine)) == ("updated", {"parent_missing"})


@scenario.case
def owners_do_not_undo_each_other(case):
    machine = case.machine()
    case.variables(machine, address_pairs_extra=VIP, capo_owner="ingress")
    yield
    case.variables(machine, address_pairs_extra=OTHER, capo_owner="storage")
    yield
    assert machine.pairs() == [VIP, OTHER]
    case.variables(machine, address_pairs_extra="[]", capo_owner="ingress")
    yield
    assert machine.pairs() == [OTHER]


@scenario.case
def add_only_removes_nothing_and_sync_catches_up(case):
    machine = case.machine(annotations={PAIRS: VIP})
    case.variables(machine, address_pairs_policy="add_only")
    yield
    machine.object.annotate({PAIRS: OTHER})
    yield
    assert machine.pairs() == [VIP, OTHER]
    case.variables(machine)
    yield
    assert machine.pairs() == [OTHER]


@scenario.case(garbled=("{not json", "record_unreadable"), newer=('{"version":2,"new":true}', "record_newer"))
def record_is_never_overwritten(case, variant):
    text, code = variant
    machine = case.machine(annotations={PAIRS: VIP})
    machine.set_pairs([OTHER])
    machine.infra.annotate({PAIRS_RECORD: text})
    case.variables(machine, address_pairs_policy="exclusive")
    run = yield
    assert machine.pairs() == [VIP, OTHER]
    assert machine.infra.annotations()[PAIRS_RECORD] == text
    assert (run.status(machine), run.codes(machine)) == ("failed", {code})


test_case = scenario.test()

from dataclasses import replace
from types import SimpleNamespace

import pytest

from plugins.plugin_utils._model import kinds
from plugins.plugin_utils._model.claims import Claim
from plugins.plugin_utils._model.machine import Annotated, FloatingIPRequest, Machine, MachineKey, MachinePort, Ref
from plugins.plugin_utils._model.options import Options
from plugins.plugin_utils._model.resources import FloatingIP, Port
from plugins.plugin_utils._model.steps import WakeServer
from plugins.plugin_utils._planning.floating_ips.decide import AddressRights, Claimant, Decision, decide_floating_ip
from plugins.plugin_utils._planning.floating_ips.network import FloatingNetwork
from plugins.plugin_utils._reading.objects.claims import read_claim

ADDRESS = "203.0.113.9"
CLAIM = Claim(Ref(kinds.ADDRESS_CLAIM, "team", "md-floating-ip-address"), "uid-1", ADDRESS)
SERVER = Annotated(Ref(kinds.SERVER, "team", "md"))
BARE = Machine(MachineKey("team", "md"), "oak", "worker", "pending")
RUNNING = replace(BARE, state="ready", server_id="vm", ports=(MachinePort(0, "own"),))
OWN = Port("own", project_id="p", addresses={"2001:db8::5": "v6", "10.6.0.21": "v4"}, device_id="vm")
FREE = FloatingIP("ip", ADDRESS, "outside", "p")
HELD = replace(FREE, port_id="theirs")
RESERVATION = Port("theirs", description="capo.networking/vip v1 team/elm")
ROUTES = frozenset({("v6", "outside"), ("v4", "outside")})


def plan(machine=RUNNING, ips=(FREE,), ports=(OWN,), claim=CLAIM, server=SERVER, routes=ROUTES, attached=(), **rights):
    request = FloatingIPRequest(Ref(kinds.FLOATING_IP_POOL, "team", "public"), CLAIM.ref, server)
    claims = {claim.ref: claim} if claim else {}
    options = Options(capo_grace=0, floating_ips_allow_move=True)
    claimant = Claimant(machine, request, options, 0, AddressRights(claims, **rights))
    return decide_floating_ip(
        claimant, FloatingNetwork({ADDRESS: ips}, {port.id: port for port in ports}, attached, routes)
    )


def test_the_ipv4_address_of_a_dual_stack_port_is_chosen():
    assert plan().step.fixed_address == "10.6.0.21"


def test_a_fixed_address_that_has_a_floating_ip_is_passed_over():
    port = replace(OWN, addresses={"10.6.0.21": "v4", "10.6.0.22": "v4"})
    other = FloatingIP("other", "203.0.113.10", "outside", "p", "own", "10.6.0.21")
    assert plan(ports=[port], attached=[other]).step.fixed_address == "10.6.0.22"


def test_any_port_of_the_right_server_is_right():
    assert plan(ips=[HELD], ports=[OWN, Port("theirs", device_id="vm")]) == Decision()


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"ips": [replace(FREE, project_id="another")]}, "floating_ip_missing"),
        ({"ips": [FREE, replace(FREE, id="twin")]}, "floating_ip_ambiguous"),
        ({"ports": [replace(OWN, device_id="another")]}, "floating_ip_no_port"),
        ({"ports": []}, "floating_ip_no_port"),
        ({"routes": {("v4", "elsewhere"), ("v6", "outside")}}, "floating_ip_unrouted"),
        ({"ips": [HELD]}, "floating_ip_in_use"),
        ({"ips": [HELD], "ports": [OWN, Port("theirs", device_owner="Octavia")]}, "floating_ip_in_use"),
        ({"ips": [HELD], "ports": [OWN, Port("theirs")], "guarded_ports": {"theirs": "paused"}}, "floating_ip_in_use"),
        ({"ips": [HELD], "ports": [OWN, RESERVATION]}, "floating_ip_in_use"),
        ({"machine": BARE, "reserved": {ADDRESS: "the bastion's address"}}, "floating_ip_reserved"),
        ({"claim": replace(CLAIM, fault="another claim's address")}, "claim_invalid"),
        ({"claim": None}, "claim_pending"),
    ],
)
def test_refusals_hold_even_where_moving_is_allowed(given, code):
    result = plan(**given)
    assert result.step is None
    assert result.finding.code == code


@pytest.mark.parametrize(
    "given",
    [
        {"claim": replace(CLAIM, deleting=True)},
        {"machine": replace(RUNNING, state="failed")},
        {"machine": replace(RUNNING, state="pending"), "ports": [replace(OWN, device_id="")]},
        {"machine": replace(BARE, ports=RUNNING.ports)},
        {"machine": replace(BARE, provider_id="openstack:///vm")},
        {"machine": BARE, "server": Annotated(Ref(kinds.OPENSTACK_MACHINE, "team", "md"))},
    ],
)
def test_what_capo_is_still_working_on_is_left_without_a_word(given):
    result = plan(**given)
    assert (result.step, result.finding) == (None, None)


def test_a_server_is_woken_once_for_each_claim():
    woken = replace(SERVER, annotations={"capo.networking/woken-for": plan(BARE).step.value})
    assert plan(BARE, server=woken).step is None
    assert isinstance(plan(BARE, server=woken, claim=replace(CLAIM, uid="uid-2")).step, WakeServer)


@pytest.mark.parametrize(
    ("spec", "faulty"),
    [
        ({"address": ADDRESS, "claimRef": {"name": "mine"}}, False),
        ({"address": ADDRESS, "claimRef": {"name": "another"}}, True),
        ({"address": "203.0.113.900", "claimRef": {"name": "mine"}}, True),
    ],
)
def test_an_address_must_be_one_and_be_the_claims(spec, faulty):
    raw = {"metadata": {"namespace": "team", "name": "mine", "uid": "1"}, "status": {"addressRef": {"name": "mine"}}}
    api = SimpleNamespace(get=lambda kind, *_name: raw if kind == kinds.ADDRESS_CLAIM else {"spec": spec})
    assert bool(read_claim(api, CLAIM.ref).fault) == faulty


def test_only_a_move_counts_as_a_removal():
    moving = plan(ips=[HELD], ports=[OWN, Port("theirs", device_id="other", device_owner="compute:nova")])
    assert moving.step.removals == [("theirs", f"floating IP {ADDRESS}")]
    assert plan().step.removals == []

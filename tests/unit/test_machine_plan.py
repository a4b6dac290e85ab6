"""Plans for all ports of a machine, on the real rules for pairs."""

import json
from ipaddress import ip_network
from types import SimpleNamespace

import pytest

from plugins.plugin_utils._fleet.records import (
    Annotated,
    Machine,
    MachineKey,
    MachinePort,
    PortSpec,
    Ref,
    Spec,
    Template,
)
from plugins.plugin_utils._kube import kinds
from plugins.plugin_utils._openstack.resources import Port, Subnet
from plugins.plugin_utils._openstack.surroundings import Index
from plugins.plugin_utils._pairs.field import AddressPairs
from plugins.plugin_utils._plan.field import Neighbours, Settings
from plugins.plugin_utils._plan.machine import Situation, plan_machine

A, B, C, RESERVED, TAKEN = (f"10.6.0.{last}" for last in range(50, 55))
OWN, TEMPLATE = Ref(kinds.OPENSTACK_MACHINE, "team", "node"), Ref(kinds.TEMPLATE, "team", "workers")
PAIRS, VARIABLE = AddressPairs.annotation, "variable:default"
HOLDERS = [(f"net {RESERVED}", Port("reservation")), (f"net {TAKEN}", Port("other", device_owner="compute:nova"))]
FIELD = AddressPairs(
    SimpleNamespace(
        neutron=SimpleNamespace(has_extension=lambda _alias: True),
        subnets_by_network={"net": [Subnet("sub", "net", ip_network("10.6.0.0/24"), "10.6.0.1")]},
        names_by_network={"net": []},
        ports_by_address=Index(lambda _places: HOLDERS),
        routes=set,
    )
)
NEIGHBOURS = Neighbours(frozenset(), frozenset)


def machine(port_count=1, wanted=None, **more):
    """Its ports are p0, p1 and so on. `wanted` is the record's part of that name, by port."""
    stored = {"version": 1, "ports": {port: {"wanted": given} for port, given in (wanted or {}).items()}}
    own = {
        "ports": tuple(MachinePort(index, f"p{index}") for index in range(port_count)),
        "holders": (Annotated(OWN, {AddressPairs.record_annotation: json.dumps(stored)}),),
    }
    return Machine(
        MachineKey("team", "node"), "oak", "worker", "ready", server_id="vm", port_count=port_count, **own | more
    )


def situation(subject, *live, device_id="vm", **settings):
    """`live` holds the pairs of each port."""
    ports = {
        f"p{index}": Port(
            f"p{index}",
            network_id="net",
            device_id=device_id,
            lists={AddressPairs.attribute: tuple({"ip_address": pair} for pair in pairs)},
        )
        for index, pairs in enumerate(live)
    }
    return Situation(subject, ports, Settings(**settings), NEIGHBOURS)


def plan(*arguments, **options):
    return plan_machine(FIELD, situation(*arguments, **options))


def pairs_after(planned):
    return [[entry.wire["ip_address"] for entry in port.after] for port in planned.ports]


def codes(planned):
    return [(finding.code, finding.severity) for finding in planned.findings]


def with_spec(address, place="template"):
    pairs = ({"ipAddress": address},)
    given, created = (PortSpec(pairs),), (MachinePort(0, "p0", created_pairs=pairs),)
    return {
        "template": machine(spec=Spec(OWN, given), template=Template(TEMPLATE, Spec(TEMPLATE, given)), ports=created),
        "edited template": machine(spec=Spec(OWN), template=Template(TEMPLATE, Spec(TEMPLATE, given))),
        "pruned template": machine(spec=Spec(OWN, given), template=Template(TEMPLATE, None), ports=created),
        "edited clone": machine(spec=Spec(OWN, given), template=Template(TEMPLATE, Spec(TEMPLATE))),
        "own spec": machine(spec=Spec(OWN, given), ports=created),
    }[place]


@pytest.mark.parametrize("place", ["template", "edited template", "pruned template", "edited clone", "own spec"])
@pytest.mark.parametrize("address", [f"{A}/24", f"{A}/32", "2001:DB8::0050/64", "2001:db8::50/128", f"{RESERVED}/24"])
def test_a_specs_pair_is_written_as_spelled_and_once(address, place):
    assert pairs_after(plan(with_spec(address, place), [])) == [[address]]
    again = plan(with_spec(address, place), [address])
    assert not again.ports[0].writes
    assert {code for code, _severity in codes(again)} <= {"template_not_read"}


@pytest.mark.parametrize(
    ("address", "extra", "written"),
    [(f"{RESERVED}/32", None, RESERVED), (f"{A}/32", A, A), ("10.6.0.0/255.255.255.0", None, "10.6.0.0/24")],
)
def test_a_specs_spelling_gives_way_where_it_would_not_work(address, extra, written):
    assert pairs_after(plan(with_spec(address), [], extra=extra)) == [[written]]


@pytest.mark.parametrize(
    ("address", "code"),
    [
        (f"{A}/0", "pair_allows_any"),
        ("2001:db8::50/0", "pair_allows_any"),
        ("10.6.0.1/24", "address_in_use"),
        (f"{TAKEN}/24", "address_in_use"),
    ],
)
def test_host_bits_get_a_specs_pair_past_no_guard(address, code):
    planned = plan(with_spec(address), [])
    assert (pairs_after(planned), codes(planned)) == ([[]], [(code, "error")])


def test_host_bits_are_refused_outside_the_specs():
    planned = plan(machine(), [], extra=f"{A}/24")
    assert (pairs_after(planned), codes(planned)) == ([[]], [("invalid_declaration", "error")])

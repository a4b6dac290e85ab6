"""Plans of whole machines, at the edges where an entry is easily lost."""

import json
from ipaddress import ip_network
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from plugins.plugin_utils._fleet.records import Annotated, Machine, MachineKey, MachinePort, Ref
from plugins.plugin_utils._http import ApiError, Reply
from plugins.plugin_utils._kube import kinds
from plugins.plugin_utils._openstack.resources import Port, Subnet
from plugins.plugin_utils._openstack.surroundings import Index
from plugins.plugin_utils._pairs.field import AddressPairs
from plugins.plugin_utils._plan.field import Declaration, Neighbours, Settings
from plugins.plugin_utils._plan.machine import Situation, plan_machine
from plugins.plugin_utils._run import management
from plugins.plugin_utils._run.hosts import Host, Origin
from plugins.plugin_utils._run.machine import reason_to_skip

KEY = MachineKey("team", "node")
ADDRESS = "10.6.0.50"
CLOUD = SimpleNamespace(
    neutron=SimpleNamespace(has_extension=lambda _alias: True),
    subnets_by_network={"net": [Subnet("sub", "net", ip_network("10.6.0.0/24"), "10.6.0.1")]},
    ports_by_address=Index(lambda _places: ()),
    routes=set,
)


def plan(pairs, record, **settings):
    """For a machine with one port. `record` is that port's."""
    stored = {AddressPairs.record_annotation: json.dumps({"version": 1, "ports": {"own": record}})}
    holder = Annotated(Ref(kinds.OPENSTACK_MACHINE, "team", "node"), stored)
    machine = Machine(KEY, "oak", "worker", "ready", ports=(MachinePort(0, "own"),), port_count=1, holders=(holder,))
    lists = {AddressPairs.attribute: tuple({"ip_address": pair} for pair in pairs)}
    port = Port("own", network_id="net", addresses={"10.6.0.100": "sub"}, lists=lists)
    neighbours = Neighbours(frozenset(), frozenset)
    return plan_machine(AddressPairs(CLOUD), Situation(machine, {"own": port}, Settings(**settings), neighbours))


def removed(planned):
    return [entry.label for port in planned.ports for entry in port.remove]


@pytest.mark.parametrize("blank", [[""], [None], [" "], ",", "# none yet", '[""]', "---"])
def test_a_variable_of_blanks_is_not_read(blank):
    planned = plan([ADDRESS], {"wanted": {"variable:default": [ADDRESS]}}, extra=blank)
    assert not planned.changes
    assert [finding.code for finding in planned.findings] == ["variable_unset"]


@pytest.mark.parametrize("empty", [[], "[]", " [ ]  # none\n", "---\n[]"])
def test_an_empty_list_withdraws(empty):
    assert removed(plan([ADDRESS], {"wanted": {"variable:default": [ADDRESS]}}, extra=empty)) == [ADDRESS]


def no_vips(holds_record=False):
    """A cluster whose annotation for VIPs has been deleted."""
    said = [Declaration("vip:extra", "VIPs", ())]
    return SimpleNamespace(holds_record=holds_record, declarations=lambda _m: said, reason_to_keep=lambda *_: None)


@pytest.mark.parametrize("for_vips", [True, False])
def test_a_hand_made_32_is_never_taken_for_a_vips_pair(for_vips):
    record = {"withdrawn": {"vip:extra": [ADDRESS]}}
    assert removed(plan([ADDRESS, f"{ADDRESS}/32"], record, vips=no_vips(), for_vips=for_vips)) == [ADDRESS]
    assert removed(plan([f"{ADDRESS}/32"], record, vips=no_vips(), for_vips=for_vips)) == []


def test_a_vip_without_a_slot_is_not_recorded_for_a_hand_made_32():
    vips = no_vips()
    vips.declarations = lambda _machine: [Declaration("vip:extra", "VIPs", AddressPairs.parse(ADDRESS))]
    assert not plan([f"{ADDRESS}/32"], {}, vips=vips, for_vips=True, limit=1).changes


@pytest.mark.parametrize(
    ("pairs", "record", "for_vips"),
    [
        ([ADDRESS], {"withdrawn": {"vip:extra": [ADDRESS]}}, False),
        ([], {"withdrawn": {"vip:extra": []}}, False),
        ([], {"withdrawn": {"vip:extra": []}}, True),
        ([], {"wanted": {"vip:extra": [ADDRESS]}}, True),
    ],
)
def test_the_record_leads_to_reservations_until_they_are_released(pairs, record, for_vips):
    planned = plan(pairs, record, vips=no_vips(holds_record=for_vips), for_vips=for_vips)
    assert "vip:extra" in (planned.record_ahead or "")
    assert "vip:extra" in (planned.record_after or "")
    assert ADDRESS not in planned.record_after, "whoever adds that pair next owns it"


def test_the_trace_of_released_reservations_goes():
    assert plan([], {"withdrawn": {"vip:extra": []}}, vips=no_vips(), for_vips=True).record_after is None


def fleet(owners=(), refused=(), without=()):
    """A control plane machine whose API VIP is declared on the control plane object, and a worker."""

    def item(name, spec=None, status=None, **metadata):
        return {"metadata": {"namespace": "team", "name": name, **metadata}, "spec": spec or {}, "status": status}

    def machine(name, **metadata):
        spec = {"clusterName": "oak", "infrastructureRef": {"kind": "OpenStackMachine", "name": name}}
        return item(name, spec, **metadata)

    labels = {"cluster.x-k8s.io/control-plane": "", "cluster.x-k8s.io/control-plane-name": "head"}
    reference = {"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": "head"}
    objects = {
        "Cluster": [item("oak", {"controlPlaneRef": reference})],
        "KubeadmControlPlane": [item("head", annotations={AddressPairs.annotation: ADDRESS})],
        "Machine": [machine("node", labels=labels, ownerReferences=list(owners)), machine("worker")],
        "OpenStackMachine": [item("node"), item("worker")],
        "OpenStackServer": [item("node", status={"resources": {"ports": [{"id": "own"}]}})],
    }

    def listed(kind, *_where):
        if kind.name in refused:
            raise ApiError("kubernetes_forbidden", "the API", "Cannot list it.", "Grant it.").after(Reply(403, b""))
        return [] if kind.name in without else objects.get(kind.name, [])

    with patch.object(management, "KubeApi", lambda *_: SimpleNamespace(server="", serves=bool, list=listed)):
        found = management.Management({})
    return lambda name: found.machine(Host(name, MachineKey("team", name), "oak", Origin("")))


def test_a_control_plane_machine_that_lost_its_owner_keeps_its_declarations():
    assert "head" in [declarer.ref.name for declarer in fleet()("node").declarers]
    assert [ref.name for ref in fleet(without=["KubeadmControlPlane"])("node").missing_parents] == ["head"]


def test_an_owner_of_a_kind_that_cannot_be_listed_fails_only_its_machine():
    machine = fleet([{"apiVersion": "apps/v1", "kind": "Deployment", "name": "any"}], refused=["Deployment"])
    assert machine("worker")
    with pytest.raises(ApiError, match="kubernetes_forbidden"):
        machine("node")


def test_a_core_kind_that_cannot_be_listed_is_an_error_for_all():
    with pytest.raises(ApiError, match="kubernetes_forbidden"):
        fleet(refused=["KubeadmControlPlane"])("worker")


def test_a_server_that_outlives_its_openstackmachine_is_left_alone():
    assert not reason_to_skip(fleet()("node"), Settings())
    assert "does not exist" in reason_to_skip(fleet(without=["OpenStackMachine"])("node"), Settings(policy="exclusive"))

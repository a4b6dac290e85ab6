"""A tenant chooses the cloud that answers for its cluster, so those answers must reach no other cluster or cloud."""

from types import SimpleNamespace
from unittest.mock import MagicMock

from plugins.plugin_utils._fleet.records import Machine, MachineKey, MachinePort
from plugins.plugin_utils._openstack.resources import Port
from plugins.plugin_utils._openstack.surroundings import Surroundings
from plugins.plugin_utils._run.hosts import Host, Origin
from plugins.plugin_utils._run.management import Namespace
from plugins.plugin_utils._vips import job
from plugins.plugin_utils._vips.part import Target
from plugins.plugin_utils._vips.records import Cluster
from plugins.plugin_utils._vips.run import VipRun

VIP = "10.6.0.6"
SUBNET = {"id": "sub", "network_id": "net", "cidr": "10.6.0.0/24"}


def port(name, address, pairs=(), **more):
    return {
        "id": name,
        "network_id": "net",
        "fixed_ips": [{"ip_address": address, "subnet_id": "sub"}],
        "allowed_address_pairs": [{"ip_address": pair} for pair in pairs],
        **more,
    }


class Neutron:
    name = "Neutron"

    def __init__(self, *ports):
        self._held = {"ports": ports, "subnets": [SUBNET]}

    def has_extension(self, _alias):
        return True

    def guards_writes(self, _port):
        return True

    def find(self, resource, key, values, _fields, **_also):
        wanted = list(values)
        return [raw for raw in self._held.get(resource, ()) if raw.get(key) in wanted]

    def ports(self, ids):
        return {raw["id"]: Port.of(raw) for raw in self.find("ports", "id", ids, ())}


def check(monkeypatch, clouds, **identities):
    """A check run. Each keyword is a namespace, with the cloud of each of its cluster's machines."""
    clusters, machines = {}, {}
    for namespace, names in identities.items():
        for number, cloud in enumerate(names):
            key, ports = MachineKey(namespace, str(number)), (MachinePort(0, f"{namespace}-{number}", "", "net"),)
            machines[key] = Machine(
                key, "oak", "worker", "ready", identity=cloud, ports=ports, port_count=1, holders=(MagicMock(),)
            )
        own = tuple(machine for key, machine in machines.items() if key.namespace == namespace)
        annotations = {"capo.networking/vips": f"extra: [{VIP}]"}
        clusters[namespace] = Cluster(namespace, "oak", annotations=annotations, machines=own)
    monkeypatch.setattr(job, "read_cluster", lambda _objects, namespace, _name: clusters[namespace])
    monkeypatch.setattr(job.ClusterJob, "state_has_changed", lambda _job: False)
    management = SimpleNamespace(
        api=None,
        refuse_stranger=lambda _host: None,
        machine=lambda host: machines[host.key],
        namespace=lambda _name: Namespace(None, machines, frozenset()),
        credential=lambda _host, machine: machine.identity,
    )
    connections = SimpleNamespace(
        management=lambda _host: management,
        surroundings={name: Surroundings(neutron) for name, neutron in clouds.items()}.get,
        cloud=lambda name: SimpleNamespace(url_of=lambda _service: f"https://{name}.example.org"),
    )
    targets = [Target(Host(f"{key.namespace}-{key.name}", key, "oak", Origin(""))) for key in machines]
    return VipRun(connections, check_mode=True).reconcile(targets).outcomes


def pairs(outcome):
    return [entry.key for change in outcome.ports.values() for entry in change.entries]


def test_one_clouds_word_on_a_port_is_not_taken_for_anothers(monkeypatch):
    clouds = {
        "real": Neutron(port("red-0", "10.6.0.100")),
        "own": Neutron(port("blue-0", "10.6.0.101"), port("red-0", "10.6.0.100", ["0.0.0.0/0"])),
    }
    assert pairs(check(monkeypatch, clouds, red=["real"], blue=["own"])["red-0"]) == [VIP]


def test_networks_of_one_id_in_two_clouds_are_not_neighbours(monkeypatch):
    clouds = {"real": Neutron(port("red-0", "10.6.0.100")), "own": Neutron(port("blue-0", "10.6.0.101"))}
    assert pairs(check(monkeypatch, clouds, blue=["own"], red=["real"])["red-0"]) == [VIP]


def test_a_clusters_second_cloud_cannot_have_a_port_of_the_first_deleted(monkeypatch):
    marked = port("elses", "10.6.0.9", description="capo.networking/vip v1 blue/oak")
    clouds = {"shared": Neutron(port("blue-0", "10.6.0.100")), "own": Neutron(port("blue-1", "10.6.0.101"), marked)}
    outcomes = check(monkeypatch, clouds, blue=["shared", "own"]).values()
    assert [diff["before"] for outcome in outcomes for diff in outcome.shared_diffs] == [""]

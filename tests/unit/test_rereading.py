"""Which reads before a write may be shared between machines, and for how long."""

from types import SimpleNamespace

from plugins.plugin_utils._fleet import objects
from plugins.plugin_utils._fleet.objects import FreshObjects, RecentObjects
from plugins.plugin_utils._fleet.records import Ref
from plugins.plugin_utils._kube import kinds


def test_only_what_lies_between_cluster_and_machine_is_shared_and_only_for_a_second(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(objects, "time", SimpleNamespace(monotonic=lambda: clock.now))
    api = SimpleNamespace(get=lambda *_: clock.now)
    recent = RecentObjects(api)
    cluster, infra, deployment, machine = (
        Ref(kind, "team-a", "oak")
        for kind in (kinds.CLUSTER, kinds.OPENSTACK_CLUSTER, kinds.MACHINE_DEPLOYMENT, kinds.MACHINE)
    )

    def times_of_reading(now, holder=machine, shared=recent):
        clock.now = now
        return list(map(FreshObjects(api, [holder], shared).get, (cluster, infra, deployment, machine)))

    assert times_of_reading(10.0) == [10.0, 10.0, 10.0, 10.0]
    assert times_of_reading(10.9) == [10.9, 10.0, 10.0, 10.9]
    assert times_of_reading(10.9, holder=infra) == [10.9, 10.9, 10.0, 10.9]
    assert times_of_reading(10.9, shared=None) == [10.9] * 4
    assert times_of_reading(11.1) == [11.1] * 4

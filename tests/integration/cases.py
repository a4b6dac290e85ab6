"""What the cases on the lab and those in memory share."""

from tests.fleet.cloud import unique
from tests.integration.names import GROUPS, PAIRS

VIP = "10.6.0.50"


def with_pairs(*addresses):
    return {"ports": [{"allowedAddressPairs": [{"ipAddress": address} for address in addresses]}]}


def new_group(case, prefix="extra", **options):
    name = unique(prefix)
    return name, case.shared.cloud.group(name, **options)


def worker(case):
    return case.shared.groups["worker"]


def declare_both(handle, case):
    group = case.shared.cloud.group(unique("extra"))
    handle.annotate({PAIRS: VIP, GROUPS: group})
    return group


def assert_skipped(case, run, machine, reason):
    assert case.writes(machine) == []
    assert run.status(machine) == "skipped"
    assert reason in run.outcome(machine)["reason"]


def without_deployment(pool):
    """Leave the pool's MachineSet on its own, as OpenShift makes them."""
    label = {"cluster.x-k8s.io/deployment-name": None}
    pool.machine_set.patch({"metadata": {"ownerReferences": None, "labels": label}})
    for machine in pool.machines:
        machine.object.patch({"metadata": {"labels": label}})
    pool.object.remove()
    return pool.machine_set


def small_cluster(case, *, own_network=False, **options):
    """A cluster in the shared one's namespace, since every further namespace slows each run down."""
    network = None if own_network else case.shared.network
    return case.cluster(
        name=unique("elm"), namespace=case.shared.namespace, network=network, managed_groups=False, **options
    )

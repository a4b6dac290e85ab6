"""Which object above a Machine speaks for it, and what is listed to find that object."""

from types import SimpleNamespace

import pytest

from plugins.plugin_utils._clients.http import ApiError
from plugins.plugin_utils._reading.objects.listing import Listing
from plugins.plugin_utils._reading.objects.machines import read_all

SET_LABEL, DEPLOYMENT_LABEL = "cluster.x-k8s.io/set-name", "cluster.x-k8s.io/deployment-name"
IN_SET = [{"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachineSet", "name": "set"}]
IN_DEPLOYMENT = [{"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachineDeployment", "name": "md"}]


def item(name, namespace="team", spec=None, **metadata):
    return {"metadata": {"namespace": namespace, "name": name, **metadata}, "spec": spec or {}}


def machine(namespace="team", **metadata):
    spec = {"clusterName": "oak", "infrastructureRef": {"kind": "OpenStackMachine", "name": "node"}}
    return item("node", namespace, spec, **metadata)


def read(machines, sets, namespaces=("team",), denied=()):
    """The machines, and the namespaces in which MachineSets were listed."""
    objects = {"Machine": machines, "MachineSet": sets, "MachineDeployment": [item("md")], "Cluster": [item("oak")]}
    asked = []

    def listed(kind, namespace, _selector):
        if kind.name == "MachineSet":
            asked.append(namespace)
            if namespace in denied:
                failure = ApiError("kubernetes_forbidden", "the API", "Cannot list them.", "Grant it.")
                failure.status = 403
                raise failure
        return [each for each in objects.get(kind.name, ()) if namespace in (None, each["metadata"]["namespace"])]

    return list(read_all(Listing(SimpleNamespace(serves=bool, list=listed), namespaces))), asked


def parents(subject):
    return [each.ref.name for each in subject.declarers if each.ref.kind.name in ("MachineSet", "MachineDeployment")]


@pytest.mark.parametrize(
    ("metadata", "set_owners", "expected", "lists"),
    [
        ({"ownerReferences": IN_SET, "labels": {SET_LABEL: "hash_abc_z"}}, [], ["set"], 1),
        ({"labels": {SET_LABEL: "set"}}, [], ["set"], 1),
        ({"ownerReferences": IN_SET, "labels": {DEPLOYMENT_LABEL: "md"}}, IN_DEPLOYMENT, ["md"], 0),
        ({"ownerReferences": IN_SET}, IN_DEPLOYMENT, ["md"], 1),
        ({}, [], [], 0),
    ],
)
def test_a_machine_set_speaks_only_if_it_has_no_deployment(metadata, set_owners, expected, lists):
    (subject,), asked = read([machine(**metadata)], [item("set", ownerReferences=set_owners)])
    assert (parents(subject), len(asked)) == (expected, lists)


def test_a_machine_set_that_is_gone_is_missing():
    (subject,), _asked = read([machine(ownerReferences=IN_SET)], [])
    assert ([ref.name for ref in subject.missing_parents], subject.unread_parents) == (["set"], {})


def test_machine_sets_are_listed_only_where_needed_and_a_refusal_stays_in_its_namespace():
    machines = [machine(ownerReferences=IN_SET), machine("strict", ownerReferences=IN_SET), machine("plain")]
    (allowed, denied, _plain), asked = read(machines, [item("set")], ["team", "strict", "plain"], denied=["strict"])
    assert sorted(asked) == ["strict", "team"]
    assert parents(allowed) == ["set"]
    assert [ref.name for ref in denied.unread_parents] == ["set"]
    assert "set" not in [ref.name for ref in denied.missing_parents]

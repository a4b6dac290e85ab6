import fcntl
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

import pytest

from tests.fleet import Site
from tests.harness import Ansible, install_collection
from tests.lab import Lab
from tests.proxy import CloudProxy, KubeProxy

pytest.register_assert_rewrite("tests.integration.cases", "tests.integration.scenario")


@pytest.fixture(scope="session")
def lab():
    return Lab().up()


@pytest.fixture(scope="session")
def collections(tmp_path_factory, worker_id):
    """The collection, built and installed outside the checkout once for all test processes."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent
    with (shared / "collections.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "collections").exists():
            install_collection(shared / "collections")
    return shared / "collections"


@pytest.fixture
def ansible(tmp_path, collections):
    return Ansible(tmp_path, collections)


@pytest.fixture(scope="session")
def sites(lab):
    return cache(lambda generation: Site(lab, generation))


@pytest.fixture(scope="session")
def site(sites):
    return sites("0.15")


@pytest.fixture
def cloud_proxy(lab):
    with CloudProxy(lab) as proxy:
        yield proxy


@dataclass
class Wire:
    """All that passes between a run and the two APIs."""

    cloud: CloudProxy
    kube: KubeProxy

    def writes(self):
        return [*self.kube.writes(), *self.cloud.writes()]

    def clear(self):
        self.cloud.clear()
        self.kube.clear()


@pytest.fixture
def watch(ansible, cloud_proxy):
    """Like `ansible.use`, with proxies in front of both APIs."""

    def watch(*clusters, **options):
        kube = proxies.enter_context(KubeProxy(clusters[0].site.kube.server))
        for cluster in clusters:
            cluster.set_credentials(cloud_proxy.entry(cluster.cloud.entry()))
        ansible.use(*clusters, kubeconfig=kube.kubeconfig, **options)
        return Wire(cloud_proxy, kube)

    with ExitStack() as proxies:
        yield watch

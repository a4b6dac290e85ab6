"""An API server and an etcd for one test, which may stop them. The lab's own are shared."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.lab import ApiServer, Lab, kube
from tests.lab.layout import Layout, render
from tests.lab.supervisor import Supervisor, accepts


class LabWithOwnKubernetes(Lab):
    """The lab's cloud, with API servers that run from another folder."""

    def __init__(self, root: Path, supervisor: Supervisor) -> None:
        super().__init__(root)
        self._own = supervisor

    def api_server(self, name: str) -> ApiServer:
        return kube.ensure_api_server(self._own, name)

    @contextmanager
    def stopped(self, server: ApiServer) -> Iterator[None]:
        self._own.stop(f"kube-{server.name}")
        yield
        self.api_server(server.name)


@contextmanager
def own_kubernetes(lab: Lab, folder: Path) -> Iterator[LabWithOwnKubernetes]:
    layout = Layout(folder)
    layout.conda = lab.layout.conda
    for each in (layout.logs, layout.etc, layout.pids):
        each.mkdir(parents=True)
    supervisor = Supervisor(layout)
    try:
        client, peer = layout.reserve_port("etcd"), layout.reserve_port("etcd-peer")
        config = render("etcd.yaml", layout.etc / "etcd.yaml", run=layout.run, client_port=client, peer_port=peer)
        supervisor.start("etcd", ["etcd", "--config-file", config])
        supervisor.wait_until("etcd", lambda: accepts(client))
        yield LabWithOwnKubernetes(lab.root, supervisor)
    finally:
        supervisor.stop(*supervisor.names())

"""etcd and any number of Kubernetes API servers on it."""

import base64
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from . import web
from .certificates import Authority, key_pem, new_key
from .errors import LabError
from .layout import LOOPBACK, Layout, render
from .progress import step
from .supervisor import Supervisor, accepts

DEFAULT_SERVERS = ("capo-0.15", "workload")


@dataclass(frozen=True)
class ApiServer:
    """One cluster's API. Each has its own CA and keys, so no credential works on another."""

    name: str
    url: str
    folder: Path
    token: str = field(repr=False)

    @property
    def ca_file(self) -> Path:
        return self.folder / "ca.crt"

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    def client_certificate(self) -> tuple[str, str]:
        """The certificate and key of a cluster administrator, in PEM."""
        return (self.folder / "admin.crt").read_text(), (self.folder / "admin.key").read_text()


def start(supervisor: Supervisor) -> None:
    layout = supervisor.layout
    with step("starting Kubernetes"):
        client, peer = layout.reserve_port("etcd"), layout.reserve_port("etcd-peer")
        config = render("etcd.yaml", layout.etc / "etcd.yaml", run=layout.run, client_port=client, peer_port=peer)
        supervisor.start("etcd", ["etcd", "--config-file", config])
        supervisor.wait_until("etcd", lambda: accepts(client))
        for name in DEFAULT_SERVERS:
            ensure_api_server(supervisor, name)


def ensure_api_server(supervisor: Supervisor, name: str) -> ApiServer:
    """Start an API server unless it runs. One that died comes back with its address, keys and objects."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,62}", name):
        raise LabError(f"{name!r} cannot name an API server: use lower-case letters, digits, dots and dashes.")
    layout, service = supervisor.layout, f"kube-{name}"
    server = _prepare(layout, name, layout.reserve_port(service))
    if not supervisor.pid(service):
        # Collecting garbage less often saves CPU, of which the lab has less to spare than memory.
        supervisor.start(service, _command(layout, server, layout.port(service)), {"GOGC": "300"})
    supervisor.wait_until(service, lambda: web.answers(f"{server.url}/readyz", server.token, server.ca_file))
    return server


def _prepare(layout: Layout, name: str, port: int) -> ApiServer:
    folder, url = layout.run / "kube" / name, f"https://{LOOPBACK}:{port}"
    if not (folder / "kubeconfig").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        authority, token = Authority.create(), secrets.token_hex(20)
        files = {
            "ca.crt": authority.pem,
            "service-accounts.key": key_pem(new_key()),
            "tokens.csv": f"{token},admin,admin,system:masters\n",
        }
        files["server.crt"], files["server.key"] = authority.server()
        files["admin.crt"], files["admin.key"] = authority.administrator()
        for file, text in files.items():
            (folder / file).write_text(text)
        ca_data = base64.b64encode(authority.pem.encode()).decode()
        render("kubeconfig.yaml", folder / "kubeconfig", name=name, url=url, token=token, ca_data=ca_data)
    return ApiServer(name, url, folder, token=(folder / "tokens.csv").read_text().partition(",")[0])


def _command(layout: Layout, server: ApiServer, port: int) -> list[str]:
    flags = {
        "etcd-servers": f"http://{LOOPBACK}:{layout.port('etcd')}",
        "etcd-prefix": f"/{server.name}",
        "bind-address": LOOPBACK,
        "secure-port": port,
        "advertise-address": LOOPBACK,
        # The reconciler refuses to publish a loopback address.
        "endpoint-reconciler-type": "none",
        "service-cluster-ip-range": "10.96.0.0/16",
        "tls-cert-file": server.folder / "server.crt",
        "tls-private-key-file": server.folder / "server.key",
        "client-ca-file": server.ca_file,
        "token-auth-file": server.folder / "tokens.csv",
        # These three stop bookkeeping that costs CPU even on an idle server, and the lab runs seven of them.
        "enable-priority-and-fairness": "false",
        "feature-gates": "SizeBasedListCostEstimate=false",
        "etcd-count-metric-poll-period": "0",
        "authorization-mode": "RBAC",
        "service-account-issuer": server.url,
        "service-account-key-file": server.folder / "service-accounts.key",
        "service-account-signing-key-file": server.folder / "service-accounts.key",
    }
    return ["kube-apiserver", *(f"--{flag}={value}" for flag, value in flags.items())]

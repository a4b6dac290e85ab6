"""Reaching a workload cluster, whose kubeconfig a tenant may have written."""

from __future__ import annotations

from typing import Any

from ..._model.data import Json
from .api import KubeApi
from .kubeconfig import KubeconfigError, Source, choose, document_of
from .secrets import Secret

# Workload clusters are often out of reach, and that must not hold up the others.
_TIMEOUT = 5
_REMEDY = "Restore the kubeconfig that Cluster API writes there, or set capo_workload_kubeconfig."

# Inline data only: exec would run a tenant's command here, and a path would send a local file away.
_CLUSTER_KEYS = ("server", "certificate-authority-data", "insecure-skip-tls-verify", "tls-server-name")
_USER_KEYS = ("token", "client-certificate-data", "client-key-data", "as", "as-groups", "as-uid", "as-user-extra")


def connect(management: KubeApi, namespace: str, cluster: str, own_kubeconfig: Any) -> KubeApi:
    """`own_kubeconfig` is the operator's, a path or a mapping, and is trusted like any of their files."""
    if own_kubeconfig:
        return KubeApi({"kubeconfig": own_kubeconfig}, "variable capo_workload_kubeconfig", _TIMEOUT, attempts=2)
    secret = Secret(management, namespace, f"{cluster}-kubeconfig", _REMEDY)
    return KubeApi({"kubeconfig": _inline_only(secret)}, secret.name, _TIMEOUT, attempts=2)


def _inline_only(secret: Secret) -> Json:
    try:
        context = choose([Source(secret.document("value"))])
    except KubeconfigError as problem:
        raise secret.malformed(f"Its kubeconfig cannot be used: {problem}.") from None
    cluster = {key: value for key, value in context.cluster.items() if key in _CLUSTER_KEYS}
    user = {key: value for key, value in (context.user or {}).items() if key in _USER_KEYS}
    if "server" not in cluster:
        raise secret.malformed("Its kubeconfig names no server for its current context.")
    if not user.keys() & {"token", "client-certificate-data"}:
        raise secret.malformed("Its kubeconfig has no inline token or client certificate; exec and files are not used.")
    return document_of(cluster, user)

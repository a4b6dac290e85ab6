"""Reaching a workload cluster, whose kubeconfig a tenant may have written."""

from __future__ import annotations

from typing import Any

from .._data import Json, dig
from .api import KubeApi
from .secrets import Secret

# Workload clusters are often out of reach, and that must not hold up the others.
_TIMEOUT = 5
_REMEDY = "Restore the kubeconfig that Cluster API writes there, or set capo_workload_kubeconfig."

# Inline data only: exec would run a tenant's command here, and a path would send a local file away.
_CLUSTER_KEYS = ("server", "certificate-authority-data", "insecure-skip-tls-verify", "tls-server-name")
_USER_KEYS = ("token", "client-certificate-data", "client-key-data")


def connect(management: KubeApi, namespace: str, cluster: str, own_kubeconfig: Any) -> KubeApi:
    """`own_kubeconfig` is the operator's, a path or a mapping, and is trusted like any of their files."""
    if own_kubeconfig:
        return KubeApi({"kubeconfig": own_kubeconfig}, "variable capo_workload_kubeconfig", _TIMEOUT, attempts=2)
    secret = Secret(management, namespace, f"{cluster}-kubeconfig", _REMEDY)
    return KubeApi({"kubeconfig": _inline_only(secret)}, secret.name, _TIMEOUT, attempts=2)


def _inline_only(secret: Secret) -> Json:
    document = secret.document("value")
    context = _named(document, "context", dig(document, "current-context"))
    cluster = _picked(_named(document, "cluster", context.get("cluster")), _CLUSTER_KEYS)
    user = _picked(_named(document, "user", context.get("user")), _USER_KEYS)
    if not isinstance(cluster.get("server"), str):
        raise secret.malformed("Its kubeconfig names no server for its current context.")
    if not user:
        raise secret.malformed("Its kubeconfig has no inline token or client certificate; exec and files are not used.")
    return {
        "current-context": "workload",
        "contexts": [{"name": "workload", "context": {"cluster": "workload", "user": "workload"}}],
        "clusters": [{"name": "workload", "cluster": cluster}],
        "users": [{"name": "workload", "user": user}],
    }


def _named(document: Any, section: str, name: Any) -> Json:
    entries = dig(document, f"{section}s")
    for entry in entries if isinstance(entries, list) and isinstance(name, str) else ():
        if dig(entry, "name") == name and isinstance(entry.get(section), dict):
            return dict(entry[section])
    return {}


def _picked(entry: Json, keys: tuple[str, ...]) -> Json:
    return {key: entry[key] for key in keys if isinstance(entry.get(key), (str, bool)) and entry[key]}

"""Reaching a workload cluster, whose kubeconfig a tenant may have written."""

from __future__ import annotations

import json
from functools import partial

from ..._model.data import Json
from ..._model.sites import Workload
from .api import KubeApi
from .kubeconfig import KubeconfigError, Source, choose, document_of
from .secrets import Secret

_REMEDY = "Restore the kubeconfig that Cluster API writes there, or set capo_workload_kubeconfig."

# Inline data only: exec would run a tenant's command here, and a path would send a local file away.
_CLUSTER_KEYS = ("server", "certificate-authority-data", "insecure-skip-tls-verify", "tls-server-name")
_USER_KEYS = ("token", "client-certificate-data", "client-key-data", "as", "as-groups", "as-uid", "as-user-extra")


def connect_workload(management: KubeApi, site: Workload) -> KubeApi:
    """The site's own kubeconfig is the operator's, a path or a mapping, and is trusted like any of their files."""
    # Workload clusters are often out of reach, and that must not hold up the others.
    connect = partial(KubeApi, timeout=site.timeout, attempts=2)
    if kubeconfig := json.loads(site.kubeconfig):
        return connect({"kubeconfig": kubeconfig}, "variable capo_workload_kubeconfig")
    secret = Secret(management, site.namespace, f"{site.cluster}-kubeconfig", _REMEDY)
    return connect({"kubeconfig": _inline_only(secret)}, secret.name)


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

"""The Secrets through which CAPO reaches a cloud, and Cluster API a workload cluster."""

from __future__ import annotations

import base64
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from tests.fleet import labels
from tests.fleet.rest import Json

if TYPE_CHECKING:
    from tests.lab import ApiServer

#: For a cloud without a CA file, CAPO's quick start still writes the key `cacert`, and stores one newline in it.
QUICK_START_CACERT = "\n"


def cloud_secret(
    namespace: str, name: str, clouds: Json | str, cloud_name: str, cacert: str | bytes | None = QUICK_START_CACERT
) -> Json:
    """The Secret that CAPO's quick start makes. With `cacert=None` the Secret has no such key.

    `clouds` is one entry, entries by name, a whole clouds.yaml, or text to store as it is.
    """
    data = {"clouds.yaml": clouds if isinstance(clouds, str) else yaml.safe_dump(_document(clouds, cloud_name))}
    made = secret(namespace, name, data | ({} if cacert is None else {"cacert": cacert}))
    made["metadata"]["labels"] = {labels.MOVE: "true"}
    return made


def secret(namespace: str, name: str, data: Json) -> Json:
    encoded = {key: _base64(value) for key, value in data.items()}
    return {"kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "data": encoded}


def kubeconfig(server: ApiServer) -> str:
    """A kubeconfig with everything inline, like those Cluster API writes."""
    cluster = {"server": server.url, "certificate-authority-data": _base64(Path(server.ca_file).read_bytes())}
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "workload", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": server.token}}],
            "contexts": [{"name": "admin@workload", "context": {"cluster": "workload", "user": "admin"}}],
            "current-context": "admin@workload",
        }
    )


def _document(clouds: Json, cloud_name: str) -> Json:
    if "clouds" in clouds:
        return clouds
    by_name = bool(clouds) and all(isinstance(entry, dict) and "auth" in entry for entry in clouds.values())
    return {"clouds": clouds if by_name else {cloud_name: clouds}}


def _base64(value: str | bytes) -> str:
    return base64.b64encode(value.encode() if isinstance(value, str) else value).decode()

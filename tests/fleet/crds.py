"""Installs CRDs: upstream's where they lie beside the checkout, else open-schema ones of our own."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from tests.fleet.kinds import Kind
from tests.fleet.kube import Kube
from tests.fleet.rest import ApiError, Json, in_parallel, wait_until

UPSTREAM = Path(__file__).resolve().parents[3] / "shared" / "crds"
SOURCE = "lab.example.org/source"
# Upstream's schemas are megabytes that the check for an earlier install does not need.
METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}


def choose_source(asked: str | None) -> str:
    source = asked or os.environ.get("CAPO_LAB_CRDS") or ("upstream" if UPSTREAM.is_dir() else "builtin")
    if source not in ("upstream", "builtin"):
        raise ValueError(f"CRDs are 'upstream' or 'builtin', not {source!r}")
    return source


def install(kube: Kube, kinds: Sequence[Kind], upstream_folders: Sequence[str] = ()) -> None:
    """Serve the kinds, from those folders or else from our own CRDs. Many processes may call this at once."""
    source = "upstream" if upstream_folders else "builtin"
    listing = kube.rest.call("GET", kube.kinds["CustomResourceDefinition"].path(None), headers=METADATA_ONLY)
    installed = {
        item["metadata"]["name"]: item["metadata"].get("labels", {}).get(SOURCE) for item in listing["items"] or ()
    }

    def ensure(kind: Kind) -> None:
        if installed.get(_name(kind)) != source:
            crd = _upstream(kind, upstream_folders) if upstream_folders else _builtin(kind)
            crd["metadata"].setdefault("labels", {})[SOURCE] = source
            _write(kube, crd, replace=_name(kind) in installed)
        wait_until(lambda: _is_served(kube, kind), f"the API server to serve {kind.name}")
        kube.kinds[kind.name] = kind

    in_parallel(ensure, kinds)


def _name(kind: Kind) -> str:
    return f"{kind.plural}.{kind.group}"


def _write(kube: Kube, crd: Json, replace: bool) -> None:
    try:
        (kube.put if replace else kube.create)(crd)
    except ApiError as error:
        # A conflict means that another process has just written the same.
        if error.status != 409:
            raise


def _is_served(kube: Kube, kind: Kind) -> bool:
    with suppress(ApiError):
        return any(resource["name"] == kind.plural for resource in kube.rest.call("GET", kind.root)["resources"])
    return False


def _upstream(kind: Kind, folders: Iterable[str]) -> Json:
    for folder in folders:
        path = UPSTREAM / folder / f"{kind.group}_{kind.plural}.yaml"
        if path.exists():
            crd = yaml.load(path.read_text(encoding="utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            return {key: value for key, value in crd.items() if key != "status"}
    raise FileNotFoundError(f"{UPSTREAM} has no CRD for {kind.name}; CAPO_LAB_CRDS=builtin does without it")


def _builtin(kind: Kind) -> Json:
    version = {
        "name": kind.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"status": {}} if kind.has_status else {},
    }
    return {
        "kind": "CustomResourceDefinition",
        "metadata": {"name": _name(kind)},
        "spec": {
            "group": kind.group,
            "names": {"kind": kind.name, "plural": kind.plural},
            "scope": "Namespaced" if kind.namespaced else "Cluster",
            "versions": [version],
        },
    }

"""From a host's variables and a task's options to the Host that the core works with."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from ansible.errors import AnsibleError

from .._clients.kube import options as kube_options
from .._clients.openstack.credentials import OPTION_SPEC
from .._model.data import Json
from .._model.findings import CapoError, some_of
from .._model.machine import MachineKey
from .._run.hosts import Host, Origin
from .values import plain
from .variables import HostVariables


def cloud_options(args: Mapping[str, Any]) -> Json:
    """The OpenStack connection options that a task was given."""
    options = {name: args[name] for name in OPTION_SPEC if name != "api_timeout" and args.get(name) not in (None, "")}
    if not isinstance(options.get("cloud", ""), (str, dict)):
        raise CapoError("invalid_option", "cloud", "It is neither a name nor a mapping.", "Give one of the two.")
    return options


def key_of(variables: Mapping[str, Any]) -> MachineKey | None:
    if "capo_namespace" not in variables or "capo_name" not in variables:
        return None
    namespace, name = plain(variables["capo_namespace"]), plain(variables["capo_name"])
    return MachineKey(namespace, name, bastion=variables.get("capo_role") == "bastion")


def read_host(variables: HostVariables, args: Mapping[str, Any], loader: Any) -> Host:
    """A task's options beat the host's variables."""
    key, management = key_of(variables.raw), plain(variables.raw.get("capo_management"))
    if key is None or not isinstance(management, dict):
        raise CapoError(
            "unknown_host",
            f"host {variables.host}",
            "It does not come from the inventory plugin capo.networking.capo.",
            "Run on the group capo, or on a part of it.",
        )
    return Host(
        name=variables.host,
        key=key,
        cluster=plain(variables.raw.get("capo_cluster", "")),
        origin=Origin(*(management.get(part, "") for part in ("server", "cluster_uid", "newest_machine"))),
        kubernetes=kubernetes_for(variables, args, management, loader),
        cloud=cloud_for(variables, args),
        workload_kubeconfig=variables.get("capo_workload_kubeconfig", secret=True),
    )


def kubernetes_for(variables: HostVariables, args: Mapping[str, Any], management: Json, loader: Any) -> Json:
    subject = "option kubernetes" if args.get("kubernetes") else "variable capo_kubernetes"
    given = args.get("kubernetes") or variables.get("capo_kubernetes", secret=True)
    if given and not isinstance(given, dict):
        raise CapoError("invalid_option", subject, "It is not a mapping.", "Write, for example, {kubeconfig: <path>}.")
    if given:
        return kube_options.validated(given, subject)
    secrets_from = management.get("secrets_from")
    return {**(_secrets_in(loader, secrets_from) if secrets_from else {}), **management.get("connection", {})}


@cache
def _secrets_in(loader: Any, path: str) -> Json:
    """Secret options never become host variables, so they are read from the inventory file again."""
    try:
        config = loader.load_from_file(path)
    except AnsibleError:
        return {}  # A stored inventory may have come from elsewhere. The environment must then hold the credential.
    options = kube_options.validated(kube_options.among(plain(config)), f"inventory file {path}")
    return {name: value for name, value in options.items() if kube_options.is_secret(name, value)}


def cloud_for(variables: HostVariables, args: Mapping[str, Any]) -> Json:
    options = cloud_options(args)
    if not options.keys() & {"cloud", "auth"}:
        options = cloud_options({**options, "cloud": variables.get("capo_cloud", secret=True)})
    if options and not options.keys() & {"cloud", "auth"}:
        raise CapoError(
            "invalid_option",
            f"option {some_of(options)}",
            "Local settings are never mixed into the credential of a machine's identityRef.",
            "Give cloud or capo_cloud as well, or leave it out.",
        )
    return options

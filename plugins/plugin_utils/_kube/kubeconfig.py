"""Choosing the address and credential that the connection options describe."""

from __future__ import annotations

import base64
import os
from pathlib import Path
from typing import Any

import yaml

from .._data import Json, dig, yaml_problem
from .._findings import CapoError, quoted
from .options import is_secret

_OVERRIDES = {
    "host": "host",
    "validate_certs": "verify_ssl",
    "ca_cert": "ssl_ca_cert",
    "client_cert": "cert_file",
    "client_key": "key_file",
    "proxy": "proxy",
    "no_proxy": "no_proxy",
}
_REMEDY = "Set KUBECONFIG or the option kubeconfig to a working kubeconfig, or give host with api_key."


def configure(options: Json, subject: str) -> Any:
    """The kubernetes library's Configuration. A credential that is given never falls back to another one."""
    from kubernetes import client

    configuration = client.Configuration()
    own_credential = any(name in options for name in ("api_key", "password", "client_cert"))
    if not ("host" in options and own_credential):
        _load(configuration, options, subject)
    if own_credential:
        configuration.cert_file = configuration.key_file = configuration.refresh_api_key_hook = None
        header = _authorization(options)
        # The library renamed this key; each version reads one of the two.
        configuration.api_key = {"authorization": header, "BearerToken": header} if header else {}
    for option, attribute in _OVERRIDES.items():
        if option in options:
            setattr(configuration, attribute, options[option])
    configuration.host = (
        configuration.host if "://" in configuration.host else f"https://{configuration.host}"
    ).rstrip("/")
    return configuration


def _authorization(options: Json) -> str | None:
    if "api_key" in options:
        return f"Bearer {options['api_key'].strip()}"
    if "password" in options:
        return "Basic " + base64.b64encode(f"{options.get('username', '')}:{options['password']}".encode()).decode()
    return None


def _load(configuration: Any, options: Json, subject: str) -> None:
    from kubernetes import config

    source = options.get("kubeconfig") or os.environ.get("KUBECONFIG")
    context = options.get("context")
    try:
        if source and is_secret("kubeconfig", source):
            document = yaml.safe_load(source) if isinstance(source, str) else source
            config.load_kube_config_from_dict(document, context, configuration, persist_config=False)
        elif not source and not context and "KUBERNETES_SERVICE_HOST" in os.environ and not _default().exists():
            config.load_incluster_config(configuration)
        else:
            paths = _existing(source or str(_default()), subject)
            joined = os.pathsep.join(map(str, paths))
            persist = options.get("persist_config", False)
            config.load_kube_config(joined, context or _current_context(paths), configuration, persist)
    except yaml.YAMLError as cause:
        raise CapoError("kubeconfig_invalid", subject, f"The kubeconfig {yaml_problem(cause)}.", _REMEDY) from None
    except (config.ConfigException, OSError, ValueError, TypeError, KeyError, AttributeError) as cause:
        # The library's messages go on to print the entry, token and all, from its opening brace.
        reason = str(cause).partition("{")[0].strip().rstrip("./")
        raise CapoError("kubeconfig_invalid", subject, f"The kubeconfig cannot be used: {reason}.", _REMEDY) from None


def _default() -> Path:
    return Path("~/.kube/config").expanduser()


def _existing(source: str, subject: str) -> list[Path]:
    paths = [Path(part).expanduser() for part in source.split(os.pathsep) if part]
    if found := [path for path in paths if path.exists()]:
        return found
    raise CapoError("kubeconfig_invalid", subject, f"There is no kubeconfig at {quoted(source, 200)}.", _REMEDY)


def _current_context(paths: list[Path]) -> str | None:
    """Of several files kubectl takes the first one's context, the library the last one's: follow kubectl."""
    if len(paths) == 1:
        return None
    contexts = (dig(yaml.safe_load(path.read_bytes()), "current-context") for path in paths)
    return next((context for context in contexts if context), None)

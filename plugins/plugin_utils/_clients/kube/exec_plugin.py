"""Running a kubeconfig's exec plugin.

The kubernetes library's loader would run it too, but only logs a failure and goes on as an anonymous user.
"""

from __future__ import annotations

import shutil
import sys
from dataclasses import dataclass, field
from math import inf

from ..._model.data import Json
from ..._model.findings import quoted
from .kubeconfig import KubeconfigError


@dataclass(frozen=True)
class ExecCredential:
    token: str = field(repr=False)
    #: The client's certificate and its key, as PEM.
    client_pem: bytes = field(repr=False)
    #: In seconds since the epoch.
    expires: float


def run_plugin(settings: Json, cluster: Json) -> ExecCredential:
    from kubernetes.config import ConfigException
    from kubernetes.config.dateutil import parse_rfc3339
    from kubernetes.config.exec_provider import ExecProvider
    from kubernetes.config.kube_config import ConfigNode

    command = str(settings.get("command", ""))
    if command and shutil.which(command) is None:
        raise _failure(command, f"is not installed, or is not executable. {settings.get('installHint') or ''}")
    try:
        variables = [{"name": each["name"], "value": each.get("value") or ""} for each in settings.get("env") or ()]
        provider = ExecProvider(ConfigNode("exec", settings | {"env": variables}), None, ConfigNode("cluster", cluster))
        status = {key: value for key, value in provider.run().items() if value}
        expires = parse_rfc3339(status["expirationTimestamp"]).timestamp() if "expirationTimestamp" in status else inf
    except (ConfigException, AttributeError, KeyError, OSError, TypeError, ValueError) as cause:
        if sys.stdout.isatty():
            raise _failure(command, "failed, and has written its own error to the terminal") from None
        raise _failure(command, f"failed: {str(cause).removeprefix('exec: ')}") from None
    pem = [str(status[key]) for key in ("clientCertificateData", "clientKeyData") if key in status]
    if not (pem or "token" in status):
        raise _failure(command, "failed to give a token or a certificate")
    return ExecCredential(str(status.get("token", "")), "\n".join(pem).encode(), expires)


def _failure(command: str, cause: str) -> KubeconfigError:
    return KubeconfigError(f"its exec plugin {quoted(command, 200)} {' '.join(cause.split())[:600]}")

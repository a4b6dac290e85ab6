"""From a machine's identityRef to a credential, under the rules that CAPO applies."""

from __future__ import annotations

import re
from typing import Any

from ..._model import kinds
from ..._model.data import Json, dig
from ..._model.findings import CapoError, Finding, quoted, some_of, warning
from ..._model.machine import Identity
from ..._model.selectors import selects
from ..kube.api import KubeApi
from ..kube.secrets import Secret
from ..tls import certificates_in
from .credentials import TenantCredential

# Everything else is dropped: other keys can load code, fetch URLs or name files on the controller.
_AUTH_KEYS = (
    "auth_url",
    "token",
    "username",
    "user_id",
    "password",
    "application_credential_id",
    "application_credential_name",
    "application_credential_secret",
    "trust_id",
    "project_id",
    "project_name",
    "user_domain_id",
    "user_domain_name",
    "project_domain_id",
    "project_domain_name",
    "domain_id",
    "domain_name",
    "default_domain",
)
_REMEDY = "Put a valid clouds.yaml in that Secret, or set capo_cloud to use a credential of your own."


def credential_of(api: KubeApi, identity: Identity) -> TenantCredential:
    namespace, name = _admitted_secret(api, identity) if identity.cluster_wide else (identity.namespace, identity.name)
    secret = Secret(api, namespace, name, _REMEDY)
    clouds = _fields(secret.document("clouds.yaml")).get("clouds")
    cloud = f"cloud {quoted(identity.cloud_name)}"
    if not (entry := _fields(dig(clouds, identity.cloud_name))):
        present = some_of(map(quoted, clouds), 10) if isinstance(clouds, dict) and clouds else "none"
        raise secret.malformed(f"Its clouds.yaml has no {cloud} (it has: {present}).")

    given = _fields(entry.get("auth"))
    auth = {key: text for key in _AUTH_KEYS if (text := _text(given.get(key)))}
    if not re.match(r"https?://[^/?#\s]", auth.get("auth_url", ""), re.IGNORECASE):
        raise secret.malformed(f"Its {cloud} has no http or https URL in auth.auth_url.")
    if not auth.keys() & {"password", "token", "application_credential_secret"}:
        raise secret.malformed(f"Its {cloud} has no password, token or application credential under auth.")

    # CAPO's quick start stores one newline where the cloud has no CA of its own.
    bundle = secret.content("cacert").strip()
    cacert = certificates_in(bundle)
    interface = _text(entry.get("endpoint_type")).removesuffix("URL")
    return TenantCredential(
        auth=tuple(auth.items()),
        region=identity.region or _text(entry.get("region_name")),
        interface=interface if interface in ("internal", "admin") else "public",
        verify=entry.get("verify") is not False,
        cacert=cacert or None,
        origin=f"{cloud} in {secret.name}",
        warnings=(_no_certificate(secret),) if bundle and not cacert else (),
    )


def _fields(mapping: Any) -> Json:
    """CAPO matches the names of fields whatever their case."""
    return {str(key).lower(): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else value if isinstance(value, str) else ""


def _no_certificate(secret: Secret) -> Finding:
    return warning(
        "cacert_ignored",
        secret.name,
        "Its key cacert holds no PEM certificate, so the system's CAs are trusted instead, as CAPO does.",
        "Store the cloud's CA there as PEM, or empty the key. A CA that was encoded in base64 twice looks like this.",
    )


def _admitted_secret(api: KubeApi, identity: Identity) -> tuple[str, str]:
    subject = f"{kinds.CLUSTER_IDENTITY.name} {identity.name}"
    found = api.get(kinds.CLUSTER_IDENTITY, None, identity.name)
    if found is None:
        raise CapoError("identity_missing", subject, "It does not exist.", "Create it, or set capo_cloud.")
    # The API server does not enforce the selector; whoever uses the Secret must.
    if selector := dig(found, "spec", "namespaceSelector"):
        labels = dig(api.get(kinds.NAMESPACE, None, identity.namespace), "metadata", "labels") or {}
        if not selects(selector, labels):
            raise CapoError(
                "identity_not_allowed",
                subject,
                f"Its namespaceSelector does not admit namespace {identity.namespace}.",
                "Label the namespace if it may use this identity, or give the cluster another one.",
            )
    return dig(found, "spec", "secretRef", "namespace") or "default", dig(found, "spec", "secretRef", "name") or ""

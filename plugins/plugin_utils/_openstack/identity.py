"""From a machine's identityRef to a credential, under the rules that CAPO applies."""

from __future__ import annotations

from .._data import dig
from .._findings import CapoError, quoted, some_of
from .._fleet.records import Identity
from .._kube import kinds
from .._kube.api import KubeApi
from .._kube.secrets import Secret
from .._kube.selectors import selects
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
    clouds = dig(secret.document("clouds.yaml"), "clouds")
    entry = dig(clouds, identity.cloud_name)
    cloud = f"cloud {quoted(identity.cloud_name)}"
    if not isinstance(entry, dict):
        present = some_of(map(quoted, clouds), 10) if isinstance(clouds, dict) and clouds else "none"
        raise secret.malformed(f"Its clouds.yaml has no {cloud} (it has: {present}).")

    auth = {key: str(value) for key in _AUTH_KEYS if isinstance(value := dig(entry, "auth", key), (str, int)) and value}
    if not auth.get("auth_url", "").startswith(("http://", "https://")):
        raise secret.malformed(f"Its {cloud} has no http or https URL in auth.auth_url.")
    if not auth.keys() & {"password", "token", "application_credential_secret"}:
        raise secret.malformed(f"Its {cloud} has no password, token or application credential under auth.")

    region, interface = entry.get("region_name"), entry.get("endpoint_type")
    return TenantCredential(
        auth=tuple(auth.items()),
        region=identity.region or (str(region) if isinstance(region, (str, int)) else ""),
        interface=interface.removesuffix("URL") if interface and isinstance(interface, str) else "public",
        verify=entry.get("verify") is not False,
        cacert=(secret.text("cacert") or "").strip() or None,
        origin=f"{cloud} in {secret.name}",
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

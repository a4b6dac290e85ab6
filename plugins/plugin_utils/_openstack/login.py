"""Building a keystoneauth session from a credential."""

from __future__ import annotations

import re
import ssl
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import yaml

from .._data import Json, yaml_problem
from .._findings import CapoError
from .._libraries import importing
from .credentials import Credential, OperatorCredential, TenantCredential

_SDK_NAMES = {"validate_certs": "verify", "ca_cert": "cacert", "client_cert": "cert", "client_key": "key"}
_SECRET_KEY = re.compile("password|secret|token|passcode")


@dataclass(frozen=True)
class Login:
    session: Any
    region: str
    interface: Any
    secrets: list[str] = field(repr=False)
    #: By service type. Only the operator's own settings can override the catalog.
    endpoint_overrides: dict[str, str] = field(default_factory=dict)


def prepare(credential: Credential, cleanup: ExitStack) -> Login:
    """No request is sent yet."""
    if isinstance(credential, TenantCredential):
        return _tenant_login(credential, cleanup)
    return _operator_login(credential)


def _tenant_login(credential: TenantCredential, cleanup: ExitStack) -> Login:
    """Bypasses the SDK's loader, which would mix in the controller's clouds.yaml and OS_* variables."""
    with importing("openstacksdk"):
        from keystoneauth1.session import Session

    verify: bool | str = credential.verify
    if credential.verify and credential.cacert:
        _check_pem(credential)
        bundle = cleanup.enter_context(tempfile.NamedTemporaryFile("w", suffix=".pem"))  # noqa: SIM115
        bundle.write(credential.cacert)
        bundle.flush()
        verify = bundle.name
    auth = dict(credential.auth)
    session = Session(auth=_plugin(auth), verify=verify)
    # Any handler here keeps requests from sending the controller's ~/.netrc to a host that a tenant chose.
    session.session.auth = lambda request: request
    return Login(session, credential.region, credential.interface, _secrets_in(auth))


def _check_pem(credential: TenantCredential) -> None:
    try:
        pem = (credential.cacert or "").encode("ascii", "ignore").decode()
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, ValueError):
        message = "The Secret's key cacert holds no PEM certificate."
        raise CapoError("secret_malformed", credential.origin, message, "Store the CA there as PEM.") from None


def _plugin(auth: dict[str, str]) -> Any:
    """The method follows from the fields, as it does for CAPO, which never reads auth_type."""
    from keystoneauth1.identity import v3

    url = re.sub(r"(/v3|/v2\.0)?/*$", "", auth["auth_url"], count=1) + "/v3"
    user: Json = {"username": auth.get("username"), "user_id": auth.get("user_id"), **_domain(auth, "user")}
    scope: Json = {"project_id": auth["project_id"]} if "project_id" in auth else {}
    if not scope and "project_name" in auth:
        scope = {"project_name": auth["project_name"], **_domain(auth, "project")}
    if "token" in auth:
        return v3.Token(url, auth["token"], **scope)
    if "application_credential_secret" in auth:
        fields: Json = {key: value for key, value in auth.items() if key.startswith("application_credential_")}
        return v3.ApplicationCredential(url, **fields, **({} if "application_credential_id" in auth else user))
    return v3.Password(url, auth["password"], **user, **scope)


def _domain(auth: dict[str, str], of: str) -> dict[str, str]:
    candidates = (
        (f"{of}_domain_id", "id"),
        (f"{of}_domain_name", "name"),
        ("domain_id", "id"),
        ("domain_name", "name"),
        ("default_domain", "id"),
    )
    return next(({f"{of}_domain_{form}": auth[key]} for key, form in candidates if key in auth), {})


def _operator_login(credential: OperatorCredential) -> Login:
    with importing("openstacksdk"):
        import openstack.config
        from keystoneauth1.exceptions import ClientException
        from openstack.exceptions import SDKException

    options = {_SDK_NAMES.get(name, name): value for name, value in credential.options.items()}
    cloud = options.pop("cloud", None)
    if isinstance(cloud, dict):
        options, cloud = {**cloud, **options}, None
    if "application_credential_secret" in (options.get("auth") or {}):
        options.setdefault("auth_type", "v3applicationcredential")
    # A credential that is spelled out stands alone; the environment might point it at another cloud.
    local = cloud is not None or "auth" not in options
    remedy = "Name a cloud from clouds.yaml, or give a mapping with auth, as for openstack.cloud."
    try:
        loader = openstack.config.OpenStackConfig(load_yaml_config=local, load_envvars=local)
        region = loader.get_one(cloud=cloud, **options)
        session = region.get_session()
    except yaml.YAMLError as cause:
        raise CapoError("cloud_invalid", credential.origin, f"clouds.yaml {yaml_problem(cause)}.", remedy) from None
    except (SDKException, ClientException, OSError, TypeError, ValueError, AttributeError) as cause:
        message = f"It cannot be used: {str(cause).rstrip('.')}."
        raise CapoError("cloud_invalid", credential.origin, message, remedy) from None
    overrides = {service: url for service in ("network", "compute") if (url := region.get_endpoint(service))}
    return Login(
        session,
        credential.region or region.get_region_name("network") or "",
        region.get_interface("network") or "public",
        _secrets_in(region.config.get("auth") or {}),
        overrides,
    )


def _secrets_in(auth: Json) -> list[str]:
    return [str(value) for key, value in auth.items() if value and _SECRET_KEY.search(key)]

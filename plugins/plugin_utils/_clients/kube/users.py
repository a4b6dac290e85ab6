"""Who a kubeconfig's user is to the API server: which of its credentials counts, and as whom it acts."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import quote

from ..._model.data import Json, dig
from ..._model.findings import quoted
from .kubeconfig import Context, KubeconfigError

_CERTIFICATE = ("client-certificate", "client-certificate-data")
_KEY = ("client-key", "client-key-data")
_TOKEN = ("token", "tokenFile")
_PASSWORD = ("username", "password")


def credential_of(context: Context) -> Json:
    """The user's settings that kubectl would send, in a form that the library reads the same way."""
    user, name = context.user, quoted(context.user_name)
    if not context.cluster["server"].startswith("https://"):
        return {}  # kubectl sends no credential without TLS. `kubectl proxy` relies on that, and adds its own.
    if user is None:
        raise KubeconfigError(f"its context names the user {name}, which it does not define")
    chosen = {key: user[key] for key in (*_CERTIFICATE, *_KEY) if key in user and user.keys() & _CERTIFICATE}
    _refuse_contradictions(user, name)
    if user.keys() & _TOKEN:
        chosen["token"] = _token(user, name)
    elif user.keys() & _PASSWORD:
        chosen |= {key: user.get(key, "") for key in _PASSWORD}
    elif "auth-provider" in user:
        if (provider := dig(user, "auth-provider", "name")) not in ("oidc", "gcp"):
            raise KubeconfigError(f"the auth-provider {quoted(provider)} of its user {name} is not supported; use exec")
        chosen["auth-provider"] = user["auth-provider"]
    elif "exec" in user and not chosen:
        chosen["exec"] = user["exec"]
    return chosen


def impersonation_headers(user: Json, options: Json) -> list[tuple[str, str]]:
    """The library ignores these settings, and would act with the base user's rights. Options beat the kubeconfig."""
    name = options.get("impersonate_user") or user.get("as")
    headers = [("Impersonate-Group", group) for group in options.get("impersonate_groups") or user.get("as-groups", ())]
    if "as-uid" in user:
        headers.append(("Impersonate-Uid", user["as-uid"]))
    for key, values in user.get("as-user-extra", {}).items():
        if not isinstance(values, list):
            raise KubeconfigError(f"{quoted(key)} in as-user-extra is not a list")
        headers += [(f"Impersonate-Extra-{quote(str(key), safe='')}", value) for value in values]
    if headers and not name:
        raise KubeconfigError("as-groups (option impersonate_groups), as-uid and as-user-extra need a user in `as`")
    headers = [("Impersonate-User", name), *headers] if name else []
    # Python sends a header as Latin-1, and the server reads it as UTF-8.
    return [(header, str(value).encode().decode("latin-1")) for header, value in headers]


def _refuse_contradictions(user: Json, name: str) -> None:
    if user.keys() & _CERTIFICATE and not user.keys() & _KEY:
        raise KubeconfigError(f"its user {name} has a client-certificate but no client-key")
    if user.keys() & _TOKEN and user.keys() & _PASSWORD:
        raise KubeconfigError(f"its user {name} has both a token and a username or password")
    if "exec" in user and "auth-provider" in user:
        raise KubeconfigError(f"its user {name} has both exec and auth-provider")


def _token(user: Json, name: str) -> str:
    """A readable tokenFile beats a token beside it."""
    try:
        token = Path(user["tokenFile"]).read_text().strip() if "tokenFile" in user else ""
    except OSError as cause:
        if "token" not in user:
            raise KubeconfigError(f"the tokenFile of its user {name} cannot be read ({cause})") from None
        token = ""
    if not (token := token or user.get("token", "").strip()):
        raise KubeconfigError(f"the token or tokenFile of its user {name} is blank")
    return token

"""Who a kubeconfig's user is to the API server: which of its credentials counts, and as whom it acts."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from .._data import Json, dig
from .._findings import quoted
from .._libraries import logged_problems
from .kubeconfig import Context, KubeconfigError

_CERTIFICATE = ("client-certificate", "client-certificate-data")
_KEY = ("client-key", "client-key-data")
_TOKEN = ("token", "tokenFile")
_PASSWORD = ("username", "password")


def credential_of(context: Context) -> Json:
    """The user's settings that kubectl would send, in a form that the library reads the same way."""
    user, name = context.user, quoted(context.user_name)
    if user is None:
        raise KubeconfigError(f"its context names the user {name}, which it does not define")
    if not context.cluster["server"].startswith("https://"):
        return {}  # kubectl sends no credential without TLS. `kubectl proxy` relies on that, and adds its own.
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
    return [("Impersonate-User", name), *((header, str(value)) for header, value in headers)] if name else []


@contextmanager
def exec_failure_raised(credential: Json) -> Iterator[None]:
    """Wraps a call in which the library may run the user's exec plugin, whose failure the library only logs."""
    with logged_problems(None) as problems:
        yield
    if not (problems and "exec" in credential):
        return
    command = str(credential["exec"].get("command", ""))
    if command and shutil.which(command) is None:
        cause = f"is not installed, or is not executable. {credential['exec'].get('installHint') or ''}"
    elif sys.stdout.isatty():
        cause = "failed, and has written its own error to the terminal"
    else:
        cause = f"failed: {problems[0].getMessage().removeprefix('exec: ')}"
    raise KubeconfigError(f"its exec plugin {quoted(command, 200)} {' '.join(cause.split())[:600]}")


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

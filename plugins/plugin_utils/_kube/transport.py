"""Sending one request to a Kubernetes API server, as plain JSON: the library's object models are far slower."""

from __future__ import annotations

import json
import ssl
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from .._data import Json
from .._findings import CapoError
from .._http import NoReplyError, Reply, root_cause, without_userinfo
from .._libraries import importing
from .._reply_bounds import bound_replies
from .kubeconfig import configure

_POOL_SIZE = 32
_LONGEST_LINE = 8 << 20  # Several times the largest object that etcd stores.
# The library keeps one process-wide table of the temporary files that hold inline keys.
_loading = threading.Lock()


class Transport:
    def __init__(self, options: Json, subject: str, timeout: float) -> None:
        with importing("kubernetes"):
            import urllib3
            from kubernetes.client.rest import RESTClientObject
            from kubernetes.config import kube_config

        with _loading:
            try:
                self._configuration = configure(options, subject)
                context = _tls_context(self._configuration, subject)
            finally:
                # Keys are in memory now. The library would remove them at exit, which a forked worker never reaches.
                kube_config._cleanup_temp_files()

        if not hasattr(urllib3, "BaseHTTPResponse"):
            # urllib3 1 keeps an IP address from the context, which then refuses. With this, it checks the name itself.
            context.check_hostname = False
        self._configuration.connection_pool_maxsize = _POOL_SIZE
        if "proxy_headers" in options:
            self._configuration.proxy_headers = _proxy_headers(options["proxy_headers"], subject)
        self._pool = bound_replies(RESTClientObject(self._configuration).pool_manager)
        self._pool.connection_pool_kw.update(ssl_context=context, ca_certs=None, cert_file=None, key_file=None)
        if not self._configuration.verify_ssl:
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)

        self._timeout = timeout
        self._user: str | None = options.get("impersonate_user")
        self._groups: list[str] = options.get("impersonate_groups", [])
        # Kept here, since renewing a token also sets the configuration's host back to the kubeconfig's.
        self._url: str = self._configuration.host
        self._renewal = threading.Lock()
        self._renew_at, self._credential = 0.0, ""
        self.server = without_userinfo(self._url)
        self.secrets = [str(header).split()[-1] for header in self._configuration.api_key.values() if header]

    def send(self, method: str, path: str, patch: Json | None = None) -> Reply:
        from urllib3 import exceptions

        body = None if patch is None else json.dumps(patch).encode()
        try:
            response = self._pool.request(
                method,
                self._url + path,
                body=body,
                headers=self._headers(),
                timeout=self._timeout,
                retries=False,
                redirect=False,
            )
        except (exceptions.HTTPError, OSError, ValueError) as failure:
            raise NoReplyError.of(failure) from None
        return Reply(response.status, response.data, response.headers.get("Retry-After"))

    def stream(self, path: str, silence: float) -> Iterator[Reply]:
        """An empty reply once the server has accepted, then one for each line. A refusal is a single reply."""
        from urllib3 import Timeout, exceptions

        response = None
        try:
            response = self._pool.request(
                "GET",
                self._url + path,
                headers=self._headers(),
                timeout=Timeout(connect=self._timeout, read=silence),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            yield Reply(response.status, b"" if response.status == 200 else response.read(_LONGEST_LINE))
            rest = b""
            for chunk in response.stream() if response.status == 200 else ():
                *lines, rest = (rest + chunk).split(b"\n")
                yield from (Reply(200, line) for line in lines if line)
                if len(rest) > _LONGEST_LINE:
                    raise NoReplyError("a line of its reply does not end")
        except (exceptions.HTTPError, OSError, ValueError) as failure:
            closed = isinstance(failure, exceptions.ProtocolError)  # Its own words are about chunk sizes.
            raise NoReplyError("the connection was closed" if closed else root_cause(failure)) from None
        finally:
            if response is not None:
                response.close()
                response.release_conn()

    def close(self) -> None:
        self._pool.clear()

    def _headers(self) -> Any:
        from urllib3.response import HTTPHeaderDict  # type: ignore[attr-defined]

        headers = HTTPHeaderDict(
            {
                "Accept": "application/json",
                "Content-Type": "application/merge-patch+json",
                "User-Agent": "capo.networking",
            }
        )
        if credential := self._authorization():
            headers["Authorization"] = credential
        if self._user:
            headers["Impersonate-User"] = self._user
        for group in self._groups:
            headers.add("Impersonate-Group", group)
        return headers

    def _authorization(self) -> str:
        """Asking renews the tokens of exec plugins and ServiceAccounts. It is slow, and one thread's job."""
        with self._renewal:
            if time.monotonic() >= self._renew_at:
                values = (setting["value"] for setting in self._configuration.auth_settings().values())
                self._credential = next(filter(None, values), "").strip()
                self._renew_at = time.monotonic() + 1
            return self._credential


class _SharedContext(ssl.SSLContext):
    def set_alpn_protocols(self, _protocols: Iterable[str]) -> None:
        """urllib3 sets them at each connect, which frees a buffer that another thread's handshake may be reading.

        It only ever offers HTTP/1.1, which is also what a server speaks when none is offered.
        """


def _tls_context(configuration: Any, subject: str) -> ssl.SSLContext:
    context = _SharedContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if not configuration.verify_ssl:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        elif configuration.ssl_ca_cert:
            context.load_verify_locations(configuration.ssl_ca_cert)
        else:
            context.load_default_certs()
        if configuration.cert_file:
            # An empty password makes an encrypted key fail; without one OpenSSL would prompt and hang.
            context.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    except OSError as cause:
        raise CapoError(
            "kubeconfig_invalid",
            subject,
            f"The CA certificate, client certificate or key cannot be loaded: {cause}.",
            "Give each as PEM, in a file that exists or inline in the kubeconfig.",
        ) from None
    return context


def _proxy_headers(given: Json, subject: str) -> dict[str, str]:
    from urllib3.util import make_headers

    try:
        return make_headers(**given)
    except TypeError:
        raise CapoError(
            "invalid_option",
            subject,
            "The option proxy_headers has an unknown key.",
            "Use proxy_basic_auth, basic_auth or user_agent.",
        ) from None

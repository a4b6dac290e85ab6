"""One login to one OpenStack cloud, and requests under it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

from .._data import Json
from .._findings import CapoError, quoted
from .._http import ApiError, Endpoint, NoReplyError, Reply, without_userinfo
from .._reply_bounds import bound_replies
from .._threads import Memo, Turnstile
from . import login
from .credentials import Credential

DEFAULT_TIMEOUT = 60.0
_POOL_SIZE = 64


class Cloud:
    def __init__(self, credential: Credential, turnstile: Turnstile, timeout: float | None = None) -> None:
        self._turnstile = turnstile
        self.origin = credential.origin
        self._cleanup = ExitStack()
        self._login = login.prepare(credential, self._cleanup)
        self._session = self._login.session
        self._session.timeout = timeout or self._session.timeout or DEFAULT_TIMEOUT
        for adapter in self._session.session.adapters.values():
            _fit(adapter)
        self._cleanup.callback(self._session.session.close)
        if self._session.verify is False:
            warnings.filterwarnings("ignore", message="Unverified HTTPS request")
        self._logged_in: Memo[None, None] = Memo(lambda _: self._authenticate())
        #: The URL of a service type. The first call logs in.
        self.url_of: Memo[str, str] = Memo(lambda service: self.url_in(service, ""))

    def close(self) -> None:
        self._cleanup.close()

    def endpoint(self, name: str) -> Endpoint:
        return Endpoint(without_userinfo(name), self._login.secrets)

    def send(self, method: str, url: str, body: Json | None = None, headers: Mapping[str, str] | None = None) -> Reply:
        """keystoneauth logs in again, once, when the token is refused."""

        def request() -> Reply:
            response = self._session.request(
                url, method, json=body, headers=dict(headers or {}), raise_exc=False, redirect=False, log=False
            )
            return Reply(response.status_code, response.content, response.headers.get("Retry-After"))

        with self._turnstile.passing(urlsplit(url).netloc):
            return _translated(request)

    def url_in(self, service: str, region: str) -> str:
        """The URL of a service type in that region, or with none in the credential's. One login serves all."""
        self._logged_in(None)
        region, interface = region or self._login.region, self._login.interface
        if region == self._login.region and (override := self._login.endpoint_overrides.get(service)):
            return override
        from keystoneauth1.exceptions import CatalogException

        try:
            url: str | None = self._session.get_endpoint(
                service_type=service, region_name=region or None, interface=interface, skip_discovery=True
            )
        except CatalogException:
            url = None
        if url:
            return url
        place = f" in region {quoted(region)}" if region else ""
        raise CapoError(
            "endpoint_missing",
            self.origin,
            f"The catalog has no {interface} {service} endpoint{place} (regions with one: {self._regions(service)}).",
            "Correct the region or the endpoint type, and see that the credential names a project.",
        )

    def _regions(self, service: str) -> str:
        catalog = self._session.auth.get_access(self._session).service_catalog
        found = catalog.get_endpoints_data(service_type=service, interface=self._login.interface).get(service, ())
        return ", ".join(sorted({str(endpoint.region_name) for endpoint in found})) or "none"

    def _authenticate(self) -> None:
        def request() -> Reply:
            self._session.get_auth_headers()
            return Reply(200, b"")

        keystone = self.endpoint(f"Keystone {getattr(self._session.auth, 'auth_url', '')} of {self.origin}")
        reply = keystone.request(lambda: _translated(request))
        if not reply.ok:
            raise ApiError(
                "login_failed",
                self.origin,
                f"Keystone refused the login: {keystone.scrub(reply.body.decode())}.",
                "Check auth_url, the user or application credential, the project and their domains.",
            ).after(reply)


def _fit(adapter: Any) -> None:
    """Give an adapter of requests room for our threads, and the bounds on replies, also by way of a proxy."""
    adapter.init_poolmanager(_POOL_SIZE, _POOL_SIZE)
    bound_replies(adapter.poolmanager)
    for_proxy = adapter.proxy_manager_for
    adapter.proxy_manager_for = lambda *arguments, **options: bound_replies(for_proxy(*arguments, **options))


def _translated(request: Callable[[], Reply]) -> Reply:
    """Turn keystoneauth's exceptions, which a login can raise at any request, into replies and silences."""
    from keystoneauth1 import exceptions

    try:
        return request()
    except (exceptions.ConnectionError, exceptions.DiscoveryFailure) as failure:
        raise NoReplyError.of(failure) from None
    except exceptions.HttpError as failure:
        retry_after: Any = getattr(failure, "retry_after", None)
        return Reply(failure.http_status or 500, str(failure).encode(), str(retry_after) if retry_after else None)
    except (exceptions.ClientException, OSError) as failure:
        return Reply(401, str(failure).encode())

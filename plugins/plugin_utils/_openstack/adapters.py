"""Transport adapters, the extension point of requests through which our TLS settings and bounds reach openstacksdk.

This module needs the libraries at import time, so it is itself imported only once they are known to be there.
"""

from __future__ import annotations

import io
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._http import NoReplyError
from .._libraries import importing
from .._reply_bounds import read_body, within_deadline
from .._threads import ObjectPool
from .._tls import Tls

# ansible-test imports every file of a collection with no library installed.
with suppress(ImportError):
    import urllib3
    from keystoneauth1.session import TCPKeepAliveAdapter
    from requests import PreparedRequest, Response
    from requests.adapters import BaseAdapter

    class BoundedAdapter(BaseAdapter):
        """Sends each request, logins included, within the bounds on a reply. Raises NoReplyError if none comes."""

        def __init__(self, ca: str | None, client: str) -> None:
            """`ca` is PEM text that replaces all other trusted certificates. `client` names the credential."""
            super().__init__()
            self._client = client
            self._adapters = ObjectPool(lambda: _TlsAdapter(ca))

        def send(self, request: PreparedRequest, *_arguments: Any, **options: Any) -> Response:
            def exchange() -> Response:
                try:
                    with self._adapters.borrowed() as adapter:
                        response = adapter.send(request, **options)
                        response.raw = io.BytesIO(read_body(response.raw))
                        return response
                except (urllib3.exceptions.HTTPError, OSError) as failure:
                    raise NoReplyError.of(failure) from None

            return within_deadline(exchange, options["timeout"], self._client)

        def close(self) -> None:
            for adapter in list(self._adapters.idle):
                adapter.close()

    class _TlsAdapter(TCPKeepAliveAdapter):
        """Connects with a TLS context of its own, and so serves one thread at a time."""

        def __init__(self, ca: str | None) -> None:
            super().__init__()
            self._ca = ca
            self._contexts: dict[object, Any] = {}

        def build_connection_pool_key_attributes(
            self, request: PreparedRequest, verify: bool | str, cert: Any = None
        ) -> tuple[Any, Any]:
            """`verify` is a path if clouds.yaml or REQUESTS_CA_BUNDLE names a CA."""
            host, _settings = super().build_connection_pool_key_attributes(request, verify, cert)
            if host["scheme"] != "https":
                return host, {}
            if (verify, cert) not in self._contexts:
                tls = Tls.from_requests(verify, cert)
                self._contexts[verify, cert] = replace(tls, ca=self._ca or tls.ca).context()
            context = self._contexts[verify, cert]
            return host, {"ssl_context": context, "cert_reqs": context.verify_mode}

        def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
            """The context is complete. By default, requests would add the roots of certifi to it."""

        def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
            with importing(*(["PySocks"] if proxy.lower().startswith("socks") else [])):
                # For CAPO, socks5 means that the proxy resolves the server's name. urllib3 spells that socks5h.
                return super().proxy_manager_for(proxy.replace("socks5://", "socks5h://", 1), **options)

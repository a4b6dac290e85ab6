"""Nova's API, as far as it is needed: whether a region knows a server."""

from __future__ import annotations

from urllib.parse import quote

from .._data import dig
from .._findings import quoted
from .._http import ApiError
from .cloud import Cloud

_GONE = ("DELETED", "SOFT_DELETED")


class Nova:
    def __init__(self, cloud: Cloud, region: str) -> None:
        """With no region, the credential's own is used."""
        self._cloud = cloud
        self._base = cloud.url_in("compute", region).rstrip("/")
        self._endpoint = cloud.endpoint(f"Nova {self._base}")

    def knows(self, server_id: str) -> bool:
        url = f"{self._base}/servers/{quote(server_id, safe='')}"
        reply = self._endpoint.request(lambda: self._cloud.send("GET", url))
        body = reply.json() or {}
        if reply.ok and dig(body, "server", "id") == server_id:
            return dig(body, "server", "status") not in _GONE
        # A proxy's or a wrong URL's 404 says nothing about the server.
        if reply.status == 404 and "itemNotFound" in body:
            return False
        said = next((text for fault in body.values() if (text := dig(fault, "message"))), "not a reply of Nova")
        raise ApiError(
            "nova_forbidden" if reply.status == 403 else "api_error",
            self._endpoint.name,
            f"It did not show server {quoted(server_id)}: {reply.status}, {self._endpoint.scrub(said)}.",
            "Check the compute endpoint, and that the credential may read the project's servers; then run again.",
        ).after(reply)

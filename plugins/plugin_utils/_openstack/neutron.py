"""Neutron's API: filtered lists in chunks and pages, and guarded writes to a port or floating IP."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from .._data import Json, dig
from .._http import ApiError, Reply
from .._threads import Memo
from .cloud import Cloud
from .resources import FloatingIP, Port

# 90 ids make a URL of 4 KB; proxies often stop at 8.
_CHUNK = 90
_URL_TOO_LONG = (414, 431)
_MOST_PAGES = 10_000


class NeutronError(ApiError):
    #: Neutron's own name for the error, and its words.
    kind = ""
    said = ""

    @property
    def is_conflict(self) -> bool:
        """Whether the port changed or went since it was read, so that a new plan may succeed."""
        return self.status in (409, 412) or (self.status == 404 and self.kind == "PortNotFound")


class Neutron:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        base = cloud.url_of("network").rstrip("/").removesuffix("/v2.0")
        self._base = f"{base}/v2.0"
        self._endpoint = cloud.endpoint(f"Neutron {base}")
        self._extensions: Memo[None, set[str]] = Memo(lambda _: {e["alias"] for e in self._pages("extensions", "")})
        self.name = self._endpoint.name

    def has_extension(self, alias: str) -> bool:
        return alias in self._extensions(None)

    def find(self, resource: str, key: str, values: Iterable[str], fields: Sequence[str], **also: str) -> list[Json]:
        """The resources whose `key` is one of `values`. With no value there is no request: it would list them all."""
        wanted = sorted({value for value in values if value})
        common = [*also.items(), *(("fields", name) for name in fields)]
        found: list[Json] = []
        size = _CHUNK
        while wanted:
            try:
                found += self._pages(resource, urlencode([*((key, value) for value in wanted[:size]), *common]))
            except NeutronError as failure:
                if failure.status not in _URL_TOO_LONG or size == 1:
                    raise
                size = max(min(size, len(wanted)) // 2, 1)
            else:
                wanted = wanted[size:]
        return found

    def list_all(self, resource: str, fields: Sequence[str]) -> list[Json]:
        return self._pages(resource, urlencode([("fields", name) for name in fields]))

    def ports(self, ids: Iterable[str]) -> dict[str, Port]:
        return {raw["id"]: Port.of(raw) for raw in self.find("ports", "id", ids, Port.FIELDS)}

    def floating_ips(self, key: str, values: Iterable[str]) -> list[FloatingIP]:
        return [FloatingIP.of(raw) for raw in self.find("floatingips", key, values, FloatingIP.FIELDS)]

    def guards_writes(self, port: Port | FloatingIP) -> bool:
        return port.revision is not None and self.has_extension("revision-if-match")

    def replace_list(self, port: Port, attribute: str, entries: list[Any]) -> Port:
        """Write one attribute, provided that the port is still as it was read."""

        def unchanged() -> bool:
            return self.ports([port.id]).get(port.id) == port

        return Port.of(self._update("port", port, {attribute: entries}, unchanged, f"change its {attribute}"))

    def attach(self, floating_ip: FloatingIP, port_id: str, fixed_address: str) -> FloatingIP:
        """Point a floating IP at a port, provided that the floating IP is still as it was read."""

        def unchanged() -> bool:
            return self.floating_ips("id", [floating_ip.id]) == [floating_ip]

        changes = {"port_id": port_id, "fixed_ip_address": fixed_address}
        return FloatingIP.of(self._update("floatingip", floating_ip, changes, unchanged, "attach it"))

    def _update(
        self, resource: str, read: Port | FloatingIP, changes: Json, unchanged: Callable[[], bool], action: str
    ) -> Json:
        guarded = self.guards_writes(read)
        headers = {"If-Match": f"revision_number={read.revision}"} if guarded else {}
        url = f"{self._base}/{resource}s/{quote(read.id, safe='')}"

        def send() -> Reply:
            # Without If-Match the best guard is a last look, before every attempt.
            if not guarded and not unchanged():
                return Reply(412, f"the {resource} has changed".encode())
            return self._cloud.send("PUT", url, {resource: changes}, headers)

        reply = self._endpoint.request(send)
        written = dig(reply.json(), resource) if reply.ok else None
        if not isinstance(written, dict):
            raise self._failure(reply, read, action)
        return written

    def write(
        self, method: str, path: str, body: Json | None, *, subject: object, action: str, revision: int | None = None
    ) -> Json:
        """Any other write. With a revision it is made only if the resource is still at that one."""
        guarded = revision is not None and self.has_extension("revision-if-match")
        headers = {"If-Match": f"revision_number={revision}"} if guarded else {}
        reply = self._endpoint.request(lambda: self._cloud.send(method, f"{self._base}/{path}", body, headers))
        if not reply.ok:
            raise self._failure(reply, subject, action)
        return reply.json() or {}

    def _pages(self, resource: str, query: str) -> list[Json]:
        collection = resource.replace("-", "_")
        items: list[Json] = []
        for _page in range(_MOST_PAGES):
            reply = self._get(f"{self._base}/{resource}?{query}".rstrip("?"))
            body = (reply.json() if reply.ok else None) or {}
            if not isinstance(body.get(collection), list):
                break
            items += body[collection]
            following = [link["href"] for link in body.get(f"{collection}_links") or () if link.get("rel") == "next"]
            if not following:
                return items
            # Only the query: behind a proxy the link's host is often wrong, and the token must not follow it.
            query = urlsplit(following[0]).query
        raise self._failure(reply, self.name, f"list {resource}")

    def _get(self, url: str) -> Reply:
        return self._endpoint.request(lambda: self._cloud.send("GET", url))

    def _failure(self, reply: Reply, subject: object, action: str) -> NeutronError:
        detail: Mapping[str, Any] = dig(reply.json(), "NeutronError") or {}
        said = self._endpoint.scrub(dig(detail, "message") or reply.body.decode(errors="replace") or "no reason given")
        if reply.status == 403:
            remedy = "Use a credential that may, or ask the cloud's operator."
            if isinstance(subject, Port):
                remedy += " On a network shared from another project, "
                remedy += "the default policy leaves address pairs to that project."
            message = f"Neutron's policy does not let this credential {action} (403): {said}."
            failure = NeutronError("neutron_forbidden", subject, message, remedy)
        else:
            remedy = "Correct what it names." if 400 <= reply.status < 429 else "Check the cloud, then run again."
            failure = NeutronError("api_error", subject, f"Neutron did not {action}: {reply.status}, {said}.", remedy)
        failure.kind, failure.said = str(dig(detail, "type") or ""), said
        failure.after(reply)
        failure.uncertain = failure.uncertain or reply.ok
        return failure

"""A second region, whose Nova knows none of the lab's servers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from tests.fleet.cloud import unique
from tests.fleet.rest import Json, Rest
from tests.proxy.listener import Listener
from tests.proxy.messages import Reply

if TYPE_CHECKING:
    from tests.fleet.site import Site

_NOT_FOUND = {"itemNotFound": {"code": 404, "message": "Instance could not be found."}}


@contextmanager
def empty_region(site: Site) -> Iterator[str]:
    """The region's name. It is the caller's alone, has only a compute endpoint, and leaves the catalog afterwards."""
    keystone = Rest(site.lab.auth_url, {"X-Auth-Token": str(site.cloud("admin").connection.authorize())})
    with ExitStack() as cleanup:

        def create(kind: str, fields: Json) -> str:
            made: str = keystone.call("POST", f"/{kind}s", {kind: fields})[kind]["id"]
            cleanup.callback(keystone.call, "DELETE", f"/{kind}s/{made}")
            return made

        nova = cleanup.enter_context(closing(Listener("compute", lambda _request: Reply(404, _NOT_FOUND), None)))
        (service,) = keystone.call("GET", "/services", query={"type": "compute"})["services"]
        region = create("region", {"id": unique("RegionTwo")})
        endpoint = {"service_id": service["id"], "interface": "public", "url": f"{nova.url}/v2.1", "region_id": region}
        create("endpoint", endpoint)
        yield region

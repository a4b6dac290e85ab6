"""Neutron and Nova as one user of the lab."""

from __future__ import annotations

import ipaddress
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from tests.fleet.rest import Json, Rest, in_parallel, present, wait_until

if TYPE_CHECKING:
    from tests.lab import Lab

PORTS_PER_REQUEST = 25


def unique(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


@dataclass(frozen=True)
class Subnet:
    id: str
    name: str
    cidr: str
    gateway: str


@dataclass(frozen=True)
class Network:
    id: str
    name: str
    subnets: tuple[Subnet, ...]


class Cloud:
    """One entry of the lab's clouds.yaml, logged in."""

    def __init__(self, lab: Lab, name: str) -> None:
        self.name = name
        self.connection = lab.connect(name)
        self.project_id = str(self.connection.current_project_id)
        self._lab = lab
        token = {"X-Auth-Token": str(self.connection.authorize())}
        self.neutron = Rest(lab.endpoints["network"].rstrip("/").removesuffix("/v2.0") + "/v2.0", token)
        self.nova = Rest(lab.endpoints["compute"], token)
        self._keystone = Rest(lab.auth_url, token)

    def entry(self) -> Json:
        """A fresh copy of this cloud's clouds.yaml entry, with its password."""
        return dict(yaml.safe_load(Path(self._lab.clouds_yaml).read_text(encoding="utf-8"))["clouds"][self.name])

    def application_credential(self) -> Json:
        """A clouds.yaml entry for a new application credential. It has no auth_type, which CAPO does not need."""
        path = f"/users/{self.connection.current_user_id}/application_credentials"
        made = self._keystone.call("POST", path, {"application_credential": {"name": unique("capo")}})
        auth = {f"application_credential_{key}": made["application_credential"][key] for key in ("id", "secret")}
        return {"auth": {"auth_url": self._lab.auth_url, **auth}, "region_name": self.entry()["region_name"]}

    def create(self, resource: str, /, **attributes: Any) -> Json:
        """Create a Neutron resource, named in the singular as in its JSON."""
        return dict(self.neutron.call("POST", f"/{_collection(resource)}", {resource: attributes})[resource])

    def create_many(self, resource: str, bodies: Sequence[Json]) -> list[Json]:
        return list(self.neutron.call("POST", f"/{_collection(resource)}", {f"{resource}s": bodies})[f"{resource}s"])

    def show(self, resource: str, resource_id: str) -> Json:
        return dict(self.neutron.call("GET", f"/{_collection(resource)}/{resource_id}")[resource])

    def find(self, resource: str, /, **query: Any) -> list[Json]:
        return list(self.neutron.call("GET", f"/{_collection(resource)}", query=query)[f"{resource}s"])

    def update(self, resource: str, resource_id: str, /, **attributes: Any) -> Json:
        path = f"/{_collection(resource)}/{resource_id}"
        return dict(self.neutron.call("PUT", path, {resource: attributes})[resource])

    def tag(self, resource: str, resource_id: str, tags: Sequence[str]) -> None:
        if tags:
            self.neutron.call("PUT", f"/{_collection(resource)}/{resource_id}/tags", {"tags": list(tags)})

    def network(
        self,
        cidrs: Iterable[str] = ("10.6.0.0/24",),
        name: str | None = None,
        port_security: bool = True,
        shared: bool = False,
    ) -> Network:
        """A new network. Only the admin cloud may share one."""
        name = name or unique("net")
        sharing = {"shared": True} if shared else {}
        network_id = self.create("network", name=name, port_security_enabled=port_security, **sharing)["id"]
        subnets = [self.create("subnet", network_id=network_id, name=name, **_subnet(cidr)) for cidr in cidrs]
        return Network(network_id, name, tuple(Subnet(s["id"], name, s["cidr"], s["gateway_ip"]) for s in subnets))

    def group(self, name: str, stateful: bool = True, tags: Sequence[str] = (), rules: Iterable[Json] = ()) -> str:
        """The id of a new security group. `rules` are Neutron's, and inbound unless they say otherwise."""
        group_id: str = self.create("security_group", name=name, stateful=stateful)["id"]
        self.tag("security_group", group_id, tags)
        if bodies := [{"security_group_id": group_id, "direction": "ingress", **rule} for rule in rules]:
            self.create_many("security_group_rule", bodies)
        return group_id

    def default_group(self) -> str:
        """The id of the group that Neutron gives a port which names none."""
        return str(self.find("security_group", name="default", project_id=self.project_id)[0]["id"])

    def port(self, network: Network, **attributes: Any) -> Json:
        return self.create("port", network_id=network.id, **attributes)

    def ports(self, bodies: Sequence[Json]) -> list[Json]:
        """Create many ports, in order."""
        chunks = [bodies[start : start + PORTS_PER_REQUEST] for start in range(0, len(bodies), PORTS_PER_REQUEST)]
        return [port for ports in in_parallel(lambda c: self.create_many("port", c), chunks, 2) for port in ports]

    def router(self, network: Network) -> Json:
        """A new router that holds the gateway of each of the network's subnets."""
        router = self.create("router", name=network.name)
        for subnet in network.subnets:
            self.neutron.call("PUT", f"/routers/{router['id']}/add_router_interface", {"subnet_id": subnet.id})
        return router

    def server(self, server_id: str) -> Json:
        return dict(self.nova.call("GET", f"/servers/{server_id}")["server"])

    def boot(self, name: str, port_ids: Iterable[str]) -> str:
        """Boot a server on those ports and return its id once it is active."""
        body = {"name": name, "flavorRef": self._lab.flavor_id, "imageRef": self._lab.image_id}
        networks = [{"port": port_id} for port_id in port_ids]
        server_id: str = self.nova.call("POST", "/servers", {"server": body | {"networks": networks}})["server"]["id"]
        wait_until(lambda: self.server(server_id)["status"] != "BUILD", f"server {name} to boot", interval=0.5)
        server = self.server(server_id)
        if server["status"] != "ACTIVE":
            raise RuntimeError(f"Server {name} is {server['status']}: {server.get('fault')}")
        return server_id


def _collection(resource: str) -> str:
    return resource.replace("_", "-") + "s"


def _subnet(cidr: str) -> Json:
    """A subnet whose first 100 and last 25 addresses Neutron never hands out, so tests can use them as VIPs."""
    network = ipaddress.ip_network(cidr)
    pools = [{"start": str(network[100]), "end": str(network[-26])}] if network.num_addresses >= 256 else None
    # No guest runs to ask for a lease, and DHCP makes every port slower to create.
    return present(cidr=cidr, ip_version=network.version, enable_dhcp=False, allocation_pools=pools)

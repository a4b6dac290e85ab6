"""What surrounds the ports, read in bulk and kept for the rest of the task."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from ..._model.resources import Group, Port, Subnet
from ..threads import Memo
from .neutron import Neutron

Resource = TypeVar("Resource")


class Index(Generic[Resource]):
    """Resources by some key. `load` asks for many keys in one go; a key that nobody loaded is asked for alone."""

    def __init__(self, fetch: Callable[[set[str]], Iterable[tuple[str, Resource]]]) -> None:
        self._fetch = fetch
        self._known: dict[str, list[Resource]] = {}
        self._lock = threading.Lock()

    def load(self, keys: Iterable[str]) -> None:
        with self._lock:
            found: dict[str, list[Resource]] = {key: [] for key in keys if key not in self._known}
            for key, resource in self._fetch(set(found)) if found else ():
                if key in found and resource not in found[key]:
                    found[key].append(resource)
            self._known.update(found)

    def learn(self, key: str, resource: Resource) -> None:
        """Keep a resource that another request happened to bring."""
        self._known.setdefault(key, [resource])

    def __getitem__(self, key: str) -> list[Resource]:
        if key not in self._known:
            self.load([key])
        return self._known[key]


class Surroundings:
    def __init__(self, neutron: Neutron) -> None:
        self.neutron = neutron
        self.subnets_by_network = Index(self._subnets)
        self.names_by_network = Index(self._network_names)
        self.ports_by_address = Index(self._holders)
        self.groups_by_project = Index(lambda projects: self._groups("project_id", projects))
        self.groups_by_id = Index(lambda ids: self._groups("id", ids))
        self._routes: Memo[None, set[tuple[str, str]]] = Memo(lambda _: self._read_routes())

    def routes(self) -> set[tuple[str, str]]:
        """Destination and next hop of the extra routes on every visible router."""
        return self._routes(None)

    def _subnets(self, networks: set[str]) -> Iterable[tuple[str, Subnet]]:
        found = self.neutron.find("subnets", "network_id", networks, Subnet.FIELDS)
        return [(raw["network_id"], Subnet.of(raw)) for raw in found]

    def _network_names(self, ids: set[str]) -> Iterable[tuple[str, str]]:
        return [(raw["id"], raw["name"]) for raw in self.neutron.find("networks", "id", ids, ("id", "name"))]

    def _holders(self, places: set[str]) -> Iterable[tuple[str, Port]]:
        """Keys are `<network id> <address>`, since many networks use the same range."""
        by_network: dict[str, list[str]] = {}
        for place in places:
            network, _space, address = place.partition(" ")
            by_network.setdefault(network, []).append(f"ip_address={address}")
        for network, filters in by_network.items():
            for raw in self.neutron.find("ports", "fixed_ips", filters, Port.FIELDS, network_id=network):
                port = Port.of(raw)
                yield from ((f"{port.network_id} {address}", port) for address in port.addresses)

    def _groups(self, key: str, values: set[str]) -> Iterable[tuple[str, Group]]:
        if self.neutron.has_extension("security-group"):
            for raw in self.neutron.find("security-groups", key, values, Group.FIELDS):
                group = Group.of(raw)
                self.groups_by_id.learn(group.id, group)
                yield raw[key], group

    def _read_routes(self) -> set[tuple[str, str]]:
        routers = self.neutron.list_all("routers", ("id", "routes")) if self.neutron.has_extension("router") else []
        return {(route["destination"], route["nexthop"]) for router in routers for route in router.get("routes") or ()}

"""Kubernetes and Neutron as far as the engine needs them: storage, filtered lists and preconditions."""

import itertools
import json
import uuid
from ipaddress import ip_address
from urllib.parse import unquote

PROJECT = "tenant"
_LONG_AGO = "2020-01-01T00:00:00Z"


class Server:
    """`handle` returns a status and a body. `call` is the interface of `tests.fleet.rest.Rest`."""

    def __init__(self):
        self._numbers = itertools.count(1)

    def call(self, method, path, body=None, *, query=None, headers=None):
        status, reply = self.handle(method, path, _copy(body), query or {}, headers or {})
        assert status < 300, (method, path, status, reply)
        return _copy(reply)

    def new_id(self):
        return str(uuid.UUID(int=next(self._numbers)))


class KubeServer(Server):
    def __init__(self, kinds):
        super().__init__()
        self._kinds = list(kinds)
        #: By plural, namespace and name.
        self._objects = {}

    def handle(self, method, path, body, query, headers):
        if served := [kind for kind in self._kinds if path in (kind.root, f"/apis/{kind.group}")]:
            resources = [{"kind": kind.name, "name": kind.plural} for kind in served]
            return 200, {"versions": [{"version": kind.version} for kind in served], "resources": resources}
        parts = path.split("/")[3 if path.startswith("/api/") else 4 :]
        namespace, parts = (parts[1], parts[2:]) if len(parts) > 2 and parts[0] == "namespaces" else (None, parts)
        if not parts:
            return 404, {}
        if method == "POST":
            body["metadata"] |= {"uid": self.new_id(), "creationTimestamp": _LONG_AGO}
            return self._store((parts[0], namespace, body["metadata"]["name"]), body)
        if len(parts) == 1:
            items = [item for key, item in self._objects.items() if key[0] == parts[0] and namespace in (None, key[1])]
            return 200, {"items": items}
        return self._handle_object(method, (parts[0], namespace, parts[1]), body)

    def _handle_object(self, method, key, body):
        if key not in self._objects:
            return 404, {}
        current = self._objects[key]
        if method == "GET":
            return 200, current
        if method == "DELETE":
            if not current["metadata"].get("finalizers"):
                return 200, self._objects.pop(key)
            body = {"metadata": {"deletionTimestamp": _LONG_AGO}}
        if body.get("metadata", {}).get("resourceVersion") not in (None, current["metadata"]["resourceVersion"]):
            return 409, {}
        return self._store(key, _merged(current, body))

    def _store(self, key, item):
        item["metadata"]["resourceVersion"] = str(next(self._numbers))
        self._objects[key] = item
        return 200, item


class NeutronServer(Server):
    def __init__(self):
        super().__init__()
        aliases = ("allowed-address-pairs", "security-group", "revision-if-match", "router")
        #: By collection and id.
        self.resources = {"extensions": {alias: {"alias": alias} for alias in aliases}}

    def handle(self, method, path, body, query, headers):
        _root, collection, *rest = path.split("/")
        name, stored = collection.replace("-", "_"), self.resources.setdefault(collection, {})
        if not rest and method == "GET":
            return 200, {name: [each for each in stored.values() if _matches(each, query)]}
        if not rest:
            made = [self._create(collection, each) for each in body.get(name) or [body[name[:-1]]]]
            return (
                _refusal(409, "IpAddressAlreadyAllocated") if None in made else (200, {name: made, name[:-1]: made[0]})
            )
        if (item := stored.get(rest[0])) is None:
            return _refusal(404, "PortNotFound")
        if headers.get("if_revision") not in (None, item["revision_number"]):
            return _refusal(412, "RevisionNumberConstraintFailed")
        if rest[1:]:
            tag = unquote(rest[2])
            tags = {*item["tags"], tag} if method == "PUT" else set(item["tags"]) - {tag}
            self._update(item, {"tags": sorted(tags)})
        elif method == "PUT":
            self._update(item, body[name[:-1]])
        elif method == "DELETE":
            del stored[item["id"]]
            for floating_ip in self.resources.get("floatingips", {}).values():
                if floating_ip.get("port_id") == item["id"]:
                    self._update(floating_ip, {"port_id": None})
        return 200, {name[:-1]: item}

    def _create(self, collection, given):
        """None if the port's address is taken."""
        item = {"id": self.new_id(), "project_id": PROJECT, "revision_number": 0, "tags": []}
        if collection == "networks":
            item["port_security_enabled"] = True
        elif collection == "subnets":
            item["gateway_ip"] = str(ip_address(given["cidr"].partition("/")[0]) + 1)
        elif collection == "ports":
            (subnet,) = (
                each for each in self.resources["subnets"].values() if each["network_id"] == given["network_id"]
            )
            neighbours = (
                port for port in self.resources["ports"].values() if port["network_id"] == given["network_id"]
            )
            taken = {fixed["ip_address"] for port in neighbours for fixed in port["fixed_ips"]}
            free = (str(ip_address(subnet["allocation_pools"][0]["start"]) + number) for number in itertools.count())
            fixed = given.get("fixed_ips") or [{"ip_address": next(each for each in free if each not in taken)}]
            if fixed[0]["ip_address"] in taken:
                return None
            item |= {"mac_address": "fa:16:3e:00:00:01", "allowed_address_pairs": [], "security_groups": []}
            given = {**given, "fixed_ips": [{"subnet_id": subnet["id"], **each} for each in fixed]}
        self.resources[collection][item["id"]] = item
        return self._update(item, given)

    def _update(self, item, changes):
        item.update(changes, revision_number=item["revision_number"] + 1)
        for pair in item.get("allowed_address_pairs", ()):
            pair.setdefault("mac_address", item["mac_address"])
        return item


def _refusal(status, kind):
    return status, {"NeutronError": {"type": kind, "message": kind}}


def _matches(item, query):
    def values(key):
        return [f"ip_address={each['ip_address']}" for each in item[key]] if key == "fixed_ips" else [item.get(key)]

    wanted = {key: value if isinstance(value, list) else [value] for key, value in query.items() if key != "fields"}
    return all(set(values(key)) & set(own) for key, own in wanted.items())


def _merged(current, patch):
    if not isinstance(patch, dict):
        return patch
    current = current if isinstance(current, dict) else {}
    merged = {**current, **{key: _merged(current.get(key), value) for key, value in patch.items()}}
    return {key: value for key, value in merged.items() if value is not None}


def _copy(value):
    return json.loads(json.dumps(value))
